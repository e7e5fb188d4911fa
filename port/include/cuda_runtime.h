/* All that nvcc gives a source file without an #include. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "host_defines.h"

#ifdef __CUDA__
/* The device's C library comes before the host's, so that `std` imports both. */
#include "cuport/libc.h"
#include "cuport/libm.h"

/* In the GNU dialects libstdc++ uses __float128, which clang refuses for the device. */
#if defined(__CUDA_ARCH__) && __has_include(<bits/c++config.h>)
#include <bits/c++config.h>
#undef _GLIBCXX_USE_FLOAT128
#endif

/* <random> takes two constant logarithms for each real number. g++ folds them, and clang does not. */
#ifndef __CUDA_ARCH__
#include "cuport/known_logarithms.h"
#define __builtin_logl(x) __cuport::logarithm(x)
#endif

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>
#undef __builtin_logl
#endif

#include "vector_types.h"

#include "cuda_runtime_api.h"
#include "vector_functions.h"

#ifdef __CUDA__
#include "cuport/atomics.h"
#include "cuport/bessel.h"
#include "cuport/casts.h"
#include "cuport/complex_builtins.h"
#include "cuport/error_functions.h"
#include "cuport/integers.h"
#include "cuport/math_extras.h"
#include "cuport/memory.h"
#include "cuport/min_max.h"
#include "cuport/ordered_atomics.h"
#include "cuport/rounding.h"
#include "cuport/simd.h"
#include "cuport/threads.h"
#include "cuport/warp.h"

#include "texture_fetch_functions.h"
#endif

#endif
