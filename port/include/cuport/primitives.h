// The functions that the port lowers to operations of the IR.
#pragma once
#pragma GCC system_header

extern "C" {

// Whether the kernel is being lowered for a GPU of NVIDIA's, of this architecture (a literal) or a
// later one. There, PTX that starts with /*native*/ goes through as it is, and warp functions and
// fences must be written in it.
__device__ bool __cuport_nvidia(int architecture = 70);
// A kernel that reaches this is refused, with the literal as the cause.
__device__ void __cuport_refuse(const char *cause);
// The same where NVIDIA's GPUs take another branch. The program then builds, and runs on those.
__device__ void __cuport_needs_nvidia(const char *cause);
// A thread that reaches this fails the kernel and the program, with the literal as the cause.
__device__ void __cuport_fail(const char *cause);

// Whether the kernel is passed textures of a shape, and so may call `__cuport_sample`. The shapes
// are linear (0), flat, layered and volume. Only the handle and the coordinates are not literals.
__device__ bool __cuport_takes_texture(int shape);
__device__ void __cuport_sample(void *out, unsigned long long handle, int shape, int kind, int bits,
                                int channels, int index, float x, float y, float z);

__device__ unsigned __cuport_atomic_inc_u32(unsigned *, unsigned);
__device__ unsigned __cuport_atomic_dec_u32(unsigned *, unsigned);
__device__ unsigned __cuport_thread_rank();
__device__ unsigned __cuport_block_count(bool);
__device__ void __cuport_fence();
// Notes that the kernel counts on the host seeing its writes while it runs.
__device__ void __cuport_meets_host();

// Collectives of the lanes that reach them together. A lane that is absent gives the reader's
// value.
__device__ unsigned __cuport_shuffle(unsigned value, unsigned lane);
__device__ unsigned __cuport_ballot(bool);
__device__ void __cuport_sync_warp();
// Whether lanes may try to meet from different branches of this kernel. If so, each thread of the
// block has a word of shared memory that starts as zero.
__device__ bool __cuport_checks_masks();
__device__ unsigned *__cuport_missed_lanes(unsigned rank);
// Whether the kernel is lowered for the checker. That is told each mask, and the lane that is read,
// plus 32 for a shuffle up or down.
__device__ bool __cuport_is_checked();
__device__ unsigned __cuport_state_mask(unsigned mask, unsigned source);

#define __CUPORT_NUMBER(name, T)                     \
    __device__ T __cuport_atomic_add_##name(T *, T); \
    __device__ T __cuport_atomic_swap_##name(T *, T);
#define __CUPORT_INTEGER(name, T)                          \
    __CUPORT_NUMBER(name, T)                               \
    __device__ T __cuport_min_##name(T, T);                \
    __device__ T __cuport_max_##name(T, T);                \
    __device__ T __cuport_mul_hi_##name(T, T);             \
    __device__ T __cuport_abs_##name(T);                   \
    __device__ T __cuport_reverse_bits_##name(T);          \
    __device__ unsigned __cuport_count_ones_##name(T);     \
    __device__ unsigned __cuport_leading_zeros_##name(T);  \
    __device__ unsigned __cuport_trailing_zeros_##name(T); \
    __device__ T __cuport_atomic_min_##name(T *, T);       \
    __device__ T __cuport_atomic_max_##name(T *, T);       \
    __device__ T __cuport_atomic_and_##name(T *, T);       \
    __device__ T __cuport_atomic_or_##name(T *, T);        \
    __device__ T __cuport_atomic_xor_##name(T *, T);       \
    __device__ T __cuport_atomic_cas_##name(T *, T expected, T);
__CUPORT_INTEGER(i32, int)
__CUPORT_INTEGER(u32, unsigned)
__CUPORT_INTEGER(i64, long long)
__CUPORT_INTEGER(u64, unsigned long long)
__CUPORT_NUMBER(f32, float)
__CUPORT_NUMBER(f64, double)
#undef __CUPORT_INTEGER
#undef __CUPORT_NUMBER

__device__ int __cuport_bitcast_i32(float);
__device__ unsigned __cuport_bitcast_u32(float);
__device__ long long __cuport_bitcast_i64(double);
__device__ unsigned long long __cuport_bitcast_u64(double);
__device__ float __cuport_bitcast_f32(unsigned);
__device__ double __cuport_bitcast_f64(unsigned long long);
__device__ float __cuport_half_to_f32(unsigned short);
__device__ unsigned short __cuport_f32_to_half(float);

__device__ float __cuport_fast_exp_f32(float);
__device__ float __cuport_fast_exp2_f32(float);
__device__ float __cuport_fast_exp10_f32(float);
__device__ float __cuport_fast_log_f32(float);
__device__ float __cuport_fast_log2_f32(float);
__device__ float __cuport_fast_log10_f32(float);
__device__ float __cuport_fast_sin_f32(float);
__device__ float __cuport_fast_cos_f32(float);
__device__ float __cuport_fast_tan_f32(float);
__device__ float __cuport_fast_pow_f32(float, float);
__device__ float __cuport_fast_divide_f32(float, float);

// The port knows these by their plain names, which the labels leave free for a program's own use.
__device__ float __cuport_rsqrtf(float) __asm__("rsqrtf");
__device__ double __cuport_rsqrt(double) __asm__("rsqrt");
__device__ float __cuport_sinpif(float) __asm__("sinpif");
__device__ double __cuport_sinpi(double) __asm__("sinpi");
__device__ float __cuport_cospif(float) __asm__("cospif");
__device__ double __cuport_cospi(double) __asm__("cospi");
}
