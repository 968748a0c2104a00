#include "sim/cuda/driver/launches.hpp"

#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/driver/modules.hpp"
#include "sim/cuda/memory.hpp"

namespace gridlock::sim::cuda {

cudaError_t KernelArguments::read(const void* function, void** separate, void** extra) {
  separate_ = separate;
  return prepare([&] {
    require_usable_here(function);
    if (extra == nullptr || *extra == nullptr) return;
    require(separate == nullptr);
    unpack(function, extra);
  });
}

void KernelArguments::unpack(const void* function, void** extra) {
  char* buffer = nullptr;
  std::size_t bytes = 0;
  for (; pointer_of(*extra) != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
    if (pointer_of(*extra) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
      buffer = static_cast<char*>(extra[1]);
    } else {
      require(pointer_of(*extra) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
      bytes = at(static_cast<std::size_t*>(extra[1]));
    }
  }
  const KernelFacts& facts = kernel_at(function).facts;
  for (std::size_t index = 0; index < facts.parameter_bytes.size(); ++index) {
    require(buffer != nullptr && facts.parameter_offsets[index] + facts.parameter_bytes[index] <= bytes);
    unpacked_.push_back(buffer + facts.parameter_offsets[index]);
  }
}

cudaLaunchConfig_t runtime_config(const CUlaunchConfig& config) {
  return {.gridDim = {config.gridDimX, config.gridDimY, config.gridDimZ},
          .blockDim = {config.blockDimX, config.blockDimY, config.blockDimZ},
          .dynamicSmemBytes = config.sharedMemBytes,
          .stream = config.hStream,
          .attrs = counterpart_at<cudaLaunchAttribute>(config.attrs),
          .numAttrs = config.numAttrs};
}

}  // namespace gridlock::sim::cuda
