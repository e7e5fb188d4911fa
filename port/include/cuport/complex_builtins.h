// What clang calls to multiply and divide `_Complex` numbers, which std::complex is made of.
#pragma once
#pragma GCC system_header
#include "base.h"

namespace __cuport {

// The direction of a part of an infinite number: 1 or 0, with the part's sign.
template <class _Real> __device__ inline _Real direction(_Real part) {
    return copysign(_Real(isinf(part) ? 1 : 0), part);
}

// (a + bi)(c + di), where an infinite factor gives an infinite product whatever its other part.
template <class _Pair, class _Real>
__device__ inline _Pair complex_product(_Real a, _Real b, _Real c, _Real d) {
    bool first = isinf(a) || isinf(b), second = isinf(c) || isinf(d);
    if (first) a = direction(a), b = direction(b);
    if (second) c = direction(c), d = direction(d);
    _Real scale = first || second ? _Real(INFINITY) : 1;
    return _Pair{scale * (a * c - b * d), scale * (a * d + b * c)};
}

// (a + bi) / (c + di), with the divisor scaled so that its square stays in range.
template <class _Pair, class _Real>
__device__ inline _Pair complex_quotient(_Real a, _Real b, _Real c, _Real d) {
    if (c == 0 && d == 0) return _Pair{a / c, b / c};
    bool first = isinf(a) || isinf(b), second = isinf(c) || isinf(d);
    if (first != second) {
        if (first) a = direction(a), b = direction(b);
        else c = direction(c), d = direction(d);
        _Real scale = first ? _Real(INFINITY) : 0;
        return _Pair{scale * (a * c + b * d), scale * (b * c - a * d)};
    }
    int power;
    frexp(fmax(fabs(c), fabs(d)), &power);
    c = ldexp(c, -power), d = ldexp(d, -power);
    _Real square = c * c + d * d;
    return _Pair{ldexp((a * c + b * d) / square, -power), ldexp((b * c - a * d) / square, -power)};
}

} // namespace __cuport

#define __CUPORT_COMPLEX(T, name, function)                            \
    extern "C" __device__ inline _Complex T name(T a, T b, T c, T d) { \
        return __cuport::function<_Complex T>(a, b, c, d);             \
    }
__CUPORT_COMPLEX(float, __mulsc3, complex_product)
__CUPORT_COMPLEX(double, __muldc3, complex_product)
__CUPORT_COMPLEX(float, __divsc3, complex_quotient)
__CUPORT_COMPLEX(double, __divdc3, complex_quotient)
#undef __CUPORT_COMPLEX
