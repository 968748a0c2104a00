// HIP names its vector types as CUDA does.
#pragma once

#include <vector_functions.h>
#include <vector_types.h>
