// DeviceHistogram. Each channel takes a launch of its own.
#pragma once
#pragma GCC system_header
#include "device.h"

namespace __algo {

// Up to this many bins are counted in shared memory first.
constexpr int shared_bins = 4096;

// A sample's bin among equal ones, or -1.
template <class _Tp> struct EvenBins {
    _Tp lower, upper;
    int count;

    __CUPORT_D int operator()(_Tp sample) const {
        if (!(sample >= lower && sample < upper)) return -1;
        typedef unsigned long long _Wide;
        if constexpr (!std::is_integral<_Tp>::value) {
            return least(int((sample - lower) * (_Tp(count) / (upper - lower))), count - 1);
        } else {
            _Wide offset = _Wide(sample) - _Wide(lower), range = _Wide(upper) - _Wide(lower);
            if (range == count) return offset;
            return (range * count) >> 32 == 0 ? unsigned(offset * count) / unsigned(range) : offset * count / range;
        }
    }
    // Whether integers are too far apart for that product.
    bool overflows() const {
        typedef unsigned long long _Wide;
        if constexpr (std::is_integral<_Tp>::value) return _Wide(upper) - _Wide(lower) > ~0ull / most(count, 1);
        else return false;
    }
};

// The same, between `count + 1` rising levels.
template <class _Level> struct RangeBins {
    const _Level *levels;
    int count;

    template <class _Tp> __CUPORT_D int operator()(_Tp sample) const {
        int low = 0, high = count + 1;
        while (low < high) {
            int middle = (low + high) / 2;
            if (_Level(sample) < levels[middle]) high = middle;
            else low = middle + 1;
        }
        return low <= count ? low - 1 : -1;
    }
    bool overflows() const { return false; }
};

// The samples of one channel of an image. `pitch` counts samples.
struct Samples {
    Index width, rows, pitch;
    int channels;
};

template <class _It, class _Bins, class _Counter>
__global__ void __launch_bounds__(256) count_samples(_It first, Samples samples, Index span, _Bins bins, _Counter *out) {
    typedef Choose<std::is_integral<_Counter>::value, Unsigned<sizeof(_Counter)>, _Counter> _Word;
    __shared__ unsigned counts[shared_bins];
    int own_bins = bins.count <= shared_bins ? bins.count : 0;
    for (int bin = threadIdx.x; bin < own_bins; bin += 256) counts[bin] = 0;
    __syncthreads();
    Index start = blockIdx.x * span, end = least(start + span, samples.width * samples.rows);
    for (Index i = start + threadIdx.x; i < end; i += 256) {
        Index row = samples.rows > 1 ? i / samples.width : 0;
        ValueOf<_It> sample = __algo::at(first, row * samples.pitch + (i - row * samples.width) * samples.channels);
        int bin = bins(sample);
        if (bin >= own_bins) atomicAdd<>((_Word *)out + bin, _Word(1));
        else if (bin >= 0) atomicAdd<>(&counts[bin], 1u);
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < own_bins; bin += 256)
        if (counts[bin] > 0) atomicAdd<>((_Word *)out + bin, _Word(counts[bin]));
}

template <class _It, class _Bins, class _Counter>
void histogram(Job &job, _It first, Samples samples, _Bins bins, _Counter *out) {
    if (bins.count < 0 || bins.overflows()) job.error = cudaErrorInvalidValue;
    Split split(samples.width * samples.rows, 4096, 1024);
    job.clear(out, bins.count * sizeof(_Counter));
    job.launch(count_samples<_It, _Bins, _Counter>, split.blocks, 256, first, samples, split.span, bins, out);
}

} // namespace __algo

namespace cub {

// Each function takes a count of pixels, or a width, a height and the bytes from one row to the next.
struct DeviceHistogram {
#define __CUPORT_FORMS(parameters, samples)                                                                   \
    template <int _Channels, int _Active, class _It, class _Counters, class _Counts, class _Levels>           \
    __CUPORT_ENTRY(MultiHistogramEven, _It in, _Counters out, _Counts levels, _Levels lower, _Levels upper,   \
                   parameters) {                                                                              \
        typedef __algo::Plain<decltype(lower[0])> _Level;                                                     \
        typedef __algo::EvenBins<typename std::common_type<_Level, __algo::ValueOf<_It>>::type> _Bins;        \
        __CUPORT_JOB(for (int c = 0; c < _Active; c++) __algo::histogram(                                     \
            job, in + c, samples, _Bins{decltype(_Bins::lower)(lower[c]), decltype(_Bins::lower)(upper[c]),   \
                                        levels[c] - 1},                                                       \
            out[c]));                                                                                         \
    }                                                                                                         \
    template <int _Channels, int _Active, class _It, class _Counters, class _Counts, class _Levels>           \
    __CUPORT_ENTRY(MultiHistogramRange, _It in, _Counters out, _Counts levels, _Levels bounds, parameters) {  \
        typedef __algo::RangeBins<__algo::Plain<decltype(*bounds[0])>> _Bins;                                 \
        __CUPORT_JOB(for (int c = 0; c < _Active; c++)                                                        \
                         __algo::histogram(job, in + c, samples, _Bins{bounds[c], levels[c] - 1}, out[c]));   \
    }
#define __CUPORT_SINGLE(parameters, ...)                                                                      \
    template <class _It, class _Counter, class _Level>                                                        \
    __CUPORT_ENTRY(HistogramEven, _It in, _Counter *out, int levels, _Level lower, _Level upper, parameters) { \
        return MultiHistogramEven<1, 1>(memory, bytes, in, &out, &levels, &lower, &upper, __VA_ARGS__, stream); \
    }                                                                                                         \
    template <class _It, class _Counter, class _Level>                                                        \
    __CUPORT_ENTRY(HistogramRange, _It in, _Counter *out, int levels, const _Level *bounds, parameters) {     \
        return MultiHistogramRange<1, 1>(memory, bytes, in, &out, &levels, &bounds, __VA_ARGS__, stream);     \
    }
#define __CUPORT_IMAGE __algo::Index width, __algo::Index rows, size_t pitch
    __CUPORT_FORMS(__algo::Index count, (__algo::Samples{count, 1, 0, _Channels}))
    __CUPORT_FORMS(__CUPORT_IMAGE,
                   (__algo::Samples{width, rows, __algo::Index(pitch / sizeof(__algo::ValueOf<_It>)), _Channels}))
    __CUPORT_SINGLE(__algo::Index count, count)
    __CUPORT_SINGLE(__CUPORT_IMAGE, width, rows, pitch)
#undef __CUPORT_IMAGE
#undef __CUPORT_SINGLE
#undef __CUPORT_FORMS
};

} // namespace cub
