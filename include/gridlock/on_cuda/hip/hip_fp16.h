// HIP names its half types and their functions as CUDA does.
#pragma once

#include <cuda_fp16.h>
