// gcc's <omp.h>, since its library runs the OpenMP of host code.
#pragma once

// gcc's form of this attribute names the function that frees, and clang's does not.
#define __malloc__(...) __malloc__
#include __CUPORT_OMP_H
#undef __malloc__
