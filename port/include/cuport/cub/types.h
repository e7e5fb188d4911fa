// CUB's small types, traits and operators.
#pragma once
#pragma GCC system_header
#include "../algo/std.h"

#define CUB_VERSION 200001
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 0
#define CUB_SUBMINOR_VERSION 1
#define CUB_NS_QUALIFIER ::cub
#define CUB_RUNTIME_FUNCTION __host__
#define CUB_PTX_WARP_THREADS 32
#define CUB_PTX_LOG_WARP_THREADS 5
#define CUB_WARP_THREADS(architecture) 32
#define CUB_PTX_ARCH __CUPORT_SIDE(__CUDA_ARCH__, 0)
#define CUB_MAX(a, b) (((b) > (a)) ? (b) : (a))
#define CUB_MIN(a, b) (((b) < (a)) ? (b) : (a))
#define CUB_QUOTIENT_CEILING(a, b) (((a) + (b) - 1) / (b))
#define CUB_ROUND_UP_NEAREST(a, b) (CUB_QUOTIENT_CEILING(a, b) * (b))
#define CubDebug(error) ::cub::Debug((cudaError_t)(error), __FILE__, __LINE__)
#define CubDebugExit(error) \
    if (CubDebug(error)) { exit(1); }

namespace cub {

inline cudaError_t Debug(cudaError_t error, const char *file, int line) {
    cudaError_t last = cudaGetLastError();
    if (error == cudaSuccess) error = last;
#ifdef CUB_STDERR
    if (error) fprintf(stderr, "CUDA error %d [%s, %d]: %s\n", error, file, line, cudaGetErrorString(error));
#endif
    return error;
}

typedef __algo::Nothing NullType;

template <int _Value> struct Int2Type {
    enum { VALUE = _Value };
};
template <int _Value> struct Log2 {
    static constexpr int VALUE = _Value <= 1 ? 0 : 32 - __builtin_clz(_Value - 1);
};
template <int _Value> struct PowerOfTwo {
    static constexpr bool VALUE = __algo::is_power_of_two(_Value);
};
template <class _Tp, class _Up> __CUPORT_HD constexpr _Tp DivideAndRoundUp(_Tp a, _Up b) {
    return _Tp(::cuda::ceil_div(a, b));
}

template <class _Tp> struct Uninitialized {
    __algo::Slots<_Tp, 1> storage;
    __CUPORT_HD _Tp &Alias() { return storage[0]; }
};

template <class _Key, class _Value> struct KeyValuePair {
    typedef _Key Key;
    typedef _Value Value;
    Key key;
    Value value;

    KeyValuePair() = default;
    __CUPORT_HD KeyValuePair(const Key &key, const Value &value) : key(key), value(value) {}
    __CUPORT_HD bool operator==(const KeyValuePair &other) const { return key == other.key && value == other.value; }
    __CUPORT_HD bool operator!=(const KeyValuePair &other) const { return !(*this == other); }
};

template <class _Tp> struct DoubleBuffer {
    _Tp *d_buffers[2];
    int selector;

    __CUPORT_HD DoubleBuffer() : d_buffers{nullptr, nullptr}, selector(0) {}
    __CUPORT_HD DoubleBuffer(_Tp *current, _Tp *alternate) : d_buffers{current, alternate}, selector(0) {}
    __CUPORT_HD _Tp *Current() const { return d_buffers[selector]; }
    __CUPORT_HD _Tp *Alternate() const { return d_buffers[selector ^ 1]; }
};

enum Category { NOT_A_NUMBER, SIGNED_INTEGER, UNSIGNED_INTEGER, FLOATING_POINT };

template <class _Tp> struct FpLimits {
    static __CUPORT_HD _Tp Max() { return __algo::Limits<_Tp>::max(); }
    static __CUPORT_HD _Tp Lowest() { return __algo::Limits<_Tp>::lowest(); }
};

template <class _Tp> struct NumericTraits : FpLimits<_Tp> {
    typedef __algo::Unsigned<sizeof(_Tp)> UnsignedBits;
    static constexpr Category CATEGORY = __algo::IsFloat<_Tp>::value      ? FLOATING_POINT
                                         : !std::is_integral<_Tp>::value ? NOT_A_NUMBER
                                         : std::is_signed<_Tp>::value    ? SIGNED_INTEGER
                                                                         : UNSIGNED_INTEGER;
    static constexpr bool PRIMITIVE = CATEGORY != NOT_A_NUMBER;
    static constexpr UnsignedBits HIGH_BIT = UnsignedBits(1) << (8 * sizeof(UnsignedBits) - 1);

    // To an unsigned number in the same order, and back.
    static __CUPORT_HD UnsignedBits TwiddleIn(UnsignedBits bits) {
        if (CATEGORY == UNSIGNED_INTEGER) return bits;
        return CATEGORY == FLOATING_POINT && bits >= HIGH_BIT ? ~bits : bits ^ HIGH_BIT;
    }
    static __CUPORT_HD UnsignedBits TwiddleOut(UnsignedBits bits) {
        if (CATEGORY == UNSIGNED_INTEGER) return bits;
        return CATEGORY == FLOATING_POINT && bits < HIGH_BIT ? ~bits : bits ^ HIGH_BIT;
    }
};
template <class _Tp> struct Traits : NumericTraits<typename std::remove_cv<_Tp>::type> {};

typedef ::cuda::std::plus<> Sum;
typedef ::cuda::std::minus<> Difference;
typedef ::cuda::std::divides<> Division;
typedef ::cuda::std::equal_to<> Equality;
typedef ::cuda::std::not_equal_to<> Inequality;
typedef ::cuda::maximum<> Max;
typedef ::cuda::minimum<> Min;

// Of equal values, they take the one with the lesser key.
#define __CUPORT_ARG(name, beats)                                                                  \
    struct name {                                                                                  \
        template <class _Key, class _Value>                                                        \
        __CUPORT_HD KeyValuePair<_Key, _Value> operator()(const KeyValuePair<_Key, _Value> &a,     \
                                                          const KeyValuePair<_Key, _Value> &b) const { \
            return b.value beats a.value || (b.value == a.value && b.key < a.key) ? b : a;         \
        }                                                                                          \
    };
__CUPORT_ARG(ArgMax, >)
__CUPORT_ARG(ArgMin, <)
#undef __CUPORT_ARG

template <class _To> struct CastOp {
    template <class _Tp> __CUPORT_HD _To operator()(const _Tp &value) const { return (_To)value; }
};

template <class _Op> struct InequalityWrapper {
    _Op op;
    __CUPORT_HD InequalityWrapper(_Op op) : op(op) {}
    template <class _Tp, class _Up> __CUPORT_HD bool operator()(const _Tp &a, const _Up &b) { return !op(a, b); }
};

template <class _Op> struct ReduceByKeyOp {
    _Op op;
    ReduceByKeyOp() = default;
    __CUPORT_HD ReduceByKeyOp(_Op op) : op(op) {}
    template <class _Pair> __CUPORT_HD _Pair operator()(const _Pair &a, _Pair b) {
        if (a.key == b.key) b.value = op(a.value, b.value);
        return b;
    }
};

enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };

} // namespace cub
