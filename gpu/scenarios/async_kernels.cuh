// Three families share one card image, since each image costs a run of nvcc.
#pragma once

#include "cluster_kernels.cuh"
#include "copies_kernels.cuh"
#include "dependent_kernels.cuh"
