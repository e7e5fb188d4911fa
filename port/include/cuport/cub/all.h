// All of cuport's CUB. Each of CUB's headers gives this.
#pragma once
#pragma GCC system_header
#include <cassert>
#include <iterator>

#include "allocator.h"
#include "iterators.h"

#ifdef __CUDA__
#include "../../cuda_bf16.h"
#include "../../cuda_fp16.h"
#include "block_move.h"
#include "block_neighbours.h"
#include "block_sort.h"
#include "device_histogram.h"
#include "device_scan.h"
#include "device_sort.h"
#endif
