/* Device code cannot launch kernels, but may name the calls. */
#pragma once
#include "cuda_runtime_api.h"
