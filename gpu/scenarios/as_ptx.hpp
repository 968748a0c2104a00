// The third way to run a scenario: nvcc's build of its kernel, as PTX on the simulator.
#pragma once

#include <optional>

#include "gpu/scenarios/scenario.hpp"
#include "sim/program/search.hpp"

namespace gridlock::scenarios {

/// Whether there was an nvcc when this program was built.
bool has_ptx();

/// Searches, or else repeats the schedule at `place`. Throws InputError, as it does if there is no PTX.
sim::ProgramReport check_as_ptx(const Program& program, const Options& options,
                                const std::optional<sim::SchedulePlace>& place = std::nullopt);

}  // namespace gridlock::scenarios
