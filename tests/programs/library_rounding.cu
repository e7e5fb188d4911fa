// Arithmetic and conversions in each rounding, against the host's own hardware.
#include <cfenv>

#include "table.h"

// Being volatile, the operands are read and the result is written while the rounding is set.
template <class Result, class T, class Operation>
Result rounded(int mode, T a, T b, T c, Operation operation) {
    volatile T in[] = {a, b, c};
    fesetround(mode);
    volatile Result result = operation(in[0], in[1], in[2]);
    fesetround(FE_TONEAREST);
    return result;
}
#define IN(mode, value)            \
    rounded<Result>(mode, a, b, c, \
                    [](decltype(a) a, decltype(a) b, decltype(a) c) { return value; })
#define MODES(X, name, arguments, value)                \
    X(name##_rn arguments, IN(FE_TONEAREST, value), 0)  \
    X(name##_rz arguments, IN(FE_TOWARDZERO, value), 0) \
    X(name##_ru arguments, IN(FE_UPWARD, value), 0)     \
    X(name##_rd arguments, IN(FE_DOWNWARD, value), 0)

#define ARITHMETIC(X, letter, fused)              \
    MODES(X, __##letter##add, (a, b), a + b)      \
    MODES(X, __##letter##sub, (a, b), a - b)      \
    MODES(X, __##letter##mul, (a, b), a *b)       \
    MODES(X, __##letter##div, (a, b), a / b)      \
    MODES(X, __##letter##rcp, (a), 1 / a)         \
    MODES(X, __##letter##sqrt, (a), std::sqrt(a)) \
    MODES(X, fused, (a, b, c), std::fma(a, b, c)) \
    X(__##letter##add_rn(__##letter##mul_rn(a, b), c), IN(FE_TONEAREST, a *b) + c, 0)
#define FLOATS(X) ARITHMETIC(X, f, __fmaf)
#define DOUBLES(X)          \
    ARITHMETIC(X, d, __fma) \
    MODES(X, __double2float, (a), float(a))

// Rounding down, the host's way with an unsigned zero can give -0, which its compiler does not know.
template <class T> T positive(T x) {
    volatile T hidden = x;
    return std::fabs(hidden);
}

#define FROM_INTEGERS(X)                                      \
    MODES(X, __int2float, (int(a)), float(int(a)))            \
    MODES(X, __uint2float, (unsigned(a)), float(unsigned(a))) \
    MODES(X, __ll2float, (a), float(a))                       \
    MODES(X, __ull2float, (a), positive(float(u64(a))))       \
    MODES(X, __ll2double, (a), double(a))                     \
    MODES(X, __ull2double, (a), positive(double(u64(a))))

template <class T> T limited(long double x, T for_nan) {
    T least = std::numeric_limits<T>::min(), most = std::numeric_limits<T>::max();
    return x != x ? for_nan : x <= least ? least : x >= most ? most : T(x);
}
#define WHOLE(X, name, From, To, for_nan)                    \
    X(name##_rn(a), limited<To>(rintl(From(a)), for_nan), 0) \
    X(name##_rz(a), limited<To>(From(a), for_nan), 0)        \
    X(name##_ru(a), limited<To>(ceill(From(a)), for_nan), 0) \
    X(name##_rd(a), limited<To>(floorl(From(a)), for_nan), 0)
#define TO_INTEGERS(X)                                                              \
    WHOLE(X, __float2int, float, int, 0)                                            \
    WHOLE(X, __float2uint, float, unsigned, 0)                                      \
    WHOLE(X, __float2ll, float, i64, LLONG_MIN)                                     \
    WHOLE(X, __double2int, double, int, INT_MIN)                                    \
    WHOLE(X, __double2ull, double, u64, 1ull << 63)                                 \
    X(__double_as_longlong(__hiloint2double(__double2loint(b), __double2hiint(b))), \
      same_bits<u64>(b) << 32 | same_bits<u64>(b) >> 32, 0)

TABLE(floats, float, float, FLOATS)
TABLE(doubles, double, double, DOUBLES)
TABLE(from_integers, i64, double, FROM_INTEGERS)
TABLE(to_integers, double, i64, TO_INTEGERS)

template <class T> std::vector<T> operands() {
    T tiny = std::numeric_limits<T>::denorm_min(), huge = std::numeric_limits<T>::max();
    std::vector<T> given = {1,        -1,      1,     0,      -T(0), 0,  huge,  huge, -huge,
                            tiny,     T(0.25), -tiny, 3,      tiny,  1,  -huge, tiny, 1,
                            INFINITY, 0,       1,     T(0.1), 10,    -1, 3,     3,    -tiny};
    return triples(given, 32, [](u64 bits) {
        int range = bits % 4 ? 8 : std::numeric_limits<T>::max_exponent;
        return std::ldexp(2 * fraction(bits) - 1, int(bits / 4 % (2 * range)) - range);
    });
}

int main() {
    floats(operands<float>());
    doubles(operands<double>());
    from_integers(triples<i64>({LLONG_MIN, 0, 0, -1, 0, 0, 0, 0, 0}, 32,
                               [](u64 bits) { return i64(bits) >> bits % 48; }));
    to_integers(
        triples<double>({NAN, 1, 0, 2.5, 1, 0, -0.5, 1, 0, 1e30, 1, 0, -INFINITY, 1, 0}, 32,
                        [](u64 bits) { return std::ldexp(fraction(bits) - 0.5, int(bits % 68)); }));
    return verdict();
}
