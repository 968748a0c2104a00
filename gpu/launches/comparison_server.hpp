// Compares launches for a test's process, in which CUDA's names lead to the simulator and so cannot reach a GPU.
// It lasts as long as that process, since starting the driver takes far longer than an example does.
#pragma once

#include <filesystem>
#include <map>

#include "gpu/launches/compare_launches.hpp"

namespace gridlock::launch_diff {

class ComparisonServer {
 public:
  sim::LaunchComparison answer(const sim::ComparisonRequest& request);

 private:
  using Recordings = std::map<std::filesystem::path, LaunchRecording>;

  LaunchRecording& stored(const std::filesystem::path& file);

  GpuLauncher launcher_;
  AddressLayouts layouts_;
  Recordings stored_;
};

}  // namespace gridlock::launch_diff
