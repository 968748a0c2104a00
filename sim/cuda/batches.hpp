// The arguments of the calls that take a batch of copies or ranges.
#pragma once

#include <cuda_runtime_api.h>
#include <span>
#include <vector>

#include "sim/cuda/copies.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {

/// For each of `count` items, its value. Each of the `values` holds from its item in `firsts` to the next one's.
template <class Value>
std::vector<Value> for_each_of(std::size_t count, const Value* values, const std::size_t* firsts,
                               std::size_t value_count) {
  require(values != nullptr && firsts != nullptr && value_count != 0 && firsts[0] == 0);
  std::vector<Value> each;
  for (std::size_t index = 0; index < value_count; ++index) {
    const std::size_t end = index + 1 < value_count ? firsts[index + 1] : count;
    require(firsts[index] < end && end <= count);
    each.resize(end, values[index]);
  }
  return each;
}

#if CUDART_VERSION >= 13000
std::vector<BatchedCopy> batch_of(void* const* targets, const void* const* sources, const std::size_t* sizes,
                                  const std::vector<cudaMemcpyAttributes>& attributes);
std::vector<BatchedCopy> batch_of(std::span<const cudaMemcpy3DBatchOp> copies);
#endif

}  // namespace gridlock::sim::cuda
