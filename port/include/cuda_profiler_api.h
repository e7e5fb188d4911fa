/* Signals to a profiler. None listens, so they do nothing. */
#pragma once
#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* == Profiler == */
__CUPORT_API cudaError_t cudaProfilerStart(void);
__CUPORT_API cudaError_t cudaProfilerStop(void);

#ifdef __cplusplus
}
#endif
