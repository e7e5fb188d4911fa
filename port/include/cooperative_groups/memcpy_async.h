// Copies that a group shares out. Each thread's part is done at once, so `wait` is a barrier.
#pragma once
#pragma GCC system_header
#include "../cooperative_groups.h"
#ifdef __CUDA__

namespace cooperative_groups {

template <class _Group, class _Tp>
__device__ inline void memcpy_async(const _Group &group, _Tp *to, const _Tp *from, size_t bytes) {
    typedef typename std::conditional<std::is_void<_Tp>::value, char, _Tp>::type _Element;
    typedef typename __cuport::word<alignof(_Element)>::type _Word;
    size_t words = bytes / sizeof(_Word), rank = group.thread_rank();
    for (size_t i = rank; i < words; i += group.size()) ((_Word *)to)[i] = ((const _Word *)from)[i];
    for (size_t i = words * sizeof(_Word) + rank; i < bytes; i += group.size()) {
        ((char *)to)[i] = ((const char *)from)[i];
    }
}

// With the lengths of both arrays, in elements.
template <class _Group, class _Tp>
__CUPORT_METHOD void memcpy_async(const _Group &group, _Tp *to, size_t room, const _Tp *from,
                                  size_t count) {
    memcpy_async(group, to, from, (room < count ? room : count) * sizeof(_Tp));
}

template <class _Group> __CUPORT_METHOD void wait(const _Group &group) { group.sync(); }
template <unsigned _Pending, class _Group> __CUPORT_METHOD void wait_prior(const _Group &group) {
    group.sync();
}

} // namespace cooperative_groups

#endif
