// The function objects that Thrust and `cuda::std` both have. Programs specialise them, so this is
// read once in each namespace.
#pragma GCC system_header

#define __CUPORT_OF_TWO(name, Result, expression)                                                 \
    template <class _Tp = void> struct name {                                                     \
        typedef _Tp first_argument_type, second_argument_type;                                    \
        typedef Result result_type;                                                               \
        __CUPORT_HD constexpr Result operator()(const _Tp &a, const _Tp &b) const {               \
            return expression;                                                                    \
        }                                                                                         \
    };                                                                                            \
    template <> struct name<void> {                                                               \
        typedef void is_transparent;                                                              \
        template <class _Tp, class _Up>                                                           \
        __CUPORT_HD constexpr auto operator()(const _Tp &a, const _Up &b) const                   \
            __CUPORT_RETURNS(expression)                                                          \
    };
#define __CUPORT_OF_ONE(name, Result, expression)                                                  \
    template <class _Tp = void> struct name {                                                     \
        typedef _Tp argument_type;                                                                \
        typedef Result result_type;                                                               \
        __CUPORT_HD constexpr Result operator()(const _Tp &a) const { return expression; }        \
    };                                                                                            \
    template <> struct name<void> {                                                               \
        template <class _Tp>                                                                      \
        __CUPORT_HD constexpr auto operator()(const _Tp &a) const __CUPORT_RETURNS(expression)    \
    };

__CUPORT_OF_TWO(plus, _Tp, a + b)
__CUPORT_OF_TWO(minus, _Tp, a - b)
__CUPORT_OF_TWO(multiplies, _Tp, a * b)
__CUPORT_OF_TWO(divides, _Tp, a / b)
__CUPORT_OF_TWO(modulus, _Tp, a % b)
__CUPORT_OF_TWO(bit_and, _Tp, a & b)
__CUPORT_OF_TWO(bit_or, _Tp, a | b)
__CUPORT_OF_TWO(bit_xor, _Tp, a ^ b)
__CUPORT_OF_TWO(equal_to, bool, a == b)
__CUPORT_OF_TWO(not_equal_to, bool, a != b)
__CUPORT_OF_TWO(less, bool, a < b)
__CUPORT_OF_TWO(greater, bool, a > b)
__CUPORT_OF_TWO(less_equal, bool, a <= b)
__CUPORT_OF_TWO(greater_equal, bool, a >= b)
__CUPORT_OF_TWO(logical_and, bool, a && b)
__CUPORT_OF_TWO(logical_or, bool, a || b)
__CUPORT_OF_ONE(negate, _Tp, -a)
__CUPORT_OF_ONE(bit_not, _Tp, ~a)
__CUPORT_OF_ONE(logical_not, bool, !a)
__CUPORT_OF_ONE(square, _Tp, a * a)

#undef __CUPORT_OF_ONE
#undef __CUPORT_OF_TWO
