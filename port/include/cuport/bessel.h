// Bessel functions.
//
// Below 20 they are power series in twice a double's precision, which keeps them accurate near
// their zeros. From there on they are Hankel's expansions.
#pragma once
#pragma GCC system_header
#include "rounding.h"

namespace __cuport {

// A sum of two doubles, of which `low` is within the rounding of `high`.
struct wide {
    double high, low;
};

__CUPORT_FUNCTION wide wide_add(wide a, wide b) {
#pragma clang fp contract(off)
    add_exactly(a.high, b.high);
    a.low = b.high + (a.low + b.low);
    add_exactly(a.high, a.low);
    return a;
}

__CUPORT_FUNCTION wide wide_mul(wide a, wide b) {
#pragma clang fp contract(off)
    wide product = {a.high * b.high, 0};
    product.low = fma(a.high, b.high, -product.high) + (a.high * b.low + a.low * b.high);
    add_exactly(product.high, product.low);
    return product;
}

__CUPORT_FUNCTION wide wide_div(wide a, wide b) {
    double first = a.high / b.high;
    return wide{first, wide_add(a, wide_mul(b, wide{-first, 0})).high / b.high};
}

// ln(x / 2) plus Euler's constant.
__CUPORT_FUNCTION wide bessel_log(double x) {
    int power;
    wide part = {frexp(x, &power), 0};
    wide term = wide_div(wide_add(part, wide{-1, 0}), wide_add(part, wide{1, 0}));
    wide square = wide_mul(term, term);
    wide sum = wide_mul(wide{0.6931471805599453, 2.3190468138462996e-17}, wide{power - 1.0, 0});
    for (int k = 0; k < 34; k++) {
        sum = wide_add(sum, wide_div(term, wide{k + 0.5, 0}));
        term = wide_mul(term, square);
    }
    return wide_add(sum, wide{0.5772156649015329, -4.942915152430645e-18});
}

enum bessel_kind { first_kind, second_kind, modified_kind };

__CUPORT_FUNCTION double bessel_series(bessel_kind kind, int order, double x) {
    wide step = wide_mul(wide{x / 2, 0}, wide{kind == modified_kind ? x / 2 : -x / 2, 0});
    wide term = {order ? x / 2 : 1, 0}, sum = {0, 0};
    // For the second kind, a term's weight is the logarithm less the mean of two harmonic numbers.
    wide weight = {1, 0};
    if (kind == second_kind) weight = wide_add(bessel_log(x), wide{-0.5 * order, 0});
    for (int k = 1; k == 1 || fabs(term.high) > 1e-33; k++) {
        sum = wide_add(sum, wide_mul(term, weight));
        wide divisor = {double(k * (k + order)), 0};
        term = wide_div(wide_mul(term, step), divisor);
        if (kind == second_kind)
            weight = wide_add(weight, wide_div(wide{-k - 0.5 * order, 0}, divisor));
    }
    if (kind != second_kind) return sum.high;
    if (order && x < 1e-20) return -0.6366197723675814 / x;
    if (order) sum = wide_add(sum, wide_div(wide{-1, 0}, wide{x, 0}));
    return wide_mul(sum, wide{0.6366197723675814, -3.935735335036497e-17}).high;
}

__CUPORT_FUNCTION double bessel_expansion(bessel_kind kind, int order, double x) {
    double term = 1, even = 0, odd = 0;
    for (int k = 1; k <= 36; k++) {
        term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8.0 * k) / x;
        double added = (kind == modified_kind ? k & 1 : k & 2) ? -term : term;
        if (k & 1) odd += added;
        else even += added;
    }
    if (kind == modified_kind) {
        double root = exp(x / 2);
        return root * (0.3989422804014327 * (1 + (even + odd)) / sqrt(x)) * root;
    }
    // The cosine and sine, times the root of 2, of x less an odd number of eighths of a turn.
    double sum = sin(x) + cos(x), difference = sin(x) - cos(x);
    int quarters = order + (kind == second_kind);
    double cosine = quarters == 0 ? sum : quarters == 1 ? difference : -sum;
    double sine = quarters == 0 ? difference : quarters == 1 ? -sum : -difference;
    return 0.5641895835477563 * ((1 + even) * cosine - odd * sine) / sqrt(x);
}

// Of order 0 or 1.
__CUPORT_FUNCTION double bessel(bessel_kind kind, int order, double x) {
    if (kind == second_kind && !(x > 0)) return x == 0 ? -INFINITY : NAN;
    double size = fabs(x), value;
    if (isinf(x)) value = kind == modified_kind ? size : 0;
    else value = size < 20 ? bessel_series(kind, order, size) : bessel_expansion(kind, order, size);
    return order && signbit(x) ? -value : value;
}

// Of any order, by the recurrence in whichever direction is stable.
__CUPORT_FUNCTION double bessel_of_order(bessel_kind kind, int order, double x) {
    if (order < 0) return NAN;
    double before = bessel(kind, 0, x), value = bessel(kind, 1, x);
    if (order < 2) return order ? value : before;
    if (kind == second_kind || fabs(x) > order) {
        for (int k = 1; k < order && isfinite(value); k++) {
            double next = 2.0 * k / x * value - before;
            before = value, value = next;
        }
        return value;
    }
    double ratio = 0, product = 1;
    for (double k = order + 20 + floor(8 * sqrt(double(order))); k > 1; k--) {
        ratio = x / (2 * k - x * ratio);
        if (k <= order) product *= ratio;
    }
    return product * (fabs(value) > fabs(before) ? value : before * x / (2 - x * ratio));
}

} // namespace __cuport

#define __CUPORT_BESSEL(name, kind, order)                                                        \
    __CUPORT_WRAPPER double name(double x) { return __cuport::bessel(__cuport::kind, order, x); } \
    __CUPORT_WRAPPER float name##f(float x) { return __cuport::bessel(__cuport::kind, order, x); }
#define __CUPORT_FAMILY(letter, kind)                                      \
    __CUPORT_BESSEL(letter##0, kind, 0)                                    \
    __CUPORT_BESSEL(letter##1, kind, 1)                                    \
    __CUPORT_WRAPPER double letter##n(int order, double x) {               \
        return __cuport::bessel_of_order(__cuport::kind, order, x);        \
    }                                                                      \
    __CUPORT_WRAPPER float letter##nf(int order, float x) {                \
        return __cuport::bessel_of_order(__cuport::kind, order, x);        \
    }                                                                      \
    __CUPORT_HD_WRAPPER float letter##0(float x) { return letter##0f(x); } \
    __CUPORT_HD_WRAPPER float letter##1(float x) { return letter##1f(x); } \
    __CUPORT_HD_WRAPPER float letter##n(int order, float x) { return letter##nf(order, x); }
__CUPORT_FAMILY(j, first_kind)
__CUPORT_FAMILY(y, second_kind)
__CUPORT_BESSEL(cyl_bessel_i0, modified_kind, 0)
__CUPORT_BESSEL(cyl_bessel_i1, modified_kind, 1)
#undef __CUPORT_FAMILY
#undef __CUPORT_BESSEL
__CUPORT_WRAPPER float cyl_bessel_i0(float x) { return cyl_bessel_i0f<>(x); }
__CUPORT_WRAPPER float cyl_bessel_i1(float x) { return cyl_bessel_i1f<>(x); }
