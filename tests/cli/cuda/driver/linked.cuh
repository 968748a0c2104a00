// What two linked units have in common.
#pragma once

extern __device__ int events;
extern __device__ void (*noter)(bool);
__device__ void note_event(bool is_atomic);

template <int Amount>
__global__ void add_amount(int* sum) {
  *sum += Amount;
}

void add_from_second_unit(int* sum);
