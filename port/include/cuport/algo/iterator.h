// What algorithms know of iterators, and the bases of Thrust's.
#pragma once
#pragma GCC system_header
#include "tuple.h"

namespace thrust {

struct any_system_tag {};
struct host_system_tag {};
struct device_system_tag {};
struct use_default {};
struct random_access_traversal_tag {};
struct random_access_host_iterator_tag : std::random_access_iterator_tag {};
struct random_access_device_iterator_tag : std::random_access_iterator_tag {};
struct random_access_universal_iterator_tag : std::random_access_iterator_tag {};

template <class _Tp> class device_ptr;
template <class _Tp> class device_reference;

} // namespace thrust

namespace __algo {

// Where an iterator's elements are. One that computes them is anywhere, and so is any other type.
enum Place { anywhere, on_host, on_device };

template <class _Tag>
using PlaceOfTag = std::integral_constant<
    Place, IsSame<_Tag, thrust::random_access_device_iterator_tag>::value ||
                   IsSame<_Tag, thrust::device_system_tag>::value
               ? on_device
           : IsSame<_Tag, thrust::random_access_universal_iterator_tag>::value ||
                   IsSame<_Tag, thrust::any_system_tag>::value
               ? anywhere
               : on_host>;
template <class _It> using CategoryOf = typename std::iterator_traits<_It>::iterator_category;
template <class _It> using ReferenceOf = typename std::iterator_traits<_It>::reference;

template <class _It, class = void> struct IsIterator : std::false_type {};
template <class _It>
struct IsIterator<_It, typename Valid<CategoryOf<Choose<std::is_class<_It>::value, _It, int>>>::type>
    : std::true_type {};
template <class _Tp> struct IsIterator<_Tp *, void> : std::is_object<_Tp> {};
template <class _It> using IsRandom = std::is_convertible<CategoryOf<_It>, std::random_access_iterator_tag>;

// The first of these types that is somewhere decides.
template <class... _Its> struct PlaceOf : std::integral_constant<Place, anywhere> {};
template <class _It, class... _Its> struct PlaceOf<_It, _Its...> {
    typedef PlaceOfTag<CategoryOf<Choose<IsIterator<_It>::value, _It, int *>>> _Own;
    static constexpr Place value =
        IsIterator<_It>::value && _Own::value != anywhere ? _Own::value : PlaceOf<_Its...>::value;
};

template <Place _Where>
using SystemAt = Choose<_Where == on_device, thrust::device_system_tag,
                        Choose<_Where == on_host, thrust::host_system_tag, thrust::any_system_tag>>;
template <Place _Where>
using CategoryAt = Choose<_Where == on_device, thrust::random_access_device_iterator_tag,
                          Choose<_Where == on_host, std::random_access_iterator_tag,
                                 thrust::random_access_universal_iterator_tag>>;
template <class _Given, class _Default> using Or = Choose<IsSame<_Given, thrust::use_default>::value, _Default, _Given>;

// What an iterator gives, with plain references in place of those to device memory.
template <class _Ref> struct Unwrap {
    typedef _Ref type;
    static __CUPORT_HD _Ref of(_Ref &&own) { return static_cast<_Ref &&>(own); }
};
template <class _Tp> struct Unwrap<thrust::device_reference<_Tp>> {
    typedef _Tp &type;
    static __CUPORT_HD _Tp &of(thrust::device_reference<_Tp> &&own) { return *(&own).get(); }
};
template <class... _Refs> struct Unwrap<thrust::tuple<_Refs...>> {
    typedef thrust::tuple<typename Unwrap<_Refs>::type...> type;
    template <size_t... _Is> static __CUPORT_HD type each(thrust::tuple<_Refs...> &own, Places<_Is...>) {
        return type(Unwrap<_Refs>::of(static_cast<_Refs &&>(field<_Is>(own)))...);
    }
    static __CUPORT_HD type of(thrust::tuple<_Refs...> &&own) { return each(own, PlacesOf<_Refs...>()); }
};

template <class _It> struct Access {
    typedef Unwrap<decltype(*example<_It &>())> _Unwrap;
    typedef typename _Unwrap::type type;
};
template <class _It> using RawOf = typename Access<_It>::type;

// An iterator that only writes, such as one into a stream, keeps its own position.
template <class _It> __CUPORT_HD _It after(_It it, Index count) {
    if constexpr (IsRandom<_It>::value) it += count;
    else if constexpr (!IsSame<CategoryOf<_It>, std::output_iterator_tag>::value)
        while (count-- > 0) ++it;
    return it;
}
template <class _It> __CUPORT_HD Index length(_It first, _It last) {
    if constexpr (IsRandom<_It>::value) return last - first;
    Index count = 0;
    if constexpr (!IsRandom<_It>::value)
        for (; first != last; ++first) count++;
    return count;
}

// An element, for code that runs where it is.
template <class _Tp> __CUPORT_HD _Tp &at(_Tp *first, Index i) { return first[i]; }
template <class _Tp> __CUPORT_HD _Tp &at(thrust::device_ptr<_Tp> first, Index i) { return first.get()[i]; }
template <class _It, __CUPORT_IF(!IsSame<CategoryOf<_It>, std::output_iterator_tag>::value)>
__CUPORT_HD RawOf<_It> at(_It first, Index i) {
    return Access<_It>::_Unwrap::of(*__algo::after(first, i));
}
template <class _It, __CUPORT_IF(IsSame<CategoryOf<_It>, std::output_iterator_tag>::value)>
__CUPORT_HD _It at(_It first, Index) {
    return first;
}

template <class _Tp, class _It> struct Reader {
    _It from;
    __CUPORT_HD _Tp operator()(Index i) const { return __algo::at(from, i); }
};
template <class _It> struct Writer {
    _It to;
    template <class _Tp> __CUPORT_HD void operator()(Index i, const _Tp &value) const { __algo::at(to, i) = value; }
};

template <class _Tp> struct Always {
    _Tp value;
    __CUPORT_HD _Tp operator()() const { return value; }
};

template <class _It, class _Test> struct Passes {
    _It from;
    _Test test;
    __CUPORT_HD bool operator()(Index i) {
        auto &&element = __algo::at(from, i);
        return test(element);
    }
};

// The type that adds up elements of `_In`, starting from a `_Start`.
template <class _Op, class _Start, class _In> using SumOf = Plain<ResultOf<_Op, _Start &, ValueOf<_In> &>>;

// Whether a key starts a run of equal ones.
template <class _It, class _Equal> struct IsHead {
    _It keys;
    _Equal equal;
    __CUPORT_HD bool operator()(Index i) {
        if (i == 0) return true;
        ValueOf<_It> before = __algo::at(keys, i - 1), own = __algo::at(keys, i);
        return !equal(before, own);
    }
};

// The address of an iterator's elements, if they lie side by side.
template <class _It> struct Contiguous : std::false_type {};
template <class _Tp> struct Contiguous<_Tp *> : std::true_type {
    static __CUPORT_HD _Tp *address(_Tp *it) { return it; }
};
template <class _Tp> struct Contiguous<thrust::device_ptr<_Tp>> : std::true_type {
    static __CUPORT_HD _Tp *address(thrust::device_ptr<_Tp> it) { return it.get(); }
};

} // namespace __algo

namespace thrust {

template <class _It> struct iterator_traits : std::iterator_traits<_It> {};
#define __CUPORT_TRAIT(name, ...)      \
    template <class _It> struct name { \
        typedef __VA_ARGS__ type;      \
    };                                 \
    template <class _It> using name##_t = __VA_ARGS__;
__CUPORT_TRAIT(iterator_value, typename std::iterator_traits<_It>::value_type)
__CUPORT_TRAIT(iterator_difference, typename std::iterator_traits<_It>::difference_type)
__CUPORT_TRAIT(iterator_pointer, typename std::iterator_traits<_It>::pointer)
__CUPORT_TRAIT(iterator_reference, __algo::ReferenceOf<_It>)
__CUPORT_TRAIT(iterator_system, __algo::SystemAt<__algo::PlaceOf<_It>::value>)
#undef __CUPORT_TRAIT

// An iterator makes this its friend, and may then keep its operations private.
struct iterator_core_access {
    template <class _It> static __CUPORT_HD typename _It::reference dereference(const _It &it) {
        return it.dereference();
    }
    template <class _It> static __CUPORT_HD void advance(_It &it, typename _It::difference_type by) { it.advance(by); }
    template <class _It, class _Other>
    static __CUPORT_HD typename _It::difference_type distance(const _It &from, const _Other &to) {
        return from.distance_to(to);
    }
};

// Makes an iterator of a class that has `dereference`, `advance` and `distance_to`.
template <class _Self, class _Value, class _System, class _Traversal, class _Ref, class _Diff = ptrdiff_t>
class iterator_facade {
    __CUPORT_HD _Self &self() { return static_cast<_Self &>(*this); }
    __CUPORT_HD const _Self &self() const { return static_cast<const _Self &>(*this); }

public:
    typedef typename std::remove_cv<_Value>::type value_type;
    typedef _Ref reference;
    typedef void pointer;
    typedef _Diff difference_type;
    typedef __algo::CategoryAt<__algo::PlaceOfTag<_System>::value> iterator_category;

    __CUPORT_HD _Ref operator*() const { return iterator_core_access::dereference(self()); }
    __CUPORT_HD _Ref operator[](_Diff by) const { return *(*this + by); }
    __CUPORT_HD _Self &operator+=(_Diff by) { return iterator_core_access::advance(self(), by), self(); }
    __CUPORT_HD _Self &operator-=(_Diff by) { return *this += -by; }
    __CUPORT_HD _Self &operator++() { return *this += 1; }
    __CUPORT_HD _Self &operator--() { return *this += -1; }
    __CUPORT_HD _Self operator++(int) { return ++*this - 1; }
    __CUPORT_HD _Self operator--(int) { return --*this + 1; }
    __CUPORT_HD _Self operator+(_Diff by) const { return _Self(self()) += by; }
    __CUPORT_HD _Self operator-(_Diff by) const { return *this + -by; }
    friend __CUPORT_HD _Self operator+(_Diff by, const _Self &it) { return it + by; }

#define __CUPORT_COMPARE(Result, sign, expression)                                              \
    template <class _Other, class... _Rest>                                                     \
    __CUPORT_HD Result operator sign(const iterator_facade<_Other, _Rest...> &other) const {    \
        return iterator_core_access::distance(static_cast<const _Other &>(other), self()) expression; \
    }
    __CUPORT_COMPARE(_Diff, -, )
    __CUPORT_COMPARE(bool, ==, == 0)
    __CUPORT_COMPARE(bool, !=, != 0)
    __CUPORT_COMPARE(bool, <, < 0)
    __CUPORT_COMPARE(bool, >, > 0)
    __CUPORT_COMPARE(bool, <=, <= 0)
    __CUPORT_COMPARE(bool, >=, >= 0)
#undef __CUPORT_COMPARE
};

// An iterator that moves as another does.
template <class _Self, class _Base, class _Value = use_default, class _System = use_default, class = use_default,
          class _Ref = use_default, class _Diff = use_default>
class iterator_adaptor
    : public iterator_facade<_Self, __algo::Or<_Value, iterator_value_t<_Base>>,
                             __algo::Or<_System, iterator_system_t<_Base>>, random_access_traversal_tag,
                             __algo::Or<_Ref, iterator_reference_t<_Base>>, __algo::Or<_Diff, ptrdiff_t>> {
    friend iterator_core_access;
    _Base __base;

    __CUPORT_HD __algo::Or<_Ref, iterator_reference_t<_Base>> dereference() const { return *__base; }
    __CUPORT_HD void advance(ptrdiff_t by) { __base += by; }
    template <class _Other> __CUPORT_HD ptrdiff_t distance_to(const _Other &to) const { return to.base() - __base; }

protected:
    __CUPORT_HD _Base &base_reference() { return __base; }
    __CUPORT_HD const _Base &base_reference() const { return __base; }

public:
    typedef _Base base_type;
    iterator_adaptor() = default;
    __CUPORT_HD explicit iterator_adaptor(const _Base &base) : __base(base) {}
    __CUPORT_HD const _Base &base() const { return __base; }
};

template <class _It> __CUPORT_HD ptrdiff_t distance(_It first, __algo::Same<_It> last) {
    return __algo::length(first, last);
}
template <class _It, class _Int> __CUPORT_HD void advance(_It &it, _Int by) { it = __algo::after(it, by); }
template <class _It> __CUPORT_HD _It next(_It it, ptrdiff_t by = 1) { return __algo::after(it, by); }
template <class _It> __CUPORT_HD _It prev(_It it, ptrdiff_t by = 1) { return it - by; }

} // namespace thrust
