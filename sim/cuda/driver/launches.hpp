// A launch as the driver describes it, in the runtime's terms.
#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <vector>

namespace gridlock::sim::cuda {

/// A kernel's arguments, which the driver takes either one by one or packed in `extra`.
class KernelArguments {
 public:
  /// Within `forward`.
  cudaError_t read(const void* function, void** separate, void** extra);
  [[nodiscard]] void** pointers() { return unpacked_.empty() ? separate_ : unpacked_.data(); }

 private:
  void** separate_ = nullptr;
  std::vector<void*> unpacked_;
};

cudaLaunchConfig_t runtime_config(const CUlaunchConfig& config);

}  // namespace gridlock::sim::cuda
