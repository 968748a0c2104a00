// The part of a program's `diff` that compares its buffers after each launch.
#pragma once

#include "gpu/compare/program_recording.hpp"
#include "sim/program/capture/captured_launch.hpp"
#include "sim/program/capture/launch_comparison.hpp"

namespace gridlock::gpu {

/// Unless `options` name a recording, this runs the launches on the GPU, and adds their results to `recording`.
/// Throws InputError or GpuError.
sim::LaunchComparison compare_launches_of_program(const sim::CapturedLaunches& captured, const DiffOptions& options,
                                                  ProgramRecording& recording);

/// `report` has the verdict on the program's output.
void add_launches_to_report(const sim::LaunchComparison& launches, DiffReport& report);

}  // namespace gridlock::gpu
