// The relatives of erf that CUDA adds to <math.h>, for host and device.
#pragma once
#pragma GCC system_header
#include "base.h"

namespace __cuport {

constexpr double half_root_pi = 0.886226925452758;

__CUPORT_HD_FUNCTION double scaled_erfc(double x) {
    if (x > 25) {
        double step = 0.5 / x / x, sum = 1;
        for (int k = 8; k > 0; k--) sum = 1 - (2 * k - 1) * step * sum;
        return 0.5641895835477563 * sum / x;
    }
    double square = x * x, product = exp(square) * erfc(x);
    return isinf(product) ? product : fma(product, fma(x, x, -square), product);
}

// The x whose erf is y, for y within a half of zero, by Halley's method.
__CUPORT_HD_FUNCTION double invert_erf(double y) {
    double x = half_root_pi * y * (1 + y * y * (0.2618 + 0.19 * y * y));
    for (int round = 0; round < 2; round++) {
        double step = (erf(x) - y) * half_root_pi * exp(x * x);
        x -= step / (1 + x * step);
    }
    return x;
}

// The x whose erfc is y, for y up to a half, by Newton's method on the logarithm.
__CUPORT_HD_FUNCTION double invert_erfc(double y) {
    if (!(y > 0)) return y == 0 ? INFINITY : NAN;
    double depth = -log(y), x = sqrt(depth - 0.5 * log(3.1416 * depth));
    for (int round = 0; round < 5; round++) {
        double scaled = scaled_erfc(x);
        double error = y > 1e-280 ? log1p((erfc(x) - y) / y) : log(scaled) + fma(-x, x, depth);
        x += error * half_root_pi * scaled;
    }
    return x;
}

// erfc magnifies the rounding of its argument, so the part that was lost is put back.
template <class _Real> __host__ __device__ inline _Real normal_cdf(_Real x) {
#pragma clang fp contract(off)
    const _Real scale = _Real(-0.7071067811865476);
    const _Real scale_low = _Real(sizeof(_Real) == 4 ? -1.2101617e-8 : 4.833646656726457e-17);
    _Real scaled = x * scale, area = erfc(scaled);
    if (scaled > 1 && area > 0)
        area -= 2 * scaled * fma(x, scale_low, fma(x, scale, -scaled)) * area;
    return area / 2;
}

} // namespace __cuport

__CUPORT_HD_WRAPPER double erfcx(double x) { return __cuport::scaled_erfc(x); }
__CUPORT_HD_FUNCTION double erfinv(double y) {
    return fabs(y) <= 0.5 ? __cuport::invert_erf(y)
                          : copysign(__cuport::invert_erfc(1 - fabs(y)), y);
}
__CUPORT_HD_FUNCTION double erfcinv(double y) {
    if (y >= 0.5 && y <= 1.5) return __cuport::invert_erf(1 - y);
    return copysign(__cuport::invert_erfc(y < 1 ? y : 2 - y), 1 - y);
}
__CUPORT_HD_FUNCTION double normcdfinv(double p) {
    return 0 - 1.4142135623730951 * erfcinv<>(2 * p);
}
__CUPORT_HD_WRAPPER double normcdf(double x) { return __cuport::normal_cdf(x); }
__CUPORT_HD_WRAPPER float normcdf(float x) { return __cuport::normal_cdf(x); }
__CUPORT_HD_WRAPPER float normcdff(float x) { return __cuport::normal_cdf(x); }

#define __CUPORT_THROUGH_DOUBLE(name)                                               \
    __CUPORT_HD_WRAPPER float name##f(float x) { return float(name<>(double(x))); } \
    __CUPORT_HD_WRAPPER float name(float x) { return name##f<>(x); }
__CUPORT_THROUGH_DOUBLE(erfcx)
__CUPORT_THROUGH_DOUBLE(erfinv)
__CUPORT_THROUGH_DOUBLE(erfcinv)
__CUPORT_THROUGH_DOUBLE(normcdfinv)
#undef __CUPORT_THROUGH_DOUBLE
