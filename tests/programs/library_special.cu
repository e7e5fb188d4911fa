// The relatives of erf and the Bessel functions, within the errors that CUDA documents.
#include "table.h"

typedef long double Wide;

// The x at which a falling function has a value.
template <class Function> Wide solve(Function function, Wide value) {
    Wide low = -30, high = 30;
    for (int round = 0; round < 100; round++)
        (function((low + high) / 2) > value ? low : high) = (low + high) / 2;
    return low;
}
static Wide inverse_erfc(Wide y) {
    return solve([](Wide x) { return erfcl(x); }, y);
}
static Wide inverse_erf(Wide y) {
    return solve([](Wide x) { return -erfl(x); }, -y);
}

static Wide modified(int order, Wide x) {
    Wide term = order ? x / 2 : 1, sum = 0;
    for (int k = 1; k < 200; k++) sum += term, term *= x * x / (4 * k * (k + order));
    return sum;
}

// An erfc within OpenCL's 16 ulps passes its error on.
#define ERRORS(X)                                                       \
    X(erfinv(2 * a - 1), inverse_erf(2 * a - 1), 8)                     \
    X(erfcinv(2 * a), inverse_erfc(2 * a), 8)                           \
    X(erfcinv(ldexp(a, -100)), inverse_erfc(std::ldexp(a, -100)), 8)    \
    X(normcdfinv(a), -sqrtl(2) * inverse_erfc(2 * a), 8)                \
    X(normcdf(-8 * a), erfcl(8 * a / sqrtl(2)) / 2, 16)                 \
    X(erfcx(32 * a), expl(Wide(32 * a) * (32 * a)) * erfcl(32 * a), 16) \
    X(erfcx(-a), expl(Wide(a) * a) * erfcl(-a), 16)                     \
    X(erfinv(a * 0 + 1), INFINITY, 0)                                   \
    X(erfcinv(a + 2), NAN, 0)

// From 8 on the documented error is absolute, which adding 1 measures.
#define BESSEL(X)                                         \
    X(j0(8 * a), j0l(8 * a), 7)                           \
    X(j1(-8 * a), j1l(-8 * a), 7)                         \
    X(y0(8 * a), y0l(8 * a), 7)                           \
    X(y1(8 * a), y1l(8 * a), 7)                           \
    X(1 + j1(64 * a), 1 + j1l(64 * a), 2e4)               \
    X(1 + y0(64 * a + 8), 1 + y0l(64 * a + 8), 2e4)       \
    X(1 + jn(9, 16 * a), 1 + jnl(9, 16 * a), 2e4)         \
    X(1 + yn(3, 32 * a + 8), 1 + ynl(3, 32 * a + 8), 2e4) \
    X(cyl_bessel_i0(32 * a), modified(0, 32 * a), 6)      \
    X(cyl_bessel_i1(-32 * a), modified(1, -32 * a), 6)    \
    X(y0(-a), NAN, 0)                                     \
    X(jn(-1, a), NAN, 0)

TABLE(float_errors, float, float, ERRORS)
TABLE(double_errors, double, double, ERRORS)
TABLE(bessel_functions, double, double, BESSEL)

int main() {
    float_errors(triples<float>({}, 16, fraction));
    double_errors(triples<double>({}, 16, fraction));
    bessel_functions(triples<double>({}, 6, fraction));
    EXPECT(std::fabs(normcdf(normcdfinv(0.25)) - 0.25) < 1e-15);
    return verdict();
}
