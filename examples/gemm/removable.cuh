// With -DREMOVABLE, the program's argument names one wait or fence to leave out. That build is only for gridlock.
#pragma once

#ifdef REMOVABLE

// A loop that counts its tries cannot be proved to hang.
constexpr bool kBoundsWaits = false;

__constant__ unsigned left_out;

__host__ __device__ constexpr unsigned number_of(const char* name) {
  unsigned number = 0;
  for (; *name != 0; ++name)
    number = number * 31 + *name;
  return number;
}

template <unsigned Number>
__device__ bool keeps_number() {
  return left_out != Number;
}

#define keeps(name) keeps_number<number_of(name)>()

inline void leave_out(const char* name) {
  const unsigned number = number_of(name);
  cudaMemcpyToSymbol(left_out, &number, sizeof number);
}

#else

constexpr bool kBoundsWaits = true;

#define keeps(name) true

inline void leave_out(const char* /*name*/) {}

#endif
