// The steps of Thrust's algorithms on the device. They are those of `Serial`.
#pragma once
#pragma GCC system_header
#include "../algo/merge_sort.h"
#include "../algo/select.h"
#include "functional.h"
#include "iterators.h"

namespace __algo {

// 1 or -1 if a comparison is known to give a number's own order or its reverse.
template <class _Less, class _Key> struct Direction : std::integral_constant<int, 0> {};
#define __CUPORT_DIRECTION(name, sign)                                                          \
    template <class _Tp, class _Key>                                                            \
    struct Direction<name<_Tp>, _Key>                                                           \
        : std::integral_constant<int, IsSame<_Tp, _Key>::value || std::is_void<_Tp>::value ? sign : 0> {};
__CUPORT_DIRECTION(thrust::less, 1)
__CUPORT_DIRECTION(thrust::greater, -1)
__CUPORT_DIRECTION(cuda::std::less, 1)
__CUPORT_DIRECTION(cuda::std::greater, -1)
__CUPORT_DIRECTION(std::less, 1)
__CUPORT_DIRECTION(std::greater, -1)
#undef __CUPORT_DIRECTION

struct Parallel {
    cudaStream_t stream;
    bool waits;

    // Runs `work(job, result)`, which may leave a `_Result` there for the host.
    template <class _Result, class _Work> _Result run(const char *what, _Work work) const {
        constexpr bool has_result = !IsSame<_Result, Nothing>::value;
        Job trial{};
        trial.take<_Result>(has_result);
        work(trial, (_Result *)nullptr);
        check(trial.error, what);
        void *memory = nullptr;
        if (trial.used > 0) check(cudaMallocAsync(&memory, trial.used, stream), what);

        Job job{(char *)memory, true, stream};
        _Result *place = job.take<_Result>(has_result);
        work(job, place);
        Slots<_Result, 1> result{};
        if (has_result && job.goes_on())
            job.error = cudaMemcpyAsync((void *)&result, place, sizeof result, cudaMemcpyDeviceToHost, stream);
        if (memory) cudaFreeAsync(memory, stream);
        if ((waits || has_result) && job.goes_on()) job.error = cudaStreamSynchronize(stream);
        check(job.error, what);
        return result[0];
    }

    template <class _Op> void each(Index count, _Op op) const {
        if (count > 0) run<Nothing>("parallel_for", [&](Job &job, Nothing *) { job.each(count, op); });
    }

    template <class _Load, class _Tp, class _Op> _Tp reduce(Index count, _Load load, _Tp start, _Op op) const {
        if (count <= 0) return start;
        return run<_Tp>("reduce", [&](Job &job, _Tp *result) {
            __algo::reduce<_Tp>(job, count, load, op, [=](_Tp total, bool) mutable { *result = op(start, total); });
        });
    }

    template <class _Test> Index find(Index count, _Test test) const {
        return reduce(count, [=](Index i) mutable { return test(i) ? i : count; }, count, thrust::minimum<Index>());
    }

    template <bool _IsInclusive, class _Tp, class _In, class _Op, class _Start, class _Out>
    void scan(Index count, _In in, _Op op, _Start start, _Out out) const {
        Choose<IsSame<_Start, Nothing>::value, Nothing, Always<_Start>> seed{start};
        run<Nothing>("scan", [&](Job &job, Nothing *) {
            __algo::scan<_IsInclusive, _Tp>(job, count, Reader<_Tp, _In>{in}, op, seed, Writer<_Out>{out});
        });
    }

    template <class _Tp, class _Keys, class _Equal, class _In, class _Op, class _Start, class _Out>
    void scan_by_key(Index count, _Keys keys, _Equal equal, _In in, _Op op, _Start start, _Out out) const {
        run<Nothing>("scan_by_key", [&](Job &job, Nothing *) {
            __algo::scan_by_key<_Tp>(job, count, keys, equal, in, op, start, out);
        });
    }

    template <class _Keys, class _Equal, class _In, class _Op, class _KeysOut, class _Out>
    Index reduce_by_key(Index count, _Keys keys, _Equal equal, _In in, _Op op, _KeysOut keys_out, _Out out) const {
        return run<unsigned>("reduce_by_key", [&](Job &job, unsigned *runs) {
            __algo::reduce_by_key<ValueOf<_In>>(job, count, keys, equal, in, op, keys_out, out, runs);
        });
    }

    template <class _Test, class _In, class _Out, class _Rest>
    Index select(Index count, _Test test, _In in, _Out out, _Rest rest) const {
        return run<unsigned>("select", [&](Job &job, unsigned *kept) { __algo::select(job, count, test, in, out, rest, kept); });
    }

    template <class _Test, class _It> Index partition(Index count, _Test test, _It first) const {
        return run<unsigned>("partition", [&](Job &job, unsigned *kept) {
            ValueOf<_It> *rest = job.take<ValueOf<_It>>(count);
            __algo::select(job, count, test, first, first, rest, kept);
            job.each(count, [=](Index i) {
                if (i >= *kept) __algo::at(first, i) = rest[i - *kept];
            });
        });
    }

    template <class _Keys, class _Values, class _Less> void sort(Index count, _Keys keys, _Values values, _Less less) const {
        typedef ValueOf<_Keys> _Key;
        typedef ValueOf<_Values> _Value;
        constexpr int direction = Direction<_Less, _Key>::value;
        if (count < 2) return;
        run<Nothing>("sort", [&](Job &job, Nothing *) {
            if constexpr (direction != 0 && IsRadixKey<_Key>::value) {
                Pairs<_Key, _Value> own{spare_for<_Key>(job, count, keys), spare_for<_Value>(job, count, values)};
                if constexpr (!Contiguous<_Keys>::value) job.copy(keys, count, own.keys);
                if constexpr (!Contiguous<_Values>::value) job.copy(values, count, own.values);
                RadixPlan<_Key, _Value> plan(job, count, own, own, false, 0, 8 * sizeof(_Key), direction < 0);
                __algo::radix_sort(job, count, plan);
                if constexpr (!Contiguous<_Keys>::value) job.copy(own.keys, count, keys);
                if constexpr (!Contiguous<_Values>::value) job.copy(own.values, count, values);
            } else {
                __algo::merge_sort(job, count, keys, values, keys, values, less);
            }
        });
    }
};

} // namespace __algo
