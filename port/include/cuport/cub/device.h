// How CUB's algorithms over the device are called.
#pragma once
#pragma GCC system_header
#include "../algo/job.h"
#include "iterators.h"

namespace __algo {

// With no memory, it sets `bytes` to what the algorithm needs, which is never 0. Otherwise it runs it.
template <class _Run> cudaError_t with_storage(void *memory, size_t &bytes, cudaStream_t stream, _Run run) {
    Job trial{};
    run(trial);
    if (!memory) return bytes = trial.used + 255, trial.error;
    if (bytes < trial.used + 255) return cudaErrorInvalidValue;
    Job job{(char *)memory + -size_t(memory) % 256, true, stream};
    run(job);
    return job.error;
}

// The type that an output holds, or that of the input if it holds none.
template <class _Out, class _In>
using OutputOf = Choose<std::is_void<ValueOf<_Out>>::value || IsSame<ValueOf<_Out>, Discarded>::value,
                        ValueOf<_In>, ValueOf<_Out>>;

template <class _Begins, class _Ends> struct Bounds {
    _Begins begins;
    _Ends ends;
    __CUPORT_HD thrust::pair<Index, Index> operator()(Index segment) const {
        return {Index(__algo::at(begins, segment)), Index(__algo::at(ends, segment))};
    }
};

} // namespace __algo

// One of CUB's functions, with its own parameters. The last, `debug_synchronous`, is from before CUB 2.
#define __CUPORT_ENTRY(name, ...) \
    static cudaError_t name(void *memory, size_t &bytes, __VA_ARGS__, cudaStream_t stream = 0, bool = false)
// Its body, in which `job` is the job.
#define __CUPORT_JOB(...) return __algo::with_storage(memory, bytes, stream, [&](__algo::Job &job) { __VA_ARGS__; })
