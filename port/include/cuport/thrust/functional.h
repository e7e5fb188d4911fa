// Thrust's function objects and placeholders.
#pragma once
#pragma GCC system_header
#include "../algo/std.h"

namespace thrust {

#include "../algo/functors.h"
__CUPORT_PICKING(maximum, a < b ? b : a)
__CUPORT_PICKING(minimum, a < b ? a : b)

template <class _Tp, class _Result> struct unary_function {
    typedef _Tp argument_type;
    typedef _Result result_type;
};
template <class _Tp, class _Up, class _Result> struct binary_function {
    typedef _Tp first_argument_type;
    typedef _Up second_argument_type;
    typedef _Result result_type;
};

template <class _Tp = void> struct identity : unary_function<_Tp, _Tp> {
    __CUPORT_HD constexpr _Tp operator()(const _Tp &value) const { return value; }
};
template <> struct identity<void> : ::cuda::std::identity {};
template <class _Tp = void, class _Up = void> struct project1st {
    template <class _Vp, class _Wp> __CUPORT_HD constexpr _Vp operator()(const _Vp &a, const _Wp &) const { return a; }
};
template <class _Tp = void, class _Up = void> struct project2nd {
    template <class _Vp, class _Wp> __CUPORT_HD constexpr _Wp operator()(const _Vp &, const _Wp &b) const { return b; }
};

using ::cuda::std::not_fn;
template <class _Op> __CUPORT_HD __algo::Negated<_Op> not1(_Op op) { return {op}; }
template <class _Op> __CUPORT_HD __algo::Negated<_Op> not2(_Op op) { return {op}; }

// It takes a tuple, and calls a function with its elements.
template <class _Op> class zip_function {
    mutable _Op op;

    template <class _Tuple, class _Places> struct _Call;
    template <class... _Ts, size_t... _Is> struct _Call<tuple<_Ts...>, __algo::Places<_Is...>> {
        typedef __algo::ResultOf<_Op, _Ts &...> type;
        static __CUPORT_HD type call(_Op &op, tuple<_Ts...> &args) { return op(__algo::field<_Is>(args)...); }
    };
    template <class... _Ts> using _CallWith = _Call<tuple<_Ts...>, __algo::PlacesOf<_Ts...>>;

public:
    zip_function() = default;
    __CUPORT_HD zip_function(_Op op) : op(op) {}
    template <class... _Ts> __CUPORT_HD typename _CallWith<_Ts...>::type operator()(tuple<_Ts...> args) const {
        return _CallWith<_Ts...>::call(op, args);
    }
};
template <class _Op> __CUPORT_HD zip_function<_Op> make_zip_function(_Op op) { return op; }

template <class _Tp> __CUPORT_HD constexpr _Tp min(const _Tp &a, const __algo::Same<_Tp> &b) { return b < a ? b : a; }
template <class _Tp> __CUPORT_HD constexpr _Tp max(const _Tp &a, const __algo::Same<_Tp> &b) { return a < b ? b : a; }
template <class _Tp, class _Less> __CUPORT_HD _Tp min(const _Tp &a, const _Tp &b, _Less less) { return less(b, a) ? b : a; }
template <class _Tp, class _Less> __CUPORT_HD _Tp max(const _Tp &a, const _Tp &b, _Less less) { return less(a, b) ? b : a; }

} // namespace thrust

template <class _Tp> struct __algo::IsSum<thrust::plus<_Tp>> : std::true_type {};

// The expressions that placeholders make, in a namespace where only their operators are found.
namespace __placeholder {

template <class _Node> struct Term : _Node {
    __CUPORT_HD constexpr Term(_Node node = _Node()) : _Node(node) {}
};

template <size_t _At> struct Argument {
    template <class... _Args>
    __CUPORT_HD typename std::tuple_element<_At, thrust::tuple<_Args...>>::type operator()(_Args &&...args) const {
        return thrust::get<_At>(thrust::tuple<_Args &...>(args...));
    }
};
template <class _Tp> struct Literal {
    _Tp value;
    template <class... _Args> __CUPORT_HD _Tp operator()(_Args &&...) const { return value; }
};

template <class _Tp> struct IsTerm : std::false_type {};
template <class _Node> struct IsTerm<Term<_Node>> : std::true_type {};
template <class _Tp> using Operand = __algo::Choose<IsTerm<_Tp>::value, _Tp, Literal<_Tp>>;

#define __CUPORT_INFIX(Name, sign)                                                                      \
    template <class _Left, class _Right> struct Name {                                                  \
        _Left left;                                                                                     \
        _Right right;                                                                                   \
        template <class... _Args>                                                                       \
        __CUPORT_HD auto operator()(_Args &&...args) const __CUPORT_RETURNS(left(args...) sign right(args...)) \
    };                                                                                                  \
    template <class _Left, class _Right, __CUPORT_IF(IsTerm<_Left>::value || IsTerm<_Right>::value)>    \
    __CUPORT_HD Term<Name<Operand<_Left>, Operand<_Right>>> operator sign(_Left left, _Right right) {   \
        return Name<Operand<_Left>, Operand<_Right>>{{left}, {right}};                                  \
    }
#define __CUPORT_PREFIX(Name, sign)                                                                     \
    template <class _Inner> struct Name {                                                               \
        _Inner inner;                                                                                   \
        template <class... _Args>                                                                       \
        __CUPORT_HD auto operator()(_Args &&...args) const __CUPORT_RETURNS(sign inner(args...))        \
    };                                                                                                  \
    template <class _Node> __CUPORT_HD Term<Name<_Node>> operator sign(Term<_Node> inner) {             \
        return Name<_Node>{inner};                                                                      \
    }
__CUPORT_INFIX(Plus, +) __CUPORT_INFIX(Minus, -) __CUPORT_INFIX(Times, *) __CUPORT_INFIX(Over, /)
__CUPORT_INFIX(Remainder, %) __CUPORT_INFIX(BitAnd, &) __CUPORT_INFIX(BitOr, |) __CUPORT_INFIX(BitXor, ^)
__CUPORT_INFIX(ShiftLeft, <<) __CUPORT_INFIX(ShiftRight, >>) __CUPORT_INFIX(And, &&) __CUPORT_INFIX(Or, ||)
__CUPORT_INFIX(Equal, ==) __CUPORT_INFIX(Unequal, !=) __CUPORT_INFIX(Less, <) __CUPORT_INFIX(Greater, >)
__CUPORT_INFIX(AtMost, <=) __CUPORT_INFIX(AtLeast, >=)
__CUPORT_INFIX(Add, +=) __CUPORT_INFIX(Subtract, -=) __CUPORT_INFIX(Multiply, *=) __CUPORT_INFIX(Divide, /=)
__CUPORT_PREFIX(Negative, -) __CUPORT_PREFIX(Not, !) __CUPORT_PREFIX(BitNot, ~)
__CUPORT_PREFIX(Increment, ++) __CUPORT_PREFIX(Decrement, --)
#undef __CUPORT_PREFIX
#undef __CUPORT_INFIX

} // namespace __placeholder

namespace thrust {
namespace placeholders {

constexpr __placeholder::Term<__placeholder::Argument<0>> _1;
constexpr __placeholder::Term<__placeholder::Argument<1>> _2;
constexpr __placeholder::Term<__placeholder::Argument<2>> _3;

} // namespace placeholders
} // namespace thrust
