// cuRAND's generators for kernels, with the integer sequences of NVIDIA's. The host can call them too.
#ifndef CURAND_KERNEL_H_
#define CURAND_KERNEL_H_
#pragma GCC system_header
#include "curand.h"

#include "cuport/random_engines.h"

#include "cuport/random_laws.h"

#endif
