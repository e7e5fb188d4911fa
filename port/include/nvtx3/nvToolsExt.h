/* The newer place of this header. */
#pragma once
#include "../nvToolsExt.h"
