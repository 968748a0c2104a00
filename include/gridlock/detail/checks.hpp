// What returns a Report. The words of `check` are CUDA's own, so it cannot stand beside real CUDA code.
#pragma once

#if defined(__CUDACC__) || defined(CUDART_VERSION) || defined(GRIDLOCK_CHECK_CUDA)
#include "gridlock/cuda.hpp"
#else
#include "gridlock/check.hpp"
#endif
