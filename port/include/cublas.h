/* cuBLAS's first interface, which has one hidden handle and takes scalars by value. */
#ifndef CUBLAS_H_
#define CUBLAS_H_
#pragma GCC system_header
#ifdef CUBLAS_V2_H_
#error "cublas.h and cublas_v2.h give different functions the same names; include only one"
#endif
#include "cublas_api.h"
#include "cuda_runtime.h"

#define cublasStatus cublasStatus_t

/* All of a program's files share these. */
__attribute__((weak)) cublasHandle_t __cuport_blas_handle;
__attribute__((weak)) cublasStatus_t __cuport_blas_error;

static __inline__ cublasOperation_t __cuport_operation(char letter) {
    int small = letter | ' ';
    return small == 'n' ? CUBLAS_OP_N : small == 't' ? CUBLAS_OP_T : small == 'c' ? CUBLAS_OP_C : CUBLAS_OP_CONJG;
}

/* == cuBLAS: `cublas.h` == */
static __inline__ cublasStatus_t cublasInit(void) {
    return __cuport_blas_handle ? CUBLAS_STATUS_SUCCESS : cublasCreate_v2(&__cuport_blas_handle);
}
static __inline__ cublasStatus_t cublasShutdown(void) {
    cublasHandle_t handle = __cuport_blas_handle;
    __cuport_blas_handle = 0;
    return cublasDestroy_v2(handle);
}
static __inline__ cublasStatus_t cublasGetError(void) {
    cublasStatus_t error = __cuport_blas_error;
    __cuport_blas_error = CUBLAS_STATUS_SUCCESS;
    return error;
}
static __inline__ cublasStatus_t cublasAlloc(int n, int size, void **out) {
    if (n <= 0 || size <= 0) return CUBLAS_STATUS_INVALID_VALUE;
    return cudaMalloc(out, (size_t)n * size) ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}
static __inline__ cublasStatus_t cublasFree(void *memory) {
    return cudaFree(memory) ? CUBLAS_STATUS_INTERNAL_ERROR : CUBLAS_STATUS_SUCCESS;
}
static __inline__ cublasStatus_t cublasSetKernelStream(cudaStream_t stream) {
    cublasInit();
    return cublasSetStream_v2(__cuport_blas_handle, stream);
}

/* Many programs never call cublasInit, and need not. */
#define __CUPORT_CALL(name, ...) \
    (cublasInit(), __cuport_blas_error = cublas##name##_v2(__cuport_blas_handle, __VA_ARGS__))
#define __CUPORT_DOES(name, parameters, ...) \
    static __inline__ void cublas##name parameters { __CUPORT_CALL(name, __VA_ARGS__); }
#define __CUPORT_GIVES(T, name, parameters, ...)   \
    static __inline__ T cublas##name parameters {  \
        T result = {0};                            \
        __CUPORT_CALL(name, __VA_ARGS__, &result); \
        return result;                             \
    }

#define __CUPORT_DOT(name, T) \
    __CUPORT_GIVES(T, name, (int n, const T *p, int incp, const T *q, int incq), n, p, incp, q, incq)
#define __CUPORT_GER(name, T)                                                                          \
    __CUPORT_DOES(name, (int m, int n, T alpha, const T *p, int incp, const T *q, int incq, T *a,      \
                         int lda),                                                                     \
                  m, n, &alpha, p, incp, q, incq, a, lda)
#define __CUPORT_ROUTINES(X, x, Xx, T, R)                                                              \
    __CUPORT_GIVES(int, I##x##amax, (int n, const T *p, int incp), n, p, incp)                         \
    __CUPORT_GIVES(int, I##x##amin, (int n, const T *p, int incp), n, p, incp)                         \
    __CUPORT_GIVES(R, Xx##asum, (int n, const T *p, int incp), n, p, incp)                             \
    __CUPORT_GIVES(R, Xx##nrm2, (int n, const T *p, int incp), n, p, incp)                             \
    __CUPORT_DOES(X##axpy, (int n, T alpha, const T *p, int incp, T *q, int incq), n, &alpha, p, incp, \
                  q, incq)                                                                             \
    __CUPORT_DOES(X##copy, (int n, const T *p, int incp, T *q, int incq), n, p, incp, q, incq)         \
    __CUPORT_DOES(X##swap, (int n, T *p, int incp, T *q, int incq), n, p, incp, q, incq)               \
    __CUPORT_DOES(X##scal, (int n, T alpha, T *p, int incp), n, &alpha, p, incp)                       \
    __CUPORT_DOES(X##rot, (int n, T *p, int incp, T *q, int incq, R cosine, T sine), n, p, incp, q,    \
                  incq, &cosine, &sine)                                                                \
    __CUPORT_DOES(X##gemv, (char trans, int m, int n, T alpha, const T *a, int lda, const T *p,        \
                            int incp, T beta, T *q, int incq),                                         \
                  __cuport_operation(trans), m, n, &alpha, a, lda, p, incp, &beta, q, incq)            \
    __CUPORT_DOES(X##gemm, (char transa, char transb, int m, int n, int k, T alpha, const T *a,        \
                            int lda, const T *b, int ldb, T beta, T *out, int ldc),                    \
                  __cuport_operation(transa), __cuport_operation(transb), m, n, k, &alpha, a, lda, b,  \
                  ldb, &beta, out, ldc)

__CUPORT_ROUTINES(S, s, S, float, float)
__CUPORT_ROUTINES(D, d, D, double, double)
__CUPORT_ROUTINES(C, c, Sc, cuComplex, float)
__CUPORT_ROUTINES(Z, z, Dz, cuDoubleComplex, double)
__CUPORT_DOT(Sdot, float)
__CUPORT_DOT(Ddot, double)
__CUPORT_DOT(Cdotu, cuComplex)
__CUPORT_DOT(Cdotc, cuComplex)
__CUPORT_DOT(Zdotu, cuDoubleComplex)
__CUPORT_DOT(Zdotc, cuDoubleComplex)
__CUPORT_GER(Sger, float)
__CUPORT_GER(Dger, double)

#undef __CUPORT_CALL
#undef __CUPORT_DOES
#undef __CUPORT_GIVES
#undef __CUPORT_DOT
#undef __CUPORT_GER
#undef __CUPORT_ROUTINES

#endif
