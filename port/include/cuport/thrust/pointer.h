// Pointers and references to device memory, and the exceptions that Thrust throws.
#pragma once
#pragma GCC system_header
#include "../algo/iterator.h"

#include <iosfwd>
#include <stdexcept>
#include <string>
#include <system_error>

namespace thrust {

namespace system {

using std::error_category;
using std::error_code;
using std::system_error;

inline const error_category &cuda_category() {
    static const struct : error_category {
        const char *name() const noexcept override { return "cuda"; }
        std::string message(int code) const override {
            return std::string(cudaGetErrorName(cudaError_t(code))) + ": " + cudaGetErrorString(cudaError_t(code));
        }
    } category{};
    return category;
}

} // namespace system

using system::cuda_category;
using system::error_category;
using system::error_code;
using system::system_error;

} // namespace thrust

namespace __algo {

template <class _Error> [[noreturn]] void fail(const _Error &error) {
#ifdef __cpp_exceptions
    throw error;
#else
    fprintf(stderr, "thrust: %s\n", error.what());
    abort();
#endif
}

inline void check(cudaError_t error, const char *what) {
    if (error == cudaSuccess) return;
    cudaGetLastError();
    if (error == cudaErrorMemoryAllocation) fail(std::bad_alloc());
    fail(thrust::system_error(error, thrust::cuda_category(), what));
}

} // namespace __algo

namespace thrust {

// On the host, each read and write is a copy.
template <class _Tp> class device_reference {
    _Tp *address;

public:
    typedef typename std::remove_cv<_Tp>::type value_type;
    typedef device_ptr<_Tp> pointer;

    __CUPORT_HD explicit device_reference(device_ptr<_Tp> to) : address(to.get()) {}
    device_reference(const device_reference &) = default;
    template <class _Up, __CUPORT_IF(std::is_convertible<_Up *, _Tp *>::value)>
    __CUPORT_HD device_reference(const device_reference<_Up> &other) : address((&other).get()) {}
    __CUPORT_HD pointer operator&() const { return pointer(address); }

    __CUPORT_HD operator value_type() const {
#ifdef __CUDA_ARCH__
        return *address;
#else
        __algo::Slots<value_type, 1> value;
        __algo::check(cudaMemcpy((void *)&value, address, sizeof(_Tp), cudaMemcpyDefault), "reading an element");
        return value[0];
#endif
    }
    __CUPORT_HD const device_reference &operator=(const value_type &value) const {
        static_assert(!std::is_const<_Tp>::value, "this element is constant");
#ifdef __CUDA_ARCH__
        *address = value;
#else
        __algo::check(cudaMemcpy((void *)address, &value, sizeof(_Tp), cudaMemcpyDefault), "writing an element");
#endif
        return *this;
    }
    __CUPORT_HD const device_reference &operator=(const device_reference &other) const {
        return *this = other.operator value_type();
    }
    template <class _Up> __CUPORT_HD const device_reference &operator=(const device_reference<_Up> &other) const {
        return *this = value_type(other.operator typename std::remove_cv<_Up>::type());
    }

#define __CUPORT_CHANGE(sign)                                                            \
    __CUPORT_HD const device_reference &operator sign(const value_type &by) const {      \
        value_type value = *this;                                                        \
        value sign by;                                                                   \
        return *this = value;                                                            \
    }
    __CUPORT_CHANGE(+=) __CUPORT_CHANGE(-=) __CUPORT_CHANGE(*=) __CUPORT_CHANGE(/=) __CUPORT_CHANGE(%=)
    __CUPORT_CHANGE(&=) __CUPORT_CHANGE(|=) __CUPORT_CHANGE(^=) __CUPORT_CHANGE(<<=) __CUPORT_CHANGE(>>=)
#undef __CUPORT_CHANGE
    __CUPORT_HD const device_reference &operator++() const { return *this += 1; }
    __CUPORT_HD const device_reference &operator--() const { return *this -= 1; }
    __CUPORT_HD value_type operator++(int) const {
        value_type old = *this;
        return ++*this, old;
    }
    __CUPORT_HD value_type operator--(int) const {
        value_type old = *this;
        return --*this, old;
    }

    __CUPORT_HD void swap(device_reference other) const {
        value_type old = *this;
        *this = other, other = old;
    }
    friend __CUPORT_HD void swap(device_reference a, device_reference b) { a.swap(b); }
    template <class _Char, class _Traits>
    friend std::basic_ostream<_Char, _Traits> &operator<<(std::basic_ostream<_Char, _Traits> &stream,
                                                          const device_reference &own) {
        return stream << own.operator value_type();
    }
};

// It is also the iterator of a `device_vector`.
template <class _Tp> class device_ptr {
    _Tp *address;

public:
    typedef _Tp element_type;
    typedef typename std::remove_cv<_Tp>::type value_type;
    typedef device_reference<_Tp> reference;
    typedef device_ptr pointer;
    typedef ptrdiff_t difference_type;
    typedef random_access_device_iterator_tag iterator_category;

    __CUPORT_HD device_ptr(decltype(nullptr) = nullptr) : address(nullptr) {}
    template <class _Up> __CUPORT_HD explicit device_ptr(_Up *raw) : address(static_cast<_Tp *>(raw)) {}
    template <class _Up, __CUPORT_IF(std::is_convertible<_Up *, _Tp *>::value)>
    __CUPORT_HD device_ptr(device_ptr<_Up> other) : address(other.get()) {}
    template <class _Up, __CUPORT_IF(!std::is_convertible<_Up *, _Tp *>::value)>
    __CUPORT_HD explicit device_ptr(device_ptr<_Up> other) : address(static_cast<_Tp *>(other.get())) {}

    __CUPORT_HD _Tp *get() const { return address; }
    __CUPORT_HD device_ptr base() const { return *this; }
    __CUPORT_HD explicit operator bool() const { return address; }
    __CUPORT_HD _Tp *operator->() const { return address; }
    __CUPORT_HD reference operator*() const { return reference(*this); }
    __CUPORT_HD reference operator[](ptrdiff_t by) const { return *(*this + by); }

    __CUPORT_HD device_ptr &operator+=(ptrdiff_t by) { return address += by, *this; }
    __CUPORT_HD device_ptr &operator-=(ptrdiff_t by) { return address -= by, *this; }
    __CUPORT_HD device_ptr &operator++() { return *this += 1; }
    __CUPORT_HD device_ptr &operator--() { return *this -= 1; }
    __CUPORT_HD device_ptr operator++(int) { return device_ptr(address++); }
    __CUPORT_HD device_ptr operator--(int) { return device_ptr(address--); }
    __CUPORT_HD device_ptr operator+(ptrdiff_t by) const { return device_ptr(address + by); }
    __CUPORT_HD device_ptr operator-(ptrdiff_t by) const { return device_ptr(address - by); }
    friend __CUPORT_HD device_ptr operator+(ptrdiff_t by, device_ptr own) { return own + by; }

#define __CUPORT_COMPARE(Result, sign)                                              \
    template <class _Up> __CUPORT_HD Result operator sign(device_ptr<_Up> other) const { \
        return address sign other.get();                                            \
    }
    __CUPORT_COMPARE(ptrdiff_t, -) __CUPORT_COMPARE(bool, ==) __CUPORT_COMPARE(bool, !=) __CUPORT_COMPARE(bool, <)
    __CUPORT_COMPARE(bool, >) __CUPORT_COMPARE(bool, <=) __CUPORT_COMPARE(bool, >=)
#undef __CUPORT_COMPARE
    __CUPORT_HD bool operator==(decltype(nullptr)) const { return !address; }
    __CUPORT_HD bool operator!=(decltype(nullptr)) const { return address; }

    template <class _Char, class _Traits>
    friend std::basic_ostream<_Char, _Traits> &operator<<(std::basic_ostream<_Char, _Traits> &stream, device_ptr own) {
        return stream << (const void *)own.get();
    }
};

template <class _Tp> __CUPORT_HD device_ptr<_Tp> device_pointer_cast(_Tp *raw) { return device_ptr<_Tp>(raw); }
template <class _Tp> __CUPORT_HD device_ptr<_Tp> device_pointer_cast(device_ptr<_Tp> own) { return own; }
template <class _Tp> __CUPORT_HD _Tp *raw_pointer_cast(device_ptr<_Tp> own) { return own.get(); }
template <class _Tp> __CUPORT_HD _Tp *raw_pointer_cast(_Tp *raw) { return raw; }
template <class _Tp> __CUPORT_HD _Tp &raw_reference_cast(device_reference<_Tp> own) { return *(&own).get(); }
template <class _Tp> __CUPORT_HD _Tp &raw_reference_cast(_Tp &raw) { return raw; }

} // namespace thrust
