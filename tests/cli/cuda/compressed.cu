// Compiled with compression.
#include "checks.cuh"

static __global__ void nothing() {}

CHECK(compressed) {
  nothing<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
}
