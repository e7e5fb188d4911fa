// Thrust's congruential generators and its distributions, which give the numbers that NVIDIA's do.
#pragma once
#pragma GCC system_header
#include "../cuport/thrust/all.h"

namespace thrust {
namespace random {

// A modulus of 0 stands for the whole range of the type.
template <class _Int, _Int _Times, _Int _Plus, _Int _Modulus> class linear_congruential_engine {
    typedef unsigned long long _Wide;
    static_assert(_Modulus <= 1ull << 32 || (_Modulus & (_Modulus - 1)) == 0,
                  "the modulus of cuport's generator is a power of two, or has at most 32 bits");
    _Int state;

    static __CUPORT_HD _Int reduced(_Wide x) { return _Modulus == 0 ? x : x % (_Modulus + (_Modulus == 0)); }

public:
    typedef _Int result_type;
    static constexpr _Int multiplier = _Times, increment = _Plus, modulus = _Modulus, default_seed = 1;
    static constexpr _Int min = _Plus == 0, max = _Modulus - 1;

    __CUPORT_HD explicit linear_congruential_engine(_Int start = 1) { seed(start); }
    __CUPORT_HD void seed(_Int start = 1) { state = reduced(_Plus) == 0 && reduced(start) == 0 ? 1 : reduced(start); }
    __CUPORT_HD _Int operator()() { return state = reduced(_Wide(_Times) * state + _Plus); }

    // Each round squares the step.
    __host__ __device__ void discard(_Wide count) {
        for (_Wide times = _Times, plus = _Plus; count > 0; count /= 2) {
            if (count % 2) state = reduced(times * state + plus);
            plus = reduced(times * plus + plus), times = reduced(times * times);
        }
    }

    __CUPORT_HD bool operator==(const linear_congruential_engine &other) const { return state == other.state; }
    __CUPORT_HD bool operator!=(const linear_congruential_engine &other) const { return state != other.state; }
};

typedef linear_congruential_engine<uint32_t, 16807, 0, 2147483647> minstd_rand0;
typedef linear_congruential_engine<uint32_t, 48271, 0, 2147483647> minstd_rand, default_random_engine;

template <class _Real = double> class uniform_real_distribution {
    _Real low, high;

public:
    typedef _Real result_type;
    __CUPORT_HD explicit uniform_real_distribution(_Real low = 0, _Real high = 1) : low(low), high(high) {}
    __CUPORT_HD _Real a() const { return low; }
    __CUPORT_HD _Real b() const { return high; }
    __CUPORT_HD void reset() {}

    template <class _Engine> __host__ __device__ _Real operator()(_Engine &engine) const {
        _Real share = _Real(engine() - _Engine::min) / (_Real(_Engine::max - _Engine::min) + 1);
        return share * (high - low) + low;
    }
};

template <class _Int = int> class uniform_int_distribution {
    _Int low, high;

public:
    typedef _Int result_type;
    __CUPORT_HD explicit uniform_int_distribution(_Int low = 0, _Int high = std::numeric_limits<_Int>::max())
        : low(low), high(high) {}
    __CUPORT_HD _Int a() const { return low; }
    __CUPORT_HD _Int b() const { return high; }
    __CUPORT_HD void reset() {}

    template <class _Engine> __CUPORT_HD _Int operator()(_Engine &engine) const {
        return _Int(uniform_real_distribution<double>(double(low), double(high) + 1)(engine));
    }
};

#ifdef __CUDA__
// It inverts the distribution at the middle of the drawn interval, from the nearer tail.
template <class _Real = double> class normal_distribution {
    _Real centre, spread;

public:
    typedef _Real result_type;
    __CUPORT_HD explicit normal_distribution(_Real mean = 0, _Real stddev = 1) : centre(mean), spread(stddev) {}
    __CUPORT_HD _Real mean() const { return centre; }
    __CUPORT_HD _Real stddev() const { return spread; }
    __CUPORT_HD void reset() {}

    template <class _Engine> __host__ __device__ _Real operator()(_Engine &engine) const {
        typename _Engine::result_type range = _Engine::max - _Engine::min, drawn = engine() - _Engine::min;
        bool is_upper = drawn > range / 2;
        _Real below = _Real(normcdfinv<>((double(is_upper ? range - drawn : drawn) + 0.5) / double(range)));
        return centre + spread * (is_upper ? -below : below);
    }
};
#endif

} // namespace random

using namespace random;

} // namespace thrust
