// HIP's cooperative groups are a subset of CUDA's.
#pragma once

#include <cooperative_groups.h>

#include "hip_runtime.h"
