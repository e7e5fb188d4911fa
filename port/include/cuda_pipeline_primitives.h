// Copies from global to shared memory. They are done at once, so there is nothing to wait for.
#pragma once
#pragma GCC system_header
#ifdef __CUDA__
#include "cuda_runtime.h"

// The size is 4, 8 or 16, and both places are aligned to it. The last `zeros` bytes are not read.
__CUPORT_WRAPPER void __pipeline_memcpy_async(void *to, const void *from, size_t bytes,
                                              size_t zeros = 0) {
    if (zeros != 0) {
        for (size_t i = 0; i < bytes; i++) ((char *)to)[i] = i + zeros < bytes ? ((char *)from)[i] : 0;
    } else if (bytes == 16) {
        *(uint4 *)to = *(const uint4 *)from;
    } else if (bytes == 8) {
        *(uint2 *)to = *(const uint2 *)from;
    } else {
        *(unsigned *)to = *(const unsigned *)from;
    }
}
__CUPORT_WRAPPER void __pipeline_commit() {}
__CUPORT_WRAPPER void __pipeline_wait_prior(size_t) {}

#endif
