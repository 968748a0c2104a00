// Compares each captured launch with a GPU, or with a recording: simulate it alone, run what is safe, and judge.
#pragma once

#include <functional>

#include "gpu/launches/gpu_launcher.hpp"
#include "gpu/launches/simulated_launch.hpp"
#include "sim/program/capture/launch_comparison.hpp"

namespace gridlock::launch_diff {

constexpr unsigned kUsualRunsOfALaunch = 5;

struct GpuSide {
  /// The recording that has this launch, or that it is to be added to. It may throw GpuError or InputError.
  std::function<LaunchRecording&(const sim::CapturedLaunch&)> recording_of{};

  GpuLauncher* launcher = nullptr;  ///< Without one, a launch that is not recorded ends the comparison.
  unsigned runs = kUsualRunsOfALaunch;
};

/// The run that they come from must have been clean. Of `options`, it uses the seed and when to stop.
sim::LaunchComparison compare_launches(const sim::CapturedLaunches& captured, const GpuSide& side,
                                       const Options& options, const AddressLayouts& layouts = {});

}  // namespace gridlock::launch_diff
