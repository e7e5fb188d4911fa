/* All of the runtime's types. */
#pragma once
#include "driver_types.h"
#include "vector_types.h"
