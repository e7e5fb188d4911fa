/* cuBLAS's types and functions. Programs include cublas_v2.h, which adds the usual short names. */
#ifndef CUBLAS_API_H_
#define CUBLAS_API_H_
#pragma GCC system_header
#include <stdint.h>

#include "cuComplex.h"
#include "driver_types.h"
#include "library_types.h"
#if defined(__cplusplus) && __cplusplus >= 201103L
#include "cuda_bf16.h"
#include "cuda_fp16.h"
#endif

#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 120000
#define CUBLASWINAPI

typedef struct cublasContext *cublasHandle_t;
typedef cudaDataType cublasDataType_t;

typedef enum {
    CUBLAS_STATUS_SUCCESS = 0, CUBLAS_STATUS_NOT_INITIALIZED = 1, CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7, CUBLAS_STATUS_ARCH_MISMATCH = 8, CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13, CUBLAS_STATUS_INTERNAL_ERROR = 14,
    CUBLAS_STATUS_NOT_SUPPORTED = 15, CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;
typedef enum {
    CUBLAS_OP_N = 0, CUBLAS_OP_T = 1, CUBLAS_OP_C = 2, CUBLAS_OP_HERMITAN = 2, CUBLAS_OP_CONJG = 3
} cublasOperation_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;
typedef enum {
    CUBLAS_DEFAULT_MATH = 0, CUBLAS_TENSOR_OP_MATH = 1, CUBLAS_PEDANTIC_MATH = 2,
    CUBLAS_TF32_TENSOR_OP_MATH = 3, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;
typedef enum {
    CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC = 65, CUBLAS_COMPUTE_32F = 68,
    CUBLAS_COMPUTE_32F_PEDANTIC = 69, CUBLAS_COMPUTE_64F = 70, CUBLAS_COMPUTE_64F_PEDANTIC = 71,
    CUBLAS_COMPUTE_32I = 72, CUBLAS_COMPUTE_32I_PEDANTIC = 73, CUBLAS_COMPUTE_32F_FAST_16F = 74,
    CUBLAS_COMPUTE_32F_FAST_16BF = 75, CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

#define __CUPORT_FOUR(a, b, c, d, suffix)                                                         \
    CUBLAS_GEMM_ALGO##a##suffix, CUBLAS_GEMM_ALGO##b##suffix, CUBLAS_GEMM_ALGO##c##suffix,        \
        CUBLAS_GEMM_ALGO##d##suffix
#define __CUPORT_SIXTEEN(suffix)                                                                  \
    __CUPORT_FOUR(0, 1, 2, 3, suffix), __CUPORT_FOUR(4, 5, 6, 7, suffix),                         \
        __CUPORT_FOUR(8, 9, 10, 11, suffix), __CUPORT_FOUR(12, 13, 14, 15, suffix)
typedef enum {
    CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1,
    __CUPORT_SIXTEEN(), __CUPORT_FOUR(16, 17, 18, 19, ), __CUPORT_FOUR(20, 21, 22, 23, ),
    CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99, __CUPORT_SIXTEEN(_TENSOR_OP)
} cublasGemmAlgo_t;
#undef __CUPORT_FOUR
#undef __CUPORT_SIXTEEN

#ifdef __cplusplus
extern "C" {
#endif

/* Declares a function whose first parameter is a handle. */
#define __CUPORT_BLAS(name, ...) cublasStatus_t cublas##name(cublasHandle_t, __VA_ARGS__);

/* == cuBLAS: handles and copies == */
cublasStatus_t cublasCreate_v2(cublasHandle_t *);
cublasStatus_t cublasDestroy_v2(cublasHandle_t);
cublasStatus_t cublasGetProperty(libraryPropertyType, int *);
const char *cublasGetStatusName(cublasStatus_t);
const char *cublasGetStatusString(cublasStatus_t);
__CUPORT_BLAS(GetVersion_v2, int *)
__CUPORT_BLAS(SetStream_v2, cudaStream_t)
__CUPORT_BLAS(GetStream_v2, cudaStream_t *)
__CUPORT_BLAS(SetPointerMode_v2, cublasPointerMode_t)
__CUPORT_BLAS(GetPointerMode_v2, cublasPointerMode_t *)
__CUPORT_BLAS(SetMathMode, cublasMath_t)
__CUPORT_BLAS(GetMathMode, cublasMath_t *)
__CUPORT_BLAS(SetAtomicsMode, cublasAtomicsMode_t)
__CUPORT_BLAS(GetAtomicsMode, cublasAtomicsMode_t *)
__CUPORT_BLAS(SetWorkspace_v2, void *, size_t)
#define __CUPORT_COPY(name, ...)                                                                  \
    cublasStatus_t cublas##name(__VA_ARGS__, const void *, int, void *, int);                     \
    cublasStatus_t cublas##name##Async(__VA_ARGS__, const void *, int, void *, int, cudaStream_t);
__CUPORT_COPY(SetVector, int, int)
__CUPORT_COPY(GetVector, int, int)
__CUPORT_COPY(SetMatrix, int, int, int)
__CUPORT_COPY(GetMatrix, int, int, int)
#undef __CUPORT_COPY

/* == cuBLAS: level 1 == */
/* For a type's letter in both cases, the letters before `nrm2`, the type, and its real part. */
#define __CUPORT_VECTORS(X, x, Xx, T, R)                                                          \
    __CUPORT_BLAS(I##x##amax_v2, int, const T *, int, int *)                                      \
    __CUPORT_BLAS(I##x##amin_v2, int, const T *, int, int *)                                      \
    __CUPORT_BLAS(Xx##asum_v2, int, const T *, int, R *)                                          \
    __CUPORT_BLAS(Xx##nrm2_v2, int, const T *, int, R *)                                          \
    __CUPORT_BLAS(X##axpy_v2, int, const T *, const T *, int, T *, int)                           \
    __CUPORT_BLAS(X##copy_v2, int, const T *, int, T *, int)                                      \
    __CUPORT_BLAS(X##swap_v2, int, T *, int, T *, int)                                            \
    __CUPORT_BLAS(X##scal_v2, int, const T *, T *, int)                                           \
    __CUPORT_BLAS(X##rot_v2, int, T *, int, T *, int, const R *, const T *)
#define __CUPORT_REAL(X, x, T)                                                                    \
    __CUPORT_VECTORS(X, x, X, T, T)                                                               \
    __CUPORT_BLAS(X##dot_v2, int, const T *, int, const T *, int, T *)                            \
    __CUPORT_BLAS(X##rotg_v2, T *, T *, T *, T *)                                                 \
    __CUPORT_BLAS(X##rotm_v2, int, T *, int, T *, int, const T *)                                 \
    __CUPORT_BLAS(X##rotmg_v2, T *, T *, T *, const T *, T *)
#define __CUPORT_COMPLEX(X, x, Xx, r, T, R)                                                       \
    __CUPORT_VECTORS(X, x, Xx, T, R)                                                              \
    __CUPORT_BLAS(X##dotu_v2, int, const T *, int, const T *, int, T *)                           \
    __CUPORT_BLAS(X##dotc_v2, int, const T *, int, const T *, int, T *)                           \
    __CUPORT_BLAS(X##r##scal_v2, int, const R *, T *, int)                                        \
    __CUPORT_BLAS(X##r##rot_v2, int, T *, int, T *, int, const R *, const R *)
__CUPORT_REAL(S, s, float)
__CUPORT_REAL(D, d, double)
__CUPORT_COMPLEX(C, c, Sc, s, cuComplex, float)
__CUPORT_COMPLEX(Z, z, Dz, d, cuDoubleComplex, double)
#undef __CUPORT_VECTORS
#undef __CUPORT_REAL
#undef __CUPORT_COMPLEX

/* == cuBLAS: levels 2 and 3 == */
#define __CUPORT_SHAPE cublasOperation_t, cublasOperation_t, int, int, int
#define __CUPORT_PRODUCTS(name, plain, T, ...)                                                    \
    __CUPORT_BLAS(name##plain, __VA_ARGS__, const T *, const T *, int, const T *, int, const T *, \
                  T *, int)                                                                       \
    __CUPORT_BLAS(name##Batched, __VA_ARGS__, const T *, const T *const *, int, const T *const *, \
                  int, const T *, T *const *, int, int)                                           \
    __CUPORT_BLAS(name##StridedBatched, __VA_ARGS__, const T *, const T *, int, long long,        \
                  const T *, int, long long, const T *, T *, int, long long, int)
#define __CUPORT_GER(name, T) \
    __CUPORT_BLAS(name##_v2, int, int, const T *, const T *, int, const T *, int, T *, int)
#define __CUPORT_MATRICES(X, T)                                                                   \
    __CUPORT_PRODUCTS(X##gemv, _v2, T, cublasOperation_t, int, int)                               \
    __CUPORT_PRODUCTS(X##gemm, _v2, T, __CUPORT_SHAPE)                                            \
    __CUPORT_BLAS(X##geam, cublasOperation_t, cublasOperation_t, int, int, const T *, const T *,  \
                  int, const T *, const T *, int, T *, int)
__CUPORT_MATRICES(S, float)
__CUPORT_MATRICES(D, double)
__CUPORT_MATRICES(C, cuComplex)
__CUPORT_MATRICES(Z, cuDoubleComplex)
__CUPORT_GER(Sger, float)
__CUPORT_GER(Dger, double)
__CUPORT_GER(Cgeru, cuComplex)
__CUPORT_GER(Cgerc, cuComplex)
__CUPORT_GER(Zgeru, cuDoubleComplex)
__CUPORT_GER(Zgerc, cuDoubleComplex)
#if defined(__cplusplus) && __cplusplus >= 201103L
__CUPORT_PRODUCTS(Hgemm, , __half, __CUPORT_SHAPE)
#endif
#undef __CUPORT_PRODUCTS
#undef __CUPORT_GER
#undef __CUPORT_MATRICES

/* == cuBLAS: types as arguments == */
#define __CUPORT_IN const void *, cudaDataType
#define __CUPORT_OUT void *, cudaDataType
__CUPORT_BLAS(DotEx, int, __CUPORT_IN, int, __CUPORT_IN, int, __CUPORT_OUT, cudaDataType)
__CUPORT_BLAS(DotcEx, int, __CUPORT_IN, int, __CUPORT_IN, int, __CUPORT_OUT, cudaDataType)
__CUPORT_BLAS(AxpyEx, int, __CUPORT_IN, __CUPORT_IN, int, __CUPORT_OUT, int, cudaDataType)
__CUPORT_BLAS(Nrm2Ex, int, __CUPORT_IN, int, __CUPORT_OUT, cudaDataType)
__CUPORT_BLAS(ScalEx, int, __CUPORT_IN, __CUPORT_OUT, int, cudaDataType)
__CUPORT_BLAS(SgemmEx, __CUPORT_SHAPE, const float *, __CUPORT_IN, int, __CUPORT_IN, int, const float *,
              __CUPORT_OUT, int)

/* Declares the three for a type of the argument that says how to compute. */
#define __CUPORT_GEMMS(M, Compute)                                                                \
    M(GemmEx, __CUPORT_SHAPE, const void *, __CUPORT_IN, int, __CUPORT_IN, int, const void *,     \
      __CUPORT_OUT, int, Compute, cublasGemmAlgo_t)                                               \
    M(GemmBatchedEx, __CUPORT_SHAPE, const void *, const void *const *, cudaDataType, int,        \
      const void *const *, cudaDataType, int, const void *, void *const *, cudaDataType, int,     \
      int, Compute, cublasGemmAlgo_t)                                                             \
    M(GemmStridedBatchedEx, __CUPORT_SHAPE, const void *, __CUPORT_IN, int, long long,            \
      __CUPORT_IN, int, long long, const void *, __CUPORT_OUT, int, long long, int, Compute,      \
      cublasGemmAlgo_t)
__CUPORT_GEMMS(__CUPORT_BLAS, cublasComputeType_t)

#ifdef __cplusplus
}

/* Before cuBLAS 11 that was a data type. The same functions take those numbers too. */
#define __CUPORT_OLDER(name, ...) \
    extern "C++" cublasStatus_t cublas##name(cublasHandle_t, __VA_ARGS__) __asm__("cublas" #name);
__CUPORT_GEMMS(__CUPORT_OLDER, cudaDataType)
#undef __CUPORT_OLDER
#endif

#undef __CUPORT_GEMMS
#undef __CUPORT_IN
#undef __CUPORT_OUT
#undef __CUPORT_SHAPE
#undef __CUPORT_BLAS

#endif
