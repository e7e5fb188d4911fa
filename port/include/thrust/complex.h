// thrust::complex. Its functions are those of `std::complex`, which kernels can call.
#pragma once
#pragma GCC system_header
#include "../cuport/thrust/all.h"

#include <cmath>
#include <complex>

namespace thrust {

template <class _Tp> struct alignas(2 * sizeof(_Tp)) complex {
    typedef _Tp value_type;

    complex() = default;
    __CUPORT_HD constexpr complex(const _Tp &real, const _Tp &imaginary = _Tp()) : re(real), im(imaginary) {}
    template <class _Up> __CUPORT_HD constexpr complex(const complex<_Up> &z) : re(z.real()), im(z.imag()) {}
    template <class _Up> __CUPORT_HD constexpr complex(const std::complex<_Up> &z) : re(z.real()), im(z.imag()) {}
    __CUPORT_HD operator std::complex<_Tp>() const { return {re, im}; }

    __CUPORT_HD constexpr _Tp real() const { return re; }
    __CUPORT_HD constexpr _Tp imag() const { return im; }
    __CUPORT_HD void real(_Tp value) { re = value; }
    __CUPORT_HD void imag(_Tp value) { im = value; }

    template <class _Up> __CUPORT_HD complex &operator+=(const _Up &other) { return *this = *this + other; }
    template <class _Up> __CUPORT_HD complex &operator-=(const _Up &other) { return *this = *this - other; }
    template <class _Up> __CUPORT_HD complex &operator*=(const _Up &other) { return *this = *this * other; }
    template <class _Up> __CUPORT_HD complex &operator/=(const _Up &other) { return *this = *this / other; }

private:
    _Tp re, im;
};

template <class _Tp> __CUPORT_HD _Tp norm(const complex<_Tp> &z) { return z.real() * z.real() + z.imag() * z.imag(); }
template <class _Tp> __CUPORT_HD _Tp abs(const complex<_Tp> &z) { return std::hypot(z.real(), z.imag()); }
template <class _Tp> __CUPORT_HD _Tp arg(const complex<_Tp> &z) { return std::atan2(z.imag(), z.real()); }
template <class _Tp> __CUPORT_HD complex<_Tp> conj(const complex<_Tp> &z) { return {z.real(), -z.imag()}; }
template <class _Tp> __CUPORT_HD complex<_Tp> operator-(const complex<_Tp> &z) { return {-z.real(), -z.imag()}; }
template <class _Tp> __CUPORT_HD complex<_Tp> operator+(const complex<_Tp> &z) { return z; }

template <class _Tp, class _Up> using __Wider = complex<typename std::common_type<_Tp, _Up>::type>;
template <class, class> using __Bool = bool;

// A function of two operands, either of which may be real. Both become of the wider type, `_Real`.
#define __CUPORT_FORM(Result, name, Left, Right, condition, ...)                    \
    template <class _Tp, class _Up, __CUPORT_IF(condition)>                         \
    __host__ __device__ inline Result<_Tp, _Up> name(const Left &left, const Right &right) {  \
        typedef typename std::common_type<_Tp, _Up>::type _Real;                    \
        complex<_Real> a(left), b(right);                                           \
        __VA_ARGS__;                                                                \
    }
#define __CUPORT_MIXED(Result, name, both, real_right, real_left)                               \
    __CUPORT_FORM(Result, name, complex<_Tp>, complex<_Up>, true, both)                         \
    __CUPORT_FORM(Result, name, complex<_Tp>, _Up, std::is_arithmetic<_Up>::value, real_right)  \
    __CUPORT_FORM(Result, name, _Tp, complex<_Up>, std::is_arithmetic<_Tp>::value, real_left)
#define __CUPORT_PARTS(re, im) return complex<_Real>(re, im)

__CUPORT_MIXED(__Wider, operator+, __CUPORT_PARTS(a.real() + b.real(), a.imag() + b.imag()),
               __CUPORT_PARTS(a.real() + b.real(), a.imag()), __CUPORT_PARTS(a.real() + b.real(), b.imag()))
__CUPORT_MIXED(__Wider, operator-, __CUPORT_PARTS(a.real() - b.real(), a.imag() - b.imag()),
               __CUPORT_PARTS(a.real() - b.real(), a.imag()), __CUPORT_PARTS(a.real() - b.real(), -b.imag()))
__CUPORT_MIXED(__Wider, operator*,
               __CUPORT_PARTS(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()),
               __CUPORT_PARTS(a.real() * b.real(), a.imag() * b.real()),
               __CUPORT_PARTS(a.real() * b.real(), a.real() * b.imag()))
// Scaling first keeps the divisor's square from overflowing.
__CUPORT_MIXED(__Wider, operator/,
               _Real scale = std::abs(b.real()) + std::abs(b.imag());
               return a / scale * conj(b / scale) / norm(b / scale),
               __CUPORT_PARTS(a.real() / b.real(), a.imag() / b.real()), return a / b)
__CUPORT_MIXED(__Bool, operator==, return a.real() == b.real() && a.imag() == b.imag(), return a == b, return a == b)
__CUPORT_MIXED(__Bool, operator!=, return !(a == b), return !(a == b), return !(a == b))

template <class _Tp, class _Up = _Tp> __CUPORT_HD __Wider<_Tp, _Up> polar(const _Tp &size, const _Up &angle = _Up()) {
    return __Wider<_Tp, _Up>(size * std::cos(angle), size * std::sin(angle));
}

#define __CUPORT_STANDARD(name)                                                              \
    template <class _Tp> __host__ __device__ inline complex<_Tp> name(const complex<_Tp> &z) { \
        return std::name(std::complex<_Tp>(z.real(), z.imag()));                             \
    }
__CUPORT_STANDARD(exp) __CUPORT_STANDARD(log) __CUPORT_STANDARD(log10) __CUPORT_STANDARD(sqrt)
__CUPORT_STANDARD(sin) __CUPORT_STANDARD(cos) __CUPORT_STANDARD(tan)
__CUPORT_STANDARD(sinh) __CUPORT_STANDARD(cosh) __CUPORT_STANDARD(tanh)
__CUPORT_STANDARD(asin) __CUPORT_STANDARD(acos) __CUPORT_STANDARD(atan)
__CUPORT_STANDARD(asinh) __CUPORT_STANDARD(acosh) __CUPORT_STANDARD(atanh)

__CUPORT_MIXED(__Wider, pow, return a == 0 ? complex<_Real>(b == 0) : thrust::exp(thrust::log(a) * b),
               return thrust::pow(a, b), return thrust::pow(a, b))

#undef __CUPORT_STANDARD
#undef __CUPORT_PARTS
#undef __CUPORT_MIXED
#undef __CUPORT_FORM

template <class _Tp, class _Char, class _Traits>
std::basic_ostream<_Char, _Traits> &operator<<(std::basic_ostream<_Char, _Traits> &stream, const complex<_Tp> &z) {
    return stream << '(' << z.real() << ',' << z.imag() << ')';
}

} // namespace thrust
