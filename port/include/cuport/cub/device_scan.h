// CUB's reductions, scans and selections over the device.
#pragma once
#pragma GCC system_header
#include "../algo/select.h"
#include "device.h"

namespace cub {

// A start for a scan that is read on the device.
template <class _Tp, class _It = _Tp *> struct FutureValue {
    _It place;
    __CUPORT_HD explicit FutureValue(_It place) : place(place) {}
    __CUPORT_HD _Tp operator()() const { return __algo::at(place, 0); }
};

} // namespace cub

namespace __algo {

template <class _Tp> using Found = cub::KeyValuePair<Index, _Tp>;

template <class _Tp, class _It> struct WithPlace {
    _It from;
    __CUPORT_HD Found<_Tp> operator()(Index i) const { return {i, Reader<_Tp, _It>{from}(i)}; }
};

template <class _Out, class _Start, class _Op> struct StoreTotal {
    _Out out;
    _Start start;
    _Op op;
    template <class _Tp> __CUPORT_HD void operator()(Index place, _Tp total, bool is_any) {
        if (is_any) __algo::at(out, place) = _Tp(op(start, total));
        else __algo::at(out, place) = start;
    }
    template <class _Tp> __CUPORT_HD void operator()(_Tp total, bool is_any) { (*this)(0, total, is_any); }
};

// What a search of no elements gives.
template <class _Tp> Found<_Tp> not_found(cub::ArgMin) { return {1, Limits<_Tp>::max()}; }
template <class _Tp> Found<_Tp> not_found(cub::ArgMax) { return {1, Limits<_Tp>::lowest()}; }

} // namespace __algo

namespace cub {

struct DeviceReduce {
    template <class _In, class _Out, class _Op, class _Start>
    __CUPORT_ENTRY(Reduce, _In in, _Out out, __algo::Index count, _Op op, _Start start) {
        typedef __algo::SumOf<_Op, _Start, _In> _Tp;
        __CUPORT_JOB(__algo::reduce<_Tp>(job, count, __algo::Reader<_Tp, _In>{in}, op,
                                         __algo::StoreTotal<_Out, _Start, _Op>{out, start, op}));
    }
    template <class _In, class _Out, class _Op, class _Map, class _Start>
    __CUPORT_ENTRY(TransformReduce, _In in, _Out out, __algo::Index count, _Op op, _Map map, _Start start) {
        return Reduce(memory, bytes, thrust::make_transform_iterator(in, map), out, count, op, start, stream);
    }

#define __CUPORT_NAMED(name, start)                                                                 \
    template <class _In, class _Out> __CUPORT_ENTRY(name, _In in, _Out out, __algo::Index count) {  \
        return Reduce(memory, bytes, in, out, count, cub::name(), start, stream);                   \
    }
#define __CUPORT_STARTS                                                \
    __CUPORT_NAMED(Sum, (__algo::OutputOf<_Out, _In>{}))               \
    __CUPORT_NAMED(Min, __algo::Limits<__algo::ValueOf<_In>>::max())   \
    __CUPORT_NAMED(Max, __algo::Limits<__algo::ValueOf<_In>>::lowest())
    __CUPORT_STARTS
#undef __CUPORT_NAMED

    // The result is a KeyValuePair, or else the value and the place go to an output each.
#define __CUPORT_NAMED(name)                                                                               \
    template <class _In, class _Out> __CUPORT_ENTRY(name, _In in, _Out out, __algo::Index count) {         \
        typedef __algo::ValueOf<_Out> _Pair;                                                               \
        auto store = [=](__algo::Found<__algo::ValueOf<_In>> best) {                                       \
            __algo::at(out, 0) = _Pair(best.key, best.value);                                              \
        };                                                                                                 \
        __CUPORT_JOB(find(job, in, count, cub::name(), store));                                            \
    }                                                                                                      \
    template <class _In, class _Out, class _Places, __CUPORT_IF(__algo::IsIterator<_Places>::value)>       \
    __CUPORT_ENTRY(name, _In in, _Out out, _Places places, __algo::Index count) {                          \
        auto store = [=](__algo::Found<__algo::ValueOf<_In>> best) {                                       \
            __algo::at(out, 0) = best.value, __algo::at(places, 0) = best.key;                             \
        };                                                                                                 \
        __CUPORT_JOB(find(job, in, count, cub::name(), store));                                            \
    }
    __CUPORT_NAMED(ArgMin)
    __CUPORT_NAMED(ArgMax)
#undef __CUPORT_NAMED

    template <class _Keys, class _KeysOut, class _In, class _Out, class _Count, class _Op>
    __CUPORT_ENTRY(ReduceByKey, _Keys keys, _KeysOut keys_out, _In in, _Out out, _Count runs, _Op op, __algo::Index count) {
        typedef __algo::SumOf<_Op, __algo::ValueOf<_In>, _In> _Tp;
        __CUPORT_JOB(__algo::reduce_by_key<_Tp>(job, count, keys, Equality(), in, op, keys_out, out, runs));
    }

private:
    template <class _In, class _Op, class _Store>
    static void find(__algo::Job &job, _In in, __algo::Index count, _Op op, _Store store) {
        typedef __algo::ValueOf<_In> _Tp;
        __algo::Found<_Tp> none = __algo::not_found<_Tp>(op);
        __algo::reduce<__algo::Found<_Tp>>(job, count, __algo::WithPlace<_Tp, _In>{in}, op,
                                           [=](__algo::Found<_Tp> best, bool is_any) { store(is_any ? best : none); });
    }
};

struct DeviceSegmentedReduce {
#define __CUPORT_SEGMENTS _In in, _Out out, __algo::Index segments, _Begins begins, _Ends ends
    template <class _In, class _Out, class _Begins, class _Ends, class _Op, class _Start>
    __CUPORT_ENTRY(Reduce, __CUPORT_SEGMENTS, _Op op, _Start start) {
        typedef __algo::SumOf<_Op, _Start, _In> _Tp;
        __CUPORT_JOB(run<_Tp>(job, segments, __algo::Bounds<_Begins, _Ends>{begins, ends}, __algo::Reader<_Tp, _In>{in},
                              op, __algo::StoreTotal<_Out, _Start, _Op>{out, start, op}));
    }

#define __CUPORT_NAMED(name, start)                                                                     \
    template <class _In, class _Out, class _Begins, class _Ends> __CUPORT_ENTRY(name, __CUPORT_SEGMENTS) { \
        return Reduce(memory, bytes, in, out, segments, begins, ends, cub::name(), start, stream);      \
    }
    __CUPORT_STARTS
#undef __CUPORT_NAMED
#undef __CUPORT_STARTS

    // A place counts from the start of its segment.
#define __CUPORT_NAMED(name)                                                                            \
    template <class _In, class _Out, class _Begins, class _Ends> __CUPORT_ENTRY(name, __CUPORT_SEGMENTS) { \
        typedef __algo::ValueOf<_In> _Tp;                                                               \
        __algo::Bounds<_Begins, _Ends> bounds{begins, ends};                                            \
        __algo::Found<_Tp> none = __algo::not_found<_Tp>(cub::name());                                  \
        auto store = [=](__algo::Index segment, __algo::Found<_Tp> best, bool is_any) {                 \
            if (is_any) best.key -= bounds(segment).first;                                              \
            else best = none;                                                                           \
            __algo::at(out, segment) = __algo::ValueOf<_Out>(best.key, best.value);                     \
        };                                                                                              \
        __CUPORT_JOB(run<__algo::Found<_Tp>>(job, segments, bounds, __algo::WithPlace<_Tp, _In>{in},    \
                                             cub::name(), store));                                      \
    }
    __CUPORT_NAMED(ArgMin)
    __CUPORT_NAMED(ArgMax)
#undef __CUPORT_NAMED
#undef __CUPORT_SEGMENTS

private:
    template <class _Tp, class _Bounds, class _Load, class _Op, class _Store>
    static void run(__algo::Job &job, __algo::Index segments, _Bounds bounds, _Load load, _Op op, _Store store) {
        job.launch(__algo::reduce_segments<_Tp, _Bounds, _Load, _Op, _Store>, segments,
                   __algo::Shape<sizeof(_Tp), 8>::threads, bounds, load, op, store);
    }
};

// Each scan has a form in place, with one iterator.
struct DeviceScan {
#define __CUPORT_TWO template <class _In, class _Out, __CUPORT_IF(__algo::IsIterator<_Out>::value)
    __CUPORT_TWO, class _Op> __CUPORT_ENTRY(InclusiveScan, _In in, _Out out, _Op op, __algo::Index count) {
        __CUPORT_JOB(run<true, __algo::ValueOf<_In>>(job, in, out, op, NullType(), count));
    }
    __CUPORT_TWO, class _Op, class _Start>
    __CUPORT_ENTRY(InclusiveScanInit, _In in, _Out out, _Op op, _Start start, __algo::Index count) {
        __CUPORT_JOB(run<true, _Start>(job, in, out, op, __algo::Always<_Start>{start}, count));
    }
    __CUPORT_TWO, class _Op, class _Start>
    __CUPORT_ENTRY(ExclusiveScan, _In in, _Out out, _Op op, _Start start, __algo::Index count) {
        __CUPORT_JOB(run<false, _Start>(job, in, out, op, __algo::Always<_Start>{start}, count));
    }
    __CUPORT_TWO, class _Op, class _Start, class _It>
    __CUPORT_ENTRY(ExclusiveScan, _In in, _Out out, _Op op, FutureValue<_Start, _It> start, __algo::Index count) {
        __CUPORT_JOB(run<false, _Start>(job, in, out, op, start, count));
    }
    __CUPORT_TWO> __CUPORT_ENTRY(InclusiveSum, _In in, _Out out, __algo::Index count) {
        return InclusiveScan(memory, bytes, in, out, Sum(), count, stream);
    }
    __CUPORT_TWO> __CUPORT_ENTRY(ExclusiveSum, _In in, _Out out, __algo::Index count) {
        return ExclusiveScan(memory, bytes, in, out, Sum(), __algo::ValueOf<_In>{}, count, stream);
    }
#undef __CUPORT_TWO

    template <class _It> __CUPORT_ENTRY(InclusiveSum, _It data, __algo::Index count) {
        return InclusiveSum(memory, bytes, data, data, count, stream);
    }
    template <class _It> __CUPORT_ENTRY(ExclusiveSum, _It data, __algo::Index count) {
        return ExclusiveSum(memory, bytes, data, data, count, stream);
    }
    template <class _It, class _Op> __CUPORT_ENTRY(InclusiveScan, _It data, _Op op, __algo::Index count) {
        return InclusiveScan(memory, bytes, data, data, op, count, stream);
    }
    template <class _It, class _Op, class _Start, __CUPORT_IF(!__algo::IsIterator<_Op>::value)>
    __CUPORT_ENTRY(ExclusiveScan, _It data, _Op op, _Start start, __algo::Index count) {
        return ExclusiveScan(memory, bytes, data, data, op, start, count, stream);
    }

#define __CUPORT_BY_KEY(name, ...) \
    __CUPORT_ENTRY(name, _Keys keys, _In in, _Out out, __VA_ARGS__ __algo::Index count, _Equal equal = _Equal())
    template <class _Keys, class _In, class _Out, class _Op, class _Equal = Equality>
    __CUPORT_BY_KEY(InclusiveScanByKey, _Op op, ) {
        typedef __algo::SumOf<_Op, __algo::ValueOf<_In>, _In> _Tp;
        __CUPORT_JOB(__algo::scan_by_key<_Tp>(job, count, keys, equal, in, op, NullType(), out));
    }
    template <class _Keys, class _In, class _Out, class _Op, class _Start, class _Equal = Equality>
    __CUPORT_BY_KEY(ExclusiveScanByKey, _Op op, _Start start, ) {
        typedef __algo::SumOf<_Op, _Start, _In> _Tp;
        __CUPORT_JOB(__algo::scan_by_key<_Tp>(job, count, keys, equal, in, op, _Tp(start), out));
    }
    template <class _Keys, class _In, class _Out, class _Equal = Equality> __CUPORT_BY_KEY(InclusiveSumByKey, ) {
        return InclusiveScanByKey(memory, bytes, keys, in, out, Sum(), count, equal, stream);
    }
    template <class _Keys, class _In, class _Out, class _Equal = Equality> __CUPORT_BY_KEY(ExclusiveSumByKey, ) {
        return ExclusiveScanByKey(memory, bytes, keys, in, out, Sum(), __algo::ValueOf<_In>{}, count, equal, stream);
    }
#undef __CUPORT_BY_KEY

private:
    template <bool _IsInclusive, class _First, class _In, class _Out, class _Op, class _Start>
    static void run(__algo::Job &job, _In in, _Out out, _Op op, _Start start, __algo::Index count) {
        typedef __algo::SumOf<_Op, _First, _In> _Tp;
        __algo::scan<_IsInclusive, _Tp>(job, count, __algo::Reader<_Tp, _In>{in}, op, start, __algo::Writer<_Out>{out});
    }
};

struct DeviceSelect {
    template <class _In, class _Flags, class _Out, class _Count, __CUPORT_IF(__algo::IsIterator<_Count>::value)>
    __CUPORT_ENTRY(Flagged, _In in, _Flags flags, _Out out, _Count kept, __algo::Index count) {
        __CUPORT_JOB(__algo::select(job, count, __algo::Reader<bool, _Flags>{flags}, in, out, NullType(), kept));
    }
    template <class _In, class _Flags, class _Out, class _Count, class _Test>
    __CUPORT_ENTRY(FlaggedIf, _In in, _Flags flags, _Out out, _Count kept, __algo::Index count, _Test test) {
        __CUPORT_JOB(__algo::select(job, count, __algo::Passes<_Flags, _Test>{flags, test}, in, out, NullType(), kept));
    }
    template <class _In, class _Out, class _Count, class _Test>
    __CUPORT_ENTRY(If, _In in, _Out out, _Count kept, __algo::Index count, _Test test) {
        return FlaggedIf(memory, bytes, in, in, out, kept, count, test, stream);
    }
    template <class _It, class _Flags, class _Count>
    __CUPORT_ENTRY(Flagged, _It data, _Flags flags, _Count kept, __algo::Index count) {
        return Flagged(memory, bytes, data, flags, data, kept, count, stream);
    }
    template <class _It, class _Count, class _Test> __CUPORT_ENTRY(If, _It data, _Count kept, __algo::Index count, _Test test) {
        return If(memory, bytes, data, data, kept, count, test, stream);
    }
    template <class _In, class _Out, class _Count> __CUPORT_ENTRY(Unique, _In in, _Out out, _Count kept, __algo::Index count) {
        __CUPORT_JOB(__algo::select(job, count, __algo::IsHead<_In, Equality>{in}, in, out, NullType(), kept));
    }
    template <class _Keys, class _In, class _KeysOut, class _Out, class _Count>
    __CUPORT_ENTRY(UniqueByKey, _Keys keys, _In in, _KeysOut keys_out, _Out out, _Count kept, __algo::Index count) {
        __CUPORT_JOB(__algo::select(job, count, __algo::IsHead<_Keys, Equality>{keys}, thrust::make_zip_iterator(keys, in),
                                    thrust::make_zip_iterator(keys_out, out), NullType(), kept));
    }
};

// What is not selected goes to the end of the output, in reverse order.
struct DevicePartition {
    template <class _In, class _Flags, class _Out, class _Count>
    __CUPORT_ENTRY(Flagged, _In in, _Flags flags, _Out out, _Count kept, __algo::Index count) {
        __CUPORT_JOB(__algo::select(job, count, __algo::Reader<bool, _Flags>{flags}, in, out,
                                    thrust::make_reverse_iterator(out + count), kept));
    }
    template <class _In, class _Out, class _Count, class _Test>
    __CUPORT_ENTRY(If, _In in, _Out out, _Count kept, __algo::Index count, _Test test) {
        return Flagged(memory, bytes, in, thrust::make_transform_iterator(in, test), out, kept, count, stream);
    }
};

struct DeviceRunLengthEncode {
    template <class _In, class _Out, class _Lengths, class _Count>
    __CUPORT_ENTRY(Encode, _In in, _Out out, _Lengths lengths, _Count runs, __algo::Index count) {
        return DeviceReduce::ReduceByKey(memory, bytes, in, out, thrust::make_constant_iterator(1u), lengths, runs,
                                         Sum(), count, stream);
    }
};

struct DeviceFor {
    template <class _Int, class _Op> static cudaError_t Bulk(_Int count, _Op op, cudaStream_t stream = 0) {
        return ForEachN(thrust::counting_iterator<_Int>(), count, op, stream);
    }
    template <class _It, class _Op> static cudaError_t ForEach(_It first, _It last, _Op op, cudaStream_t stream = 0) {
        return ForEachN(first, last - first, op, stream);
    }
    template <class _It, class _Op> static cudaError_t ForEachN(_It first, __algo::Index count, _Op op, cudaStream_t stream = 0) {
        __algo::Job job{nullptr, true, stream};
        job.each(count, [=](__algo::Index i) mutable { op(__algo::at(first, i)); });
        return job.error;
    }
};

} // namespace cub
