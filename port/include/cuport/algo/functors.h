// The function objects that Thrust and `cuda::std` both have. Programs specialise them, so this is
// read once in each namespace.
#pragma GCC system_header

#define __CUPORT_BINARY(name, Result, expression)                                                 \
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
#define __CUPORT_UNARY(name, Result, expression)                                                  \
    template <class _Tp = void> struct name {                                                     \
        typedef _Tp argument_type;                                                                \
        typedef Result result_type;                                                               \
        __CUPORT_HD constexpr Result operator()(const _Tp &a) const { return expression; }        \
    };                                                                                            \
    template <> struct name<void> {                                                               \
        template <class _Tp>                                                                      \
        __CUPORT_HD constexpr auto operator()(const _Tp &a) const __CUPORT_RETURNS(expression)    \
    };

__CUPORT_BINARY(plus, _Tp, a + b)
__CUPORT_BINARY(minus, _Tp, a - b)
__CUPORT_BINARY(multiplies, _Tp, a * b)
__CUPORT_BINARY(divides, _Tp, a / b)
__CUPORT_BINARY(modulus, _Tp, a % b)
__CUPORT_BINARY(bit_and, _Tp, a & b)
__CUPORT_BINARY(bit_or, _Tp, a | b)
__CUPORT_BINARY(bit_xor, _Tp, a ^ b)
__CUPORT_BINARY(equal_to, bool, a == b)
__CUPORT_BINARY(not_equal_to, bool, a != b)
__CUPORT_BINARY(less, bool, a < b)
__CUPORT_BINARY(greater, bool, a > b)
__CUPORT_BINARY(less_equal, bool, a <= b)
__CUPORT_BINARY(greater_equal, bool, a >= b)
__CUPORT_BINARY(logical_and, bool, a && b)
__CUPORT_BINARY(logical_or, bool, a || b)
__CUPORT_UNARY(negate, _Tp, -a)
__CUPORT_UNARY(bit_not, _Tp, ~a)
__CUPORT_UNARY(logical_not, bool, !a)
__CUPORT_UNARY(square, _Tp, a * a)

#undef __CUPORT_UNARY
#undef __CUPORT_BINARY
