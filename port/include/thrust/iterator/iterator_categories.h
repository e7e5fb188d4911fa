#pragma once
#include "../../cuport/thrust/all.h"
