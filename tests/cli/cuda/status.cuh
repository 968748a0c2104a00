// Prints what calls return, for comparison with what they returned on a GPU.
#pragma once

#include <cstdio>

static void print_status(const char* call, cudaError_t returned) {
  const bool is_kept = cudaGetLastError() == returned;
  std::printf("%s: %s, %s%s\n", call, cudaGetErrorName(returned), cudaGetErrorString(returned),
              is_kept ? "" : ", not kept");
}

#define STATUS(...) print_status(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) print_status(#__VA_ARGS__, (__VA_ARGS__, cudaPeekAtLastError()))
#define VALUE(...) std::printf("%s: %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))
