// What comes with NVIDIA's cooperative groups and libcu++, so that programs use it without an #include.
#pragma once
#pragma GCC system_header
#include <cassert>
#include <cfloat>
#include <chrono>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>

#include "../cuda_bf16.h"
#include "../cuda_fp16.h"
