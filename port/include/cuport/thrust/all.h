// All of cuport's Thrust but complex and random numbers. Each of Thrust's headers gives this.
#pragma once
#pragma GCC system_header
#include "sorted.h"
#include "vector.h"

// Programs count on getting these with Thrust.
#include <atomic>
#include <cassert>
#include <chrono>
#include <ctime>
#include <functional>
#include <iostream>
#include <iterator>
#include <unistd.h>

#ifdef __CUDA__
#include "../../cooperative_groups.h"
#endif
