// CUB's sorts over the device. All of them are stable.
#pragma once
#pragma GCC system_header
#include "../algo/merge_sort.h"
#include "device.h"

namespace __algo {

// Runs `sort(job, plan)` from one array to another.
template <class _Key, class _Value, class _Sort>
cudaError_t sort_arrays(void *memory, size_t &bytes, cudaStream_t stream, Index count, int begin, int end,
                        bool is_descending, _Sort sort, const _Key *keys, _Key *keys_out,
                        const _Value *values = nullptr, _Value *values_out = nullptr) {
    Pairs<_Key, _Value> in{const_cast<_Key *>(keys), const_cast<_Value *>(values)}, out{keys_out, values_out};
    __CUPORT_JOB(sort(job, RadixPlan<_Key, _Value>(job, count, in, out, false, begin, end, is_descending)));
}

// The same within double buffers, whose selectors then name the result.
template <class _Key, class _Value, class _Sort>
cudaError_t sort_buffers(void *memory, size_t &bytes, cudaStream_t stream, Index count, int begin, int end,
                         bool is_descending, _Sort sort, cub::DoubleBuffer<_Key> &keys, cub::DoubleBuffer<_Value> &values) {
    return with_storage(memory, bytes, stream, [&](Job &job) {
        RadixPlan<_Key, _Value> plan(job, count, {keys.Current(), values.Current()},
                                     {keys.Alternate(), values.Alternate()}, true, begin, end, is_descending);
        sort(job, plan);
        if (job.goes_on() && count > 0) keys.selector ^= plan.passes % 2, values.selector ^= plan.passes % 2;
    });
}

struct SortWhole {
    Index count;
    template <class _Plan> void operator()(Job &job, const _Plan &plan) const { __algo::radix_sort(job, count, plan); }
};
template <class _Begins, class _Ends> struct SortSegments {
    Index segments;
    Bounds<_Begins, _Ends> bounds;
    template <class _Plan> void operator()(Job &job, const _Plan &plan) const {
        __algo::sort_segments(job, segments, bounds, plan);
    }
};

} // namespace __algo

namespace cub {

// The four forms of a sort. The class defines the parameters that follow the count, the template
// parameters of those, and the arguments from the range of bits to the sorter.
#define __CUPORT_SORTS(Keys, Pairs, is_descending)                                                          \
    template <class _Key __CUPORT_TYPES>                                                                    \
    __CUPORT_ENTRY(Keys, const _Key *keys, _Key *keys_out, __CUPORT_PARAMETERS) {                           \
        return __algo::sort_arrays<_Key, NullType>(__CUPORT_HOW(is_descending), keys, keys_out);            \
    }                                                                                                       \
    template <class _Key __CUPORT_TYPES> __CUPORT_ENTRY(Keys, DoubleBuffer<_Key> &keys, __CUPORT_PARAMETERS) { \
        DoubleBuffer<NullType> none;                                                                        \
        return __algo::sort_buffers(__CUPORT_HOW(is_descending), keys, none);                               \
    }                                                                                                       \
    template <class _Key, class _Value __CUPORT_TYPES>                                                      \
    __CUPORT_ENTRY(Pairs, const _Key *keys, _Key *keys_out, const _Value *values, _Value *values_out,       \
                   __CUPORT_PARAMETERS) {                                                                   \
        return __algo::sort_arrays(__CUPORT_HOW(is_descending), keys, keys_out, values, values_out);        \
    }                                                                                                       \
    template <class _Key, class _Value __CUPORT_TYPES>                                                      \
    __CUPORT_ENTRY(Pairs, DoubleBuffer<_Key> &keys, DoubleBuffer<_Value> &values, __CUPORT_PARAMETERS) {    \
        return __algo::sort_buffers(__CUPORT_HOW(is_descending), keys, values);                             \
    }
#define __CUPORT_BOTH_WAYS(Sort)                      \
    __CUPORT_SORTS(Sort##Keys, Sort##Pairs, false)    \
    __CUPORT_SORTS(Sort##KeysDescending, Sort##PairsDescending, true)
#define __CUPORT_HOW(is_descending) memory, bytes, stream, count, __CUPORT_BITS, is_descending, __CUPORT_SORTER
#define __CUPORT_BITS begin, end

struct DeviceRadixSort {
#define __CUPORT_TYPES
#define __CUPORT_PARAMETERS __algo::Index count, int begin = 0, int end = 8 * sizeof(_Key)
#define __CUPORT_SORTER __algo::SortWhole{count}
    __CUPORT_BOTH_WAYS(Sort)
#undef __CUPORT_SORTER
#undef __CUPORT_PARAMETERS
#undef __CUPORT_TYPES
};

#define __CUPORT_TYPES , class _Begins, class _Ends
#define __CUPORT_SORTER (__algo::SortSegments<_Begins, _Ends>{segments, {begins, ends}})
#define __CUPORT_SEGMENTS __algo::Index count, __algo::Index segments, _Begins begins, _Ends ends

struct DeviceSegmentedRadixSort {
#define __CUPORT_PARAMETERS __CUPORT_SEGMENTS, int begin = 0, int end = 8 * sizeof(_Key)
    __CUPORT_BOTH_WAYS(Sort)
#undef __CUPORT_PARAMETERS
#undef __CUPORT_BITS
};

struct DeviceSegmentedSort {
#define __CUPORT_BITS 0, 8 * sizeof(_Key)
#define __CUPORT_PARAMETERS __CUPORT_SEGMENTS
    __CUPORT_BOTH_WAYS(Sort)
    __CUPORT_BOTH_WAYS(StableSort)
#undef __CUPORT_PARAMETERS
#undef __CUPORT_BITS
};

#undef __CUPORT_SEGMENTS
#undef __CUPORT_SORTER
#undef __CUPORT_TYPES
#undef __CUPORT_HOW
#undef __CUPORT_BOTH_WAYS
#undef __CUPORT_SORTS

struct DeviceMergeSort {
#define __CUPORT_SORTS(Sort)                                                                                 \
    template <class _Keys, class _Values, class _KeysOut, class _ValuesOut, class _Less>                     \
    __CUPORT_ENTRY(Sort##PairsCopy, _Keys keys, _Values values, _KeysOut keys_out, _ValuesOut values_out,    \
                   __algo::Index count, _Less less) {                                                        \
        __CUPORT_JOB(__algo::merge_sort(job, count, keys, values, keys_out, values_out, less));              \
    }                                                                                                        \
    template <class _Keys, class _Values, class _Less>                                                       \
    __CUPORT_ENTRY(Sort##Pairs, _Keys keys, _Values values, __algo::Index count, _Less less) {               \
        return SortPairsCopy(memory, bytes, keys, values, keys, values, count, less, stream);                \
    }                                                                                                        \
    template <class _Keys, class _KeysOut, class _Less>                                                      \
    __CUPORT_ENTRY(Sort##KeysCopy, _Keys keys, _KeysOut keys_out, __algo::Index count, _Less less) {         \
        NullType *none = nullptr;                                                                            \
        return SortPairsCopy(memory, bytes, keys, none, keys_out, none, count, less, stream);                \
    }                                                                                                        \
    template <class _Keys, class _Less> __CUPORT_ENTRY(Sort##Keys, _Keys keys, __algo::Index count, _Less less) { \
        return SortKeysCopy(memory, bytes, keys, keys, count, less, stream);                                 \
    }
    __CUPORT_SORTS(Sort)
    __CUPORT_SORTS(StableSort)
#undef __CUPORT_SORTS
};

} // namespace cub
