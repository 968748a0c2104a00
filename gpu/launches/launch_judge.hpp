// Judges what a GPU left in a launch's buffers against what the simulator leaves there.
#pragma once

#include <string>

#include "gpu/launches/launch_recording.hpp"
#include "gpu/launches/simulated_launch.hpp"

namespace gridlock::launch_diff {

struct LaunchJudgement {
  /// From the best to the worst.
  enum class Kind : std::uint8_t { equal, nearly_equal, undecided, different };

  Kind kind = Kind::equal;
  std::string detail{};  ///< For the last two.
};

/// It may run more schedules. Throws InputError if the results are not of such a launch.
LaunchJudgement judge_launch(const sim::CapturedLaunch& portable, SimulatedLaunch& simulated, const GpuRuns& on_gpu);

}  // namespace gridlock::launch_diff
