#include "linked.cuh"

__device__ int events = 100;
__device__ void (*noter)(bool) = note_event;
static __device__ int own = 20;

static __device__ __noinline__ int own_value() {
  return own;
}

static __global__ void add_own(int* sum) {
  *sum += own_value();
}

__device__ __noinline__ void note_event(bool is_atomic) {
  if (is_atomic) {
    atomicAdd(&events, 1);
  } else {
    ++events;
  }
}

void add_from_second_unit(int* sum) {
  add_own<<<1, 1>>>(sum);
  add_amount<300><<<1, 1>>>(sum);
}
