// Included in the host pass over every CUDA source.
#pragma once
#pragma clang system_header

// NVIDIA's runtime would accept this object and run none of its kernels. This makes that link fail.
extern "C" const char cuport_needs_its_own_libcudart[];
__attribute__((used)) static const void *const __cuport_runtime = cuport_needs_its_own_libcudart;

#ifdef _OPENMP
#include "openmp/on_libgomp.h"
#endif
