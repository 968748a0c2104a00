// Each of these launches one kernel.
#pragma once

#include <cuda_runtime.h>

void add_one(int* values, unsigned threads, cudaStream_t stream = nullptr);
void rotate_without_barrier(int* values, unsigned threads);
void wait_for_flag(int* flag);
void trap();

/// Two blocks each store their number in `*last`, atomically.
void store_block_numbers(int* last);

/// Each thread takes a ticket from `*next`.
void take_tickets(int* next, unsigned threads);

/// A `__device__` and a `__managed__` variable both start at 5.
void add_one_to_variables();
int device_variable();
int managed_variable();
