#include "sim/cuda/batches.hpp"

#if CUDART_VERSION >= 13000

namespace gridlock::sim::cuda {
namespace {

bool reads_during_call(cudaMemcpySrcAccessOrder order) {
  require(order >= cudaMemcpySrcAccessOrderStream && order <= cudaMemcpySrcAccessOrderAny);
  return order == cudaMemcpySrcAccessOrderDuringApiCall;
}

Place place_of_operand(const cudaMemcpy3DOperand& operand, cudaExtent extent) {
  // No call here makes an array.
  require(operand.type == cudaMemcpyOperandTypePointer);
  const auto& memory = operand.op.ptr;
  const std::uint64_t pitch = memory.rowLength != 0 ? memory.rowLength : extent.width;
  const std::uint64_t rows = memory.layerHeight != 0 ? memory.layerHeight : extent.height;
  require(pitch >= extent.width && rows >= extent.height);
  return {.start = memory.ptr, .pitch = pitch, .slice_pitch = pitch * rows};
}

}  // namespace

std::vector<BatchedCopy> batch_of(void* const* targets, const void* const* sources, const std::size_t* sizes,
                                  const std::vector<cudaMemcpyAttributes>& attributes) {
  require(targets != nullptr && sources != nullptr && sizes != nullptr);
  std::vector<BatchedCopy> batch;
  batch.reserve(attributes.size());
  for (std::size_t index = 0; index < attributes.size(); ++index) {
    batch.push_back({.target = {.start = targets[index], .pitch = sizes[index]},
                     .source = {.start = sources[index], .pitch = sizes[index]},
                     .extent = {sizes[index], 1, 1},
                     .reads_during_call = reads_during_call(attributes[index].srcAccessOrder)});
  }
  return batch;
}

std::vector<BatchedCopy> batch_of(std::span<const cudaMemcpy3DBatchOp> copies) {
  std::vector<BatchedCopy> batch;
  for (const cudaMemcpy3DBatchOp& copy : copies) {
    batch.push_back({.target = place_of_operand(copy.dst, copy.extent),
                     .source = place_of_operand(copy.src, copy.extent),
                     .extent = copy.extent,
                     .reads_during_call = reads_during_call(copy.srcAccessOrder)});
  }
  return batch;
}

}  // namespace gridlock::sim::cuda

#endif
