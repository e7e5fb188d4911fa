#pragma once
#pragma GCC system_header
#include "../cuport/cub/all.h"

// Programs count on getting these with CUB's algorithms over the device.
#include <array>
#include <atomic>
#include <chrono>
#include <ctime>
#include <iostream>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <unistd.h>

#ifdef __CUDA__
#include "../cooperative_groups.h"
#include "../cuda_fp8.h"
#include "../cuda_pipeline.h"
#endif
