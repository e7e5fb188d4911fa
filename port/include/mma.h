// Products of small matrices that a warp holds: on tensor cores where there are any, else in
// plain arithmetic.
#pragma once
#pragma GCC system_header
#ifdef __CUDA__
#include "cuda_bf16.h"
#include "cuda_runtime.h"

#define __CUPORT_WMMA __device__ __CUPORT_INLINE

namespace nvcuda {
namespace wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major, mem_col_major };

// Rounds to 10 bits of fraction, with ties away from zero.
__CUPORT_WMMA float __float_to_tf32(float x) {
    return x != x ? x : __cuport::float_of((__cuport::bits_of(x) + 0x1000) & ~0x1fffu);
}

template <class _Use, int _M, int _N, int _K, class _Tp, class _Layout = void> struct fragment {
    static_assert((_K == 16 && _M * _N == 256 && _M % 8 == 0 && _N % 8 == 0) ||
                      (_M == 16 && _N == 16 && _K == 8) || (_M == 8 && _N == 8 && _K == 4),
                  "cuport has the shapes 16x16x16, 32x8x16, 8x32x16, 16x16x8 and 8x8x4");
    typedef _Tp element_type;
    typedef typename std::conditional<std::is_same<_Tp, precision::tf32>::value, float, _Tp>::type
        storage_element_type;

    // The second factor is kept transposed. Four lanes share a line of each block of 8 lines, and
    // each has a run of neighbours in it. That is the order of PTX's `mma`.
    static constexpr bool __is_b = std::is_same<_Use, matrix_b>::value;
    static constexpr int __blocks = (__is_b ? _N : _M) / 8;
    static constexpr int __length = std::is_same<_Use, accumulator>::value ? _N : _K;
    static constexpr int __run = __length < 8 ? 1 : 2;
    static constexpr int num_elements = __blocks * __length / 4;
    static constexpr int num_storage_elements = num_elements;
    storage_element_type x[num_elements];

    // The element that is a lane's `step`th in its line of a block.
    static constexpr __CUPORT_WMMA int __at(int block, int step) {
        return (step / __run * __blocks + block) * __run + step % __run;
    }
    // Where an element is in memory.
    static __CUPORT_WMMA size_t __offset(int at, unsigned pitch, bool by_rows) {
        const unsigned lane = __cuport::lane_id();
        const size_t line = at / __run % __blocks * 8 + lane / 4;
        const size_t along = (at / __run / __blocks * 4 + lane % 4) * __run + at % __run;
        return by_rows != __is_b ? line * pitch + along : along * pitch + line;
    }
};

} // namespace wmma
} // namespace nvcuda

namespace __cuport {

template <class _Tp> struct wmma_sum {
    typedef typename std::conditional<std::is_integral<_Tp>::value, int, float>::type type;
    static __CUPORT_WMMA type of(_Tp x) { return x; }
};
template <> struct wmma_sum<double> {
    typedef double type;
    static __CUPORT_WMMA type of(double x) { return x; }
};
// The hardware ignores the low bits.
template <> struct wmma_sum<nvcuda::wmma::precision::tf32> {
    typedef float type;
    static __CUPORT_WMMA type of(float x) { return float_of(bits_of(x) & ~0x1fffu); }
};
// These two may have no conversions of their own.
template <> __CUPORT_WMMA float wmma_sum<__half>::of(__half x) { return __half2float(x); }
template <> __CUPORT_WMMA float wmma_sum<__nv_bfloat16>::of(__nv_bfloat16 x) {
    return __bfloat162float(x);
}
template <class _Tp, class _Sum> __CUPORT_WMMA void wmma_set(_Tp &to, _Sum sum) { to = sum; }
__CUPORT_WMMA void wmma_set(__half &to, float sum) { to = __float2half(sum); }

// Adds a product to the sums, which are in the order of the accumulator `_C`.
template <class _C, class _Sum, class _A, class _B>
__device__ inline void wmma_by_shuffles(_Sum *sums, const _A &a, const _B &b) {
    typedef wmma_sum<typename _A::element_type> _Factor;
    const int lane = lane_id(), steps = _A::__length / 4;
#pragma unroll 1
    for (int turn = 0; turn < 4 * steps; turn++) {
        const int step = turn / 4, owner = turn % 4;
        _Sum left[_A::__blocks];
        for (int row = 0; row < _A::__blocks; row++) {
            left[row] = __shfl_sync<>(~0u, _Factor::of(a.x[_A::__at(row, step)]), lane / 4 * 4 + owner);
        }
#pragma unroll 1
        for (int column = 0; column < 2 * _B::__blocks; column++) {
            const _Sum own = _Factor::of(b.x[_B::__at(column / 2, step)]);
            const _Sum right = __shfl_sync<>(~0u, own, (lane % 4 * 2 + column % 2) * 4 + owner);
            for (int row = 0; row < _A::__blocks; row++) {
                sums[_C::__at(row, column)] += left[row] * right;
            }
        }
    }
}

// The first and the second operand word of `mma` in a line of a block.
__CUPORT_WMMA unsigned wmma_word(const float *run, int which, int) { return bits_of(run[which]); }
template <class _Tp> __CUPORT_WMMA unsigned wmma_word(const _Tp *run, int which, int stride) {
    return run[which * stride].__x | unsigned(run[which * stride + 1].__x) << 16;
}
template <class _Part> __CUPORT_WMMA unsigned wmma_operand(const _Part &part, int block, int which) {
    return wmma_word(part.x + 2 * block, which, 2 * _Part::__blocks);
}

// These return whether tensor cores have done the same.
template <class _C, class _Sum, class _A, class _B, class _Tp>
__CUPORT_WMMA bool wmma_on_cores(_Sum *, const _A &, const _B &, _Tp *) {
    return false;
}
#define __CUPORT_CORES(T, shape, kind)                                                                  \
    template <class _C, class _A, class _B>                                                             \
    __CUPORT_WMMA typename std::enable_if<_A::__blocks % 2 == 0, bool>::type wmma_on_cores(             \
        float *sums, const _A &a, const _B &b, T *) {                                                   \
        if (!__cuport_nvidia(80)) return false;                                                         \
        _Pragma("unroll") for (int tile = 0; tile < _A::__blocks / 2 * _B::__blocks; tile++) {          \
            const int row = tile / _B::__blocks * 2, column = tile % _B::__blocks;                      \
            float *s = sums + _C::__at(row, 2 * column);                                                \
            asm volatile("/*native*/ mma.sync.aligned." shape ".row.col.f32." kind "." kind             \
                         ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};"               \
                         : "=f"(s[0]), "=f"(s[1]), "=f"(s[2]), "=f"(s[3])                               \
                         : "r"(wmma_operand(a, row, 0)), "r"(wmma_operand(a, row + 1, 0)),              \
                           "r"(wmma_operand(a, row, 1)), "r"(wmma_operand(a, row + 1, 1)),              \
                           "r"(wmma_operand(b, column, 0)), "r"(wmma_operand(b, column, 1)), "f"(s[0]), \
                           "f"(s[1]), "f"(s[2]), "f"(s[3]));                                            \
        }                                                                                               \
        return true;                                                                                    \
    }
__CUPORT_CORES(__half, "m16n8k16", "f16")
__CUPORT_CORES(__nv_bfloat16, "m16n8k16", "bf16")
__CUPORT_CORES(nvcuda::wmma::precision::tf32, "m16n8k8", "tf32")
#undef __CUPORT_CORES

} // namespace __cuport

namespace nvcuda {
namespace wmma {

#define __CUPORT_PART template <class _Use, int _M, int _N, int _K, class _Tp, class _Layout>
#define __CUPORT_FRAGMENT fragment<_Use, _M, _N, _K, _Tp, _Layout>
#define __CUPORT_ELEMENT typename __CUPORT_FRAGMENT::storage_element_type
#define __CUPORT_EACH _Pragma("unroll") for (int at = 0; at < part.num_elements; at++)

__CUPORT_PART __CUPORT_WMMA void fill_fragment(__CUPORT_FRAGMENT &part,
                                               const __CUPORT_ELEMENT &value) {
    __CUPORT_EACH part.x[at] = value;
}

// The lanes wait for one another, as each reads what others may have written.
__CUPORT_PART __CUPORT_WMMA void load_matrix_sync(__CUPORT_FRAGMENT &part,
                                                  const __CUPORT_ELEMENT *from, unsigned pitch,
                                                  layout_t layout) {
    __syncwarp<>();
    __CUPORT_EACH part.x[at] = from[part.__offset(at, pitch, layout == mem_row_major)];
    __syncwarp<>();
}
__CUPORT_PART __CUPORT_WMMA void load_matrix_sync(__CUPORT_FRAGMENT &part,
                                                  const __CUPORT_ELEMENT *from, unsigned pitch) {
    static_assert(!std::is_void<_Layout>::value, "an accumulator is loaded with a layout");
    const bool by_rows = std::is_same<_Layout, row_major>::value;
    load_matrix_sync(part, from, pitch, by_rows ? mem_row_major : mem_col_major);
}

__CUPORT_PART __CUPORT_WMMA void store_matrix_sync(__CUPORT_ELEMENT *to,
                                                   const __CUPORT_FRAGMENT &part, unsigned pitch,
                                                   layout_t layout) {
    __syncwarp<>();
    __CUPORT_EACH to[part.__offset(at, pitch, layout == mem_row_major)] = part.x[at];
    __syncwarp<>();
}

template <int _M, int _N, int _K, class _Td, class _Tp, class _La, class _Lb, class _Tc>
__CUPORT_WMMA void mma_sync(fragment<accumulator, _M, _N, _K, _Td> &part,
                            const fragment<matrix_a, _M, _N, _K, _Tp, _La> &a,
                            const fragment<matrix_b, _M, _N, _K, _Tp, _Lb> &b,
                            const fragment<accumulator, _M, _N, _K, _Tc> &c) {
    typedef fragment<accumulator, _M, _N, _K, _Tc> _C;
    typename __cuport::wmma_sum<_Tc>::type sums[_C::num_elements];
    __CUPORT_EACH sums[at] = __cuport::wmma_sum<_Tc>::of(c.x[at]);
    if (!__cuport::wmma_on_cores<_C>(sums, a, b, (_Tp *)0)) __cuport::wmma_by_shuffles<_C>(sums, a, b);
    __CUPORT_EACH __cuport::wmma_set(part.x[at], sums[at]);
}

#undef __CUPORT_EACH
#undef __CUPORT_ELEMENT
#undef __CUPORT_FRAGMENT
#undef __CUPORT_PART

} // namespace wmma
} // namespace nvcuda

#undef __CUPORT_WMMA
#endif
