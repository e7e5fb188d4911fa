#pragma once
#include "../cuport/cub/all.h"
