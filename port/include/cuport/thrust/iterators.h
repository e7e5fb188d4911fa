// The iterators that compute, combine or rearrange elements.
#pragma once
#pragma GCC system_header
#include "pointer.h"

namespace __algo {

struct Discarded {
    Discarded() = default;
    template <class _Tp> __CUPORT_HD Discarded(const _Tp &) {}
    template <class _Tp> __CUPORT_HD Discarded &operator=(const _Tp &) { return *this; }
};

// A functor that can be assigned, as iterators must be, though a lambda cannot.
template <class _Op> struct Held {
    mutable _Op op;
    Held() = default;
    Held(const Held &) = default;
    __CUPORT_HD Held(const _Op &op) : op(op) {}
    __CUPORT_HD Held &operator=(const Held &other) {
        if constexpr (std::is_copy_assignable<_Op>::value) op = other.op;
        else __builtin_memcpy((void *)&op, (const void *)&other.op, sizeof op);
        return *this;
    }
};

// A transform that picks a part of an element in memory can be written through.
template <class _Op, class _It> struct Transformed {
    typedef ResultOf<_Op, RawOf<_It> &> _Result;
    typedef typename std::remove_reference<_Result>::type _Part;
    static constexpr bool is_place = std::is_lvalue_reference<_Result>::value && !std::is_const<_Part>::value &&
                                     PlaceOf<_It>::value != anywhere;
    typedef Choose<!is_place, Plain<_Result>,
                   Choose<PlaceOf<_It>::value == on_device, thrust::device_reference<_Part>, _Result>>
        type;
};
template <class _Op, class _It, class _Ref> struct TransformReference {
    typedef _Ref type;
    typedef Plain<_Ref> value_type;
};
template <class _Op, class _It> struct TransformReference<_Op, _It, thrust::use_default> : Transformed<_Op, _It> {
    typedef Plain<typename Transformed<_Op, _It>::_Result> value_type;
};

template <class _Op, class _It> struct TransformingWriter {
    _It to;
    Held<_Op> held;
    template <class _Tp> __CUPORT_HD const TransformingWriter &operator=(const _Tp &value) const {
        *to = held.op(value);
        return *this;
    }
};

} // namespace __algo

namespace thrust {

template <class _Tp, class _System = use_default, class = use_default, class = use_default>
class counting_iterator : public iterator_facade<counting_iterator<_Tp, _System>, _Tp,
                                                 __algo::Or<_System, any_system_tag>, void, _Tp> {
    friend iterator_core_access;
    _Tp count;
    __CUPORT_HD _Tp dereference() const { return count; }
    __CUPORT_HD void advance(ptrdiff_t by) { count = _Tp(count + by); }
    __CUPORT_HD ptrdiff_t distance_to(const counting_iterator &to) const {
        if constexpr (std::is_integral<_Tp>::value) return ptrdiff_t(to.count) - ptrdiff_t(count);
        else return to.count - count;
    }

public:
    __CUPORT_HD counting_iterator() : count() {}
    __CUPORT_HD explicit counting_iterator(_Tp start) : count(start) {}
    __CUPORT_HD _Tp base() const { return count; }
};

template <class _Tp, class = use_default, class = use_default>
class constant_iterator
    : public iterator_adaptor<constant_iterator<_Tp>, counting_iterator<ptrdiff_t>, _Tp, use_default, void, _Tp> {
    friend iterator_core_access;
    _Tp constant;
    __CUPORT_HD _Tp dereference() const { return constant; }

public:
    __CUPORT_HD constant_iterator() : constant() {}
    __CUPORT_HD constant_iterator(const _Tp &value, ptrdiff_t place = 0)
        : constant_iterator::iterator_adaptor(counting_iterator<ptrdiff_t>(place)), constant(value) {}
    __CUPORT_HD const _Tp &value() const { return constant; }
};

template <class _System = use_default>
class discard_iterator : public iterator_adaptor<discard_iterator<_System>, counting_iterator<ptrdiff_t>,
                                                 __algo::Discarded, use_default, void, __algo::Discarded> {
    friend iterator_core_access;
    __CUPORT_HD __algo::Discarded dereference() const { return {}; }

public:
    __CUPORT_HD discard_iterator(ptrdiff_t place = 0)
        : discard_iterator::iterator_adaptor(counting_iterator<ptrdiff_t>(place)) {}
};

template <class _Op, class _It, class _Ref = use_default, class _Value = use_default>
class transform_iterator
    : public iterator_adaptor<transform_iterator<_Op, _It, _Ref, _Value>, _It,
                              __algo::Or<_Value, typename __algo::TransformReference<_Op, _It, _Ref>::value_type>,
                              use_default, void, typename __algo::TransformReference<_Op, _It, _Ref>::type> {
    friend iterator_core_access;
    typedef typename __algo::TransformReference<_Op, _It, _Ref>::type _Result;
    __algo::Held<_Op> held;

    __CUPORT_HD _Result dereference() const {
        typedef typename transform_iterator::value_type _Tp;
        if constexpr (__algo::IsSame<_Result, device_reference<_Tp>>::value) {
            auto &&element = __algo::at(this->base(), 0);
            return *device_ptr<_Tp>(&held.op(element));
        } else if constexpr (__CUPORT_SIDE(false, __algo::PlaceOf<_It>::value == __algo::on_device)) {
            __algo::ValueOf<_It> element = *this->base();
            if constexpr (std::is_reference<__algo::RawOf<_It>>::value) return held.op(element);
            else return held.op(static_cast<const __algo::ValueOf<_It> &>(element));
        } else {
            auto &&element = __algo::at(this->base(), 0);
            return held.op(element);
        }
    }

public:
    transform_iterator() = default;
    __CUPORT_HD explicit transform_iterator(const _It &it) : transform_iterator::iterator_adaptor(it), held() {}
    __CUPORT_HD transform_iterator(const _It &it, _Op op) : transform_iterator::iterator_adaptor(it), held(op) {}
    __CUPORT_HD _Op functor() const { return held.op; }
};

template <class _Op, class _It>
class transform_output_iterator
    : public iterator_adaptor<transform_output_iterator<_Op, _It>, _It, use_default, use_default, void,
                              __algo::TransformingWriter<_Op, _It>> {
    friend iterator_core_access;
    __algo::Held<_Op> held;
    __CUPORT_HD __algo::TransformingWriter<_Op, _It> dereference() const { return {this->base(), held}; }

public:
    transform_output_iterator() = default;
    __CUPORT_HD transform_output_iterator(const _It &it, _Op op)
        : transform_output_iterator::iterator_adaptor(it), held(op) {}
};

template <class _Elements, class _Indices>
class permutation_iterator
    : public iterator_adaptor<permutation_iterator<_Elements, _Indices>, _Indices, iterator_value_t<_Elements>,
                              __algo::SystemAt<__algo::PlaceOf<_Elements, _Indices>::value>, void,
                              iterator_reference_t<_Elements>> {
    friend iterator_core_access;
    _Elements elements;
    __CUPORT_HD iterator_reference_t<_Elements> dereference() const {
        __algo::ValueOf<_Indices> index = *this->base();
        return *(elements + index);
    }

public:
    permutation_iterator() = default;
    __CUPORT_HD permutation_iterator(_Elements elements, _Indices indices)
        : permutation_iterator::iterator_adaptor(indices), elements(elements) {}
};

template <class _It> class reverse_iterator : public iterator_adaptor<reverse_iterator<_It>, _It> {
    friend iterator_core_access;
    __CUPORT_HD iterator_reference_t<_It> dereference() const { return *(this->base() - 1); }
    __CUPORT_HD void advance(ptrdiff_t by) { this->base_reference() -= by; }
    template <class _Other> __CUPORT_HD ptrdiff_t distance_to(const _Other &to) const {
        return this->base() - to.base();
    }

public:
    reverse_iterator() = default;
    __CUPORT_HD explicit reverse_iterator(_It it) : reverse_iterator::iterator_adaptor(it) {}
    template <class _Other>
    __CUPORT_HD reverse_iterator(const reverse_iterator<_Other> &other) : reverse_iterator(_It(other.base())) {}
};

template <class _Tuple> class zip_iterator;
template <class... _Its>
class zip_iterator<tuple<_Its...>>
    : public iterator_facade<zip_iterator<tuple<_Its...>>, tuple<iterator_value_t<_Its>...>,
                             __algo::SystemAt<__algo::PlaceOf<_Its...>::value>, void,
                             tuple<iterator_reference_t<_Its>...>> {
    friend iterator_core_access;
    typedef tuple<iterator_reference_t<_Its>...> _Refs;
    tuple<_Its...> its;

    template <size_t... _Is> __CUPORT_HD _Refs each(__algo::Places<_Is...>) const {
        return _Refs(*__algo::field<_Is>(its)...);
    }
    template <size_t... _Is> __CUPORT_HD void move(ptrdiff_t by, __algo::Places<_Is...>) {
        (void(__algo::field<_Is>(its) += by), ...);
    }
    __CUPORT_HD _Refs dereference() const { return each(__algo::PlacesOf<_Its...>()); }
    __CUPORT_HD void advance(ptrdiff_t by) { move(by, __algo::PlacesOf<_Its...>()); }
    template <class _Other> __CUPORT_HD ptrdiff_t distance_to(const _Other &to) const {
        return __algo::field<0>(to.get_iterator_tuple()) - __algo::field<0>(its);
    }

public:
    typedef tuple<_Its...> iterator_tuple;
    zip_iterator() = default;
    __CUPORT_HD zip_iterator(iterator_tuple its) : its(its) {}
    template <class... _Others, __CUPORT_IF(std::is_convertible<tuple<_Others...>, iterator_tuple>::value)>
    __CUPORT_HD zip_iterator(const zip_iterator<tuple<_Others...>> &other) : its(other.get_iterator_tuple()) {}
    __CUPORT_HD const iterator_tuple &get_iterator_tuple() const { return its; }
};

#ifdef __cpp_deduction_guides
template <class... _Its> __host__ __device__ zip_iterator(tuple<_Its...>) -> zip_iterator<tuple<_Its...>>;
#endif

template <class _Tp> __CUPORT_HD counting_iterator<_Tp> make_counting_iterator(_Tp start) {
    return counting_iterator<_Tp>(start);
}
template <class _Tp> __CUPORT_HD constant_iterator<_Tp> make_constant_iterator(_Tp value, ptrdiff_t place = 0) {
    return {value, place};
}
__CUPORT_HD discard_iterator<> make_discard_iterator(ptrdiff_t place = 0) { return {place}; }
template <class _Op, class _It> __CUPORT_HD transform_iterator<_Op, _It> make_transform_iterator(_It it, _Op op) {
    return {it, op};
}
template <class _Op, class _It>
__CUPORT_HD transform_output_iterator<_Op, _It> make_transform_output_iterator(_It it, _Op op) {
    return {it, op};
}
template <class _Elements, class _Indices>
__CUPORT_HD permutation_iterator<_Elements, _Indices> make_permutation_iterator(_Elements elements, _Indices indices) {
    return {elements, indices};
}
template <class _It> __CUPORT_HD reverse_iterator<_It> make_reverse_iterator(_It it) {
    return reverse_iterator<_It>(it);
}
template <class... _Its> __CUPORT_HD zip_iterator<tuple<_Its...>> make_zip_iterator(tuple<_Its...> its) { return its; }
template <class... _Its> __CUPORT_HD zip_iterator<tuple<_Its...>> make_zip_iterator(_Its... its) {
    return tuple<_Its...>(its...);
}

} // namespace thrust
