// All of cuport's Thrust but complex and random numbers. Each of Thrust's headers gives this.
#pragma once
#pragma GCC system_header
#include "sorted.h"
#include "vector.h"

// Programs count on getting these with Thrust.
#include <functional>
#include <iostream>
#include <iterator>
