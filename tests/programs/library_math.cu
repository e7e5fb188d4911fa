// The mathematical functions. Those that are the device's own get the tolerance that OpenCL gives.
#include <math_constants.h>

#include "table.h"

typedef long double Wide;
static const Wide pi = 3.14159265358979323846264338327950288L;

#define OWN(X, name) X(name(a), name##l(a), 16)
#define SMOOTH(X)                                                         \
    OWN(X, exp)                                                           \
    OWN(X, exp2)                                                          \
    OWN(X, exp10)                                                         \
    OWN(X, expm1)                                                         \
    OWN(X, log)                                                           \
    OWN(X, log2)                                                          \
    OWN(X, log10)                                                         \
    OWN(X, log1p)                                                         \
    OWN(X, sin)                                                           \
    OWN(X, cos)                                                           \
    OWN(X, tan)                                                           \
    OWN(X, asin)                                                          \
    OWN(X, acos)                                                          \
    OWN(X, atan)                                                          \
    OWN(X, sinh)                                                          \
    OWN(X, cosh)                                                          \
    OWN(X, tanh)                                                          \
    OWN(X, asinh)                                                         \
    OWN(X, acosh)                                                         \
    OWN(X, atanh)                                                         \
    OWN(X, cbrt)                                                          \
    OWN(X, erf)                                                           \
    OWN(X, erfc)                                                          \
    OWN(X, tgamma)                                                        \
    X(lgamma(3 + fabs(a)), lgammal(3 + std::fabs(a)), 16)                 \
    X(std::pow(a, b), powl(a, b), 16)                                     \
    X(std::atan2(a, b), atan2l(a, b), 6)                                  \
    X(hypot(a, b), hypotl(a, b), 4)                                       \
    X(rsqrt(a), 1 / sqrtl(a), 2)                                          \
    X(rcbrt(a), 1 / cbrtl(a), 1)                                          \
    X(sinpi(a), sinl(pi *a), 4)                                           \
    X(cospi(a), cosl(pi *a), 4)                                           \
    X(sine_over_cosine(a), tanl(a), 9)                                    \
    X(length(a, b, c), sqrtl(Wide(a) * a + Wide(b) * b + Wide(c) * c), 3) \
    X(inverse_length(a, b), 1 / hypotl(a, b), 2)

#define EXACT(X)                                                       \
    X(sqrt(a), std::sqrt(a), 0)                                        \
    X(a / b, a / b, 0)                                                 \
    X(fma(a, b, c), std::fma(a, b, c), 0)                              \
    X(floor(a), std::floor(a), 0)                                      \
    X(ceil(a), std::ceil(a), 0)                                        \
    X(trunc(a), std::trunc(a), 0)                                      \
    X(round(a), std::round(a), 0)                                      \
    X(rint(a), std::rint(a), 0)                                        \
    X(nearbyint(a), std::rint(a), 0)                                   \
    X(fmod(a, b), std::fmod(a, b), 0)                                  \
    X(remainder(a, b), std::remainder(a, b), 0)                        \
    X(fdim(a, b), std::fdim(a, b), 0)                                  \
    X(nextafter(a, b), std::nextafter(a, b), 0)                        \
    X(min(a, b), std::fmin(a, b), 0)                                   \
    X(max(a, b), std::fmax(a, b), 0)                                   \
    X(abs(a), std::fabs(a), 0)                                         \
    X(copysign(a, b), std::copysign(a, b), 0)                          \
    X(logb(a), std::logb(a), 0)                                        \
    X(ldexp(a, -3), std::ldexp(a, -3), 0)                              \
    X(scalbln(a, 1L << 40), a == 0 ? a : a * INFINITY, 0)              \
    X(ilogb(a), a != a ? INT_MIN : std::ilogb(a), 0)                   \
    X(parts(a, b, 0), parts(a, b, 0), 0)                               \
    X(parts(a, b, 1), parts(a, b, 1), 0)                               \
    X(parts(a, b, 2), parts(a, b, 2), 0)                               \
    X(parts(a, b, 3), parts(a, b, 3), 0)                               \
    X(parts(a, b, 4), parts(a, b, 4), 0)                               \
    X(fabs(a) < 1e9 ? lround(a) + 3 * llrint(a) : 0,                   \
      std::fabs(a) < 1e9 ? std::lround(a) + 3 * std::llrint(a) : 0, 0) \
    X(isnan(a) + 2 * isinf(a) + 4 * isfinite(a),                       \
      std::isnan(a) + 2 * std::isinf(a) + 4 * std::isfinite(a), 0)

template <class T> __device__ T sine_over_cosine(T x) {
    T sine, cosine;
    sincos(x, &sine, &cosine);
    return sine / cosine;
}
__device__ float length(float a, float b, float c) { return norm3df(a, b, c); }
__device__ double length(double a, double b, double c) { return norm3d(a, b, c); }
__device__ float inverse_length(float a, float b) { return rhypotf(a, b); }
__device__ double inverse_length(double a, double b) { return rhypot(a, b); }

// The results of the functions that have two.
template <class T> __host__ __device__ T parts(T a, T b, int which) {
    int exponent, quotient;
    T whole, digits = frexp(a, &exponent), rest = modf(a, &whole), left = remquo(a, b, &quotient);
    T all[] = {digits, T(isfinite(a) ? exponent : 0), whole, rest,
               T(left == left ? quotient % 8 : 0)};
    return all[which];
}

// Where an intrinsic's error is absolute, its result is moved away from zero.
#define FAST(X)                                         \
    X(__expf(a), expl(a), 16)                           \
    X(__exp10f(a), exp10l(a), 16)                       \
    X(__powf(fabsf(a), b), powl(fabsl(a), b), 64)       \
    X(__sinf(a) + 2, sinl(a) + 2, 16)                   \
    X(__cosf(a) + 2, cosl(a) + 2, 16)                   \
    X(__logf(fabsf(a)) + 20, logl(fabsl(a)) + 20, 16)   \
    X(__log2f(fabsf(a)) + 20, log2l(fabsl(a)) + 20, 16) \
    X(__fdividef(a, b), a / b, 16)                      \
    X(__saturatef(a), a < 0 ? 0 : a > 1 ? 1 : a, 0)     \
    X(__frsqrt_rn(a), 1 / sqrtl(a), 0)                  \
    X(CUDART_PI_F, pi, 0)                               \
    X(-CUDART_INF_F, -INFINITY, 0)

#define SINGLE(X) \
    SMOOTH(X)     \
    FAST(X)
TABLE(smooth_floats, float, float, SINGLE)
TABLE(smooth_doubles, double, double, SMOOTH)
TABLE(exact_floats, float, float, EXACT)
TABLE(exact_doubles, double, double, EXACT)

template <class T> std::vector<T> awkward() {
    T inf = INFINITY, tiny = std::numeric_limits<T>::denorm_min(),
      huge = std::numeric_limits<T>::max();
    std::vector<T> given = {0,        1,        2, -T(0), -3,       0,    2.5,  1,   1,
                            -3.5,     1,        1, inf,   2,        0,    NAN,  1,   1,
                            5 * tiny, 2 * tiny, 1, huge,  huge / 3, -inf, -0.5, inf, 0};
    return triples(given, 48, [](u64 bits) { return (fraction(bits) - 0.5) * (1 << bits % 12); });
}

int main() {
    auto moderate = [](u64 bits) { return 6 * fraction(bits) - 3; };
    smooth_floats(triples<float>({}, 32, moderate));
    smooth_doubles(triples<double>({}, 32, moderate));
    exact_floats(awkward<float>());
    exact_doubles(awkward<double>());

    // The host has CUDA's additions too.
    EXPECT(rsqrtf(4.0f) == 0.5f && rcbrt(8.0) == 0.5 && sinpi(3.0) == 0 && cospif(1.0f) == -1);
    EXPECT(min(-1, 2u) == 2 && max(1.5f, 2.0) == 2 && min(3L, 4L) == 3 && ullmax(1, 2) == 2);
    return verdict();
}
