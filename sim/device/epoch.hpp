// A program's run is cut into epochs, at each point where all that has run is ordered before all that will. Each has a
// fresh State and Checker, and only memory carries over. So a long program costs no more than its launches do.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sim/device/work.hpp"
#include "sim/schedule/driver.hpp"

namespace gridlock::sim {

/// What one of the state's grids stands for.
struct Launched {
  std::string kernel{};  ///< Empty for a copy, a fill, a free or an actor of the host.
  HostCall call{};
  bool is_checked = true;
};

struct Epoch {
  /// A launch that has not finished.
  struct Running {
    WorkId work = 0;
    work::Kernel kernel{};  ///< Without its arguments.
    bool knows_capacity = false;
  };

  /// Work that no other work is known to follow.
  struct Tip {
    WorkId work = 0;  ///< 0 for the accesses of an actor of the host.
    ActorId actor = 0;
    Tick end = 0;

    [[nodiscard]] bool is_known_to(const Clock& clock) const { return clock.seen.knows(actor, end); }
  };

  Epoch(State state, Checker checker) : run{.state = std::move(state), .checker = std::move(checker)} {}

  Run run;
  std::unique_ptr<Driver> driver;
  std::vector<Launched> launched;  ///< By the index of the grid, like the next.
  std::map<unsigned, Running> running;
  std::map<WorkId, unsigned> grid_of_kernel;
  std::vector<Tip> tips;
  std::uint64_t threads = 0;
  std::uint64_t steps_beside_host = 0;  ///< Of kernels that may have been waiting for the host. They are free.
  Cover cover;                          ///< Of the kernels that have started.
  bool has_checked_work = false;
  bool is_recorded = false;  ///< The supervisor has taken what came of it.
};

}  // namespace gridlock::sim
