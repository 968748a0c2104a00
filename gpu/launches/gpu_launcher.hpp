// Runs portable launches on the first GPU. Only for a child process, whose exit frees all that is held here.
#pragma once

#include <map>
#include <string>

#include "gpu/hardware/loaded_module.hpp"
#include "gpu/launches/launch_recording.hpp"
#include "gpu/launches/portable_launch.hpp"

namespace gridlock::launch_diff {

class GpuLauncher {
 public:
  /// Each run starts from the launch's own buffers. Throws GpuError. After that, or after a run with an error, this
  /// process can use the GPU no more.
  GpuRuns run(const sim::CapturedLaunch& portable, const std::string& ptx, unsigned runs);

 private:
  Placement place(const sim::CapturedLaunch& launch, const gpu::LoadedModule& module);

  std::map<std::string, gpu::LoadedModule> modules_;  ///< By their PTX.
  gpu::cu::DevicePointer arena_ = 0;
  std::uint64_t arena_bytes_ = 0;
};

}  // namespace gridlock::launch_diff
