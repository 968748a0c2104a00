#include "sim/cuda/driver/launches.hpp"

#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/driver/modules.hpp"
#include "sim/cuda/launch.hpp"

namespace gridlock::sim::cuda {

cudaError_t KernelArguments::read(const void* function, void** separate, void** extra) {
  separate_ = separate;
  return prepare([&] {
    require_usable_here(function);
    if (extra == nullptr || *extra == nullptr) return;
    require(separate == nullptr);
    unpacked_ = unpack_arguments(function, extra);
  });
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
