// CUDA 13 gave some functions more parameters. CUDA 12 has those forms under other names, beside the older ones.
#pragma once

#include <cuda_runtime_api.h>

#if CUDART_VERSION >= 13000
#define GRIDLOCK_REVISED(name, suffix) name
#else
#define GRIDLOCK_REVISED(name, suffix) name##suffix
#endif
