#include "harness.h"

namespace geometry {

enum class Axis { Real, Imaginary = 3 };

template <class T> class Complex {
    T re, im;

public:
    __device__ Complex(const T &re, const T &im = 0) : re(re) { this->im = im; }
    __device__ Complex(const Complex &other) { re = other.re, im = other.im; }
    __device__ Complex &operator+=(const Complex &other) {
        re += other.re;
        im += other.im;
        return *this;
    }
    __device__ friend Complex operator*(const Complex &a, const Complex &b) {
        return Complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    }
    __device__ T part(Axis axis) const { return axis == Axis::Real ? re : im; }
    __device__ static Complex Unit() { return Complex(0, 1); }
};

} // namespace geometry

template <class T, int N> struct Stack {
    static constexpr int CAPACITY = 2 * N;
    T items[CAPACITY];
    int size;

    __device__ Stack() : size(0) {}
    __device__ bool push(T item) {
        if (size == CAPACITY) return false;
        items[size++] = item;
        return true;
    }
    __device__ T pop() { return items[--size]; }
};

struct Larger {
    template <class T> __device__ T operator()(T a, T b) const { return a < b ? b : a; }
};

template <class Combine, class T> __device__ T fold(const T *values, int count, Combine combine) {
    T result = values[0];
    for (int i = 1; i < count; i++) result = combine(result, values[i]);
    return result;
}

template <bool NEGATE> __device__ int signed_as(int value) { return NEGATE ? -value : value; }
template <int N> __device__ int triangle() { return N + triangle<N - 1>(); }
template <> __device__ int triangle<0>() { return 0; }

__global__ void objects(const int *ints, const float *floats, int *out, float *result, int n) {
    using namespace geometry;
    int t = blockIdx.x * blockDim.x + threadIdx.x;

    Complex<float> z(floats[t], 0.5f), sum = z * Complex<float>::Unit();
    sum += z * z;
    result[t] = sum.part(Axis::Real) - sum.part(Axis::Imaginary);
    Complex<int> whole(t);
    out[t] = (whole * whole).part(Axis::Real) + int(Axis::Imaginary);

    Stack<short, 2> stack;
    for (int i = t; stack.push(ints[i % n]); i++) {}
    while (stack.size) out[n + t] = out[n + t] * 3 + stack.pop();

    out[2 * n + t] = fold(ints + t / 2, 4, Larger()) + signed_as<true>(t) * signed_as<false>(triangle<2>());
    result[n + t] = fold(floats, t % 5 + 1, Larger{});
}

MAIN(objects)
