// All of cuport's CUB. Each of CUB's other headers gives the same.
#pragma once
#pragma GCC system_header
#include "../cuport/cub/allocator.h"
#include "../cuport/cub/iterators.h"

#ifdef __CUDA__
#include "../cuda_bf16.h"
#include "../cuda_fp16.h"
#include "../cuport/cub/block_move.h"
#include "../cuport/cub/block_neighbours.h"
#include "../cuport/cub/block_sort.h"
#include "../cuport/cub/device_histogram.h"
#include "../cuport/cub/device_scan.h"
#include "../cuport/cub/device_sort.h"
#endif
