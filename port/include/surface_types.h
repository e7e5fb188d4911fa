/* Its types are declared with the rest. */
#pragma once
#include "builtin_types.h"
