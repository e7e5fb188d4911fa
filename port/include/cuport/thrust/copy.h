// Copies, which are the only algorithms that cross between the host and the device.
#pragma once
#pragma GCC system_header
#include "policy.h"

#include <memory>

namespace __algo {

// Memory for elements that are never constructed.
template <class _Tp, Place _Where> class Memory {
    _Tp *start;

public:
    explicit Memory(Index count = 0) : start() {
        if (size_t(count) > PTRDIFF_MAX / sizeof(_Tp)) fail(std::bad_alloc());
        if (count == 0) return;
        if constexpr (_Where == on_device) check(cudaMalloc((void **)&start, count * sizeof(_Tp)), "allocating");
        else if (posix_memalign((void **)&start, most(alignof(_Tp), 16), count * sizeof(_Tp))) fail(std::bad_alloc());
    }
    Memory(const Memory &) = delete;
    ~Memory() {
        if constexpr (_Where == on_host) ::free((void *)start);
        else if (start) cudaFree((void *)start);
    }
    _Tp *get() const { return start; }
    void swap(Memory &other) { std::swap(start, other.start); }
};

// The iterators of `std::vector` are contiguous too, but for those of `bool`.
template <class _It, class _Tp = ValueOf<_It>, bool = std::is_object<_Tp>::value && !IsSame<_Tp, bool>::value>
struct IsOfVector : std::false_type {};
template <class _It, class _Tp>
struct IsOfVector<_It, _Tp, true>
    : std::integral_constant<bool, IsSame<_It, typename std::vector<_Tp>::iterator>::value ||
                                       IsSame<_It, typename std::vector<_Tp>::const_iterator>::value> {};
template <class _It, class _Tp>
using IsArrayOf =
    std::integral_constant<bool, (Contiguous<_It>::value || IsOfVector<_It>::value) && IsSame<ValueOf<_It>, _Tp>::value>;

inline void copy_bytes(void *to, const void *from, size_t bytes, cudaStream_t stream, bool waits) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy");
    if (waits) check(cudaStreamSynchronize(stream), "copy");
}

template <class _In, class _Out> __host__ __device__ _Out copy_serially(_In in, Index count, _Out out) {
    for (; count > 0; count--, ++in, ++out) __algo::at(out, 0) = __algo::at(in, 0);
    return out;
}

template <class _In, class _Out> struct Copier {
    _In in;
    _Out out;
    __CUPORT_HD void operator()(Index i) const { __algo::at(out, i) = __algo::at(in, i); }
};

// A copy between iterators at `_From` and `_To`. What is not an array goes through one.
template <Place _From, Place _To, class _In, class _Out> _Out copy_across(Policy<on_device> on, _In in, Index count, _Out out) {
    // A conversion is made on the host.
    typedef ValueOf<Choose<_From == on_host, _Out, _In>> _Tp;
    if (count <= 0) return out;
    if constexpr (IsArrayOf<_In, _Tp>::value && IsArrayOf<_Out, _Tp>::value) {
        copy_bytes((void *)std::addressof(__algo::at(out, 0)), std::addressof(__algo::at(in, 0)), count * sizeof(_Tp),
                   on.stream, on.waits || _From != _To);
    } else if constexpr (_From == _To) {
        on.each(count, Copier<_In, _Out>{in, out});
    } else if constexpr (!IsArrayOf<_In, _Tp>::value) {
        Memory<_Tp, _From> staged(count);
        if constexpr (_From == on_host) __algo::copy_serially(in, count, staged.get());
        else on.each(count, Copier<_In, _Tp *>{in, staged.get()});
        return copy_across<_From, _To>(on, staged.get(), count, out);
    } else {
        Memory<_Tp, _To> staged(count);
        copy_across<_From, _To>(on, in, count, staged.get());
        if constexpr (_To == on_host) return __algo::copy_serially(staged.get(), count, out);
        else on.each(count, Copier<_Tp *, _Out>{staged.get(), out});
    }
    return __algo::after(out, count);
}

template <Place _From, Place _To, class _In, class _Out>
__CUPORT_HD _Out copy_between(Policy<on_device> on, _In in, Index count, _Out out) {
    if constexpr (_From == on_device || _To == on_device) {
#ifdef __CUDA_ARCH__
        if (false) (void)[&]() __host__ { copy_across<_From, _To>(on, in, count, out); };
#else
        return copy_across<_From, _To>(on, in, count, out);
#endif
    }
    if constexpr (__CUPORT_SIDE(true, _From != on_device && _To != on_device)) return __algo::copy_serially(in, count, out);
}

} // namespace __algo

namespace thrust {

// Under the device's policy, a plain pointer is taken to point there. A copy between arrays finds out.
__CUPORT_WITH(class _In, class _Out) _Out copy_n(__CUPORT_ON, _In in, __algo::Index count, _Out out) {
    return __algo::copy_between<_Where, _Where>({on.stream, on.waits}, in, count, out);
}
template <class _In, class _Out> __CUPORT_HD _Out copy_n(_In in, __algo::Index count, _Out out) {
    constexpr __algo::Place from = __algo::PlaceOf<_In, _Out, device_ptr<int>>::value,
                            to = __algo::PlaceOf<_Out, _In, device_ptr<int>>::value;
    return __algo::copy_between<from, to>({nullptr, true}, in, count, out);
}
__CUPORT_WITH(class _In, class _Out) _Out copy(__CUPORT_ON, _In first, _In last, _Out out) {
    return thrust::copy_n(on, first, __algo::length(first, last), out);
}
template <class _In, class _Last, class _Out> __CUPORT_HD _Out copy(_In first, _Last last, _Out out) {
    if constexpr (std::is_convertible<__algo::CategoryOf<_In>, std::forward_iterator_tag>::value) {
        return thrust::copy_n(first, __algo::length<_In>(first, last), out);
    } else {
        // A stream can be read only once.
        std::vector<__algo::ValueOf<_In>> all(first, last);
        return thrust::copy_n(all.begin(), all.size(), out);
    }
}

} // namespace thrust
