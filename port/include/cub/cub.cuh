// All of cuport's CUB. Each of CUB's other headers gives the same.
#pragma once
#pragma GCC system_header
#include "../cuport/cub/types.h"

#ifdef __CUDA__
#include "../cuda_bf16.h"
#include "../cuda_fp16.h"
#include "../cuport/cub/block_move.h"
#include "../cuport/cub/block_neighbours.h"
#include "../cuport/cub/block_sort.h"
#endif
