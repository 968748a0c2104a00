// All that a simulated device holds during one schedule of a program.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "sim/device/host_actors.hpp"
#include "sim/device/modules.hpp"
#include "sim/device/supervisor.hpp"
#include "sim/device/work_policy.hpp"
#include "sim/device/work_queue.hpp"
#include "sim/ptx/interpreter.hpp"

namespace gridlock::sim {

enum class Lanes : std::uint8_t { together, alone };

struct DeviceContext {
  /// Call `begin_epoch` next, once the supervisor is ready.
  DeviceContext(const Options& its_options, HostServices its_services, WorkPolicy its_policy,
                Supervisor& its_supervisor);

  const Options& options;
  const HostServices services;
  WorkPolicy policy;
  const model::DeviceLimits limits;
  Supervisor& supervisor;

  ptx::GlobalWindows windows;
  DeviceMemory memory{windows};
  Modules modules{memory, services, limits};
  ptx::Surroundings surroundings{modules.tables(), windows};
  WorkQueue queue;
  HostActors host;
  ptx::Interpreter interpreter{surroundings};
  std::unique_ptr<Epoch> epoch;
  std::uint64_t last_turnover = 0;  ///< The last step at which a block started or exited.

  // Of the whole run so far.
  Cover cover;  ///< Of the host's calls, of every kernel that started, and of the epochs before this one.
  std::uint64_t launches = 0;
  std::uint64_t computations = 0;  ///< A library's, which on a GPU are launches too.
  std::uint64_t work = 0;          ///< The part of the run's cost that the engine does not count.
  std::uint64_t largest_cluster = 1;
  bool kept_lanes_together = false;
  bool has_closed_epoch_early = false;  ///< Before every thread of the host that uses the device knew of its work.

  /// Allocations whose contents come from a faulty launch.
  std::set<RegionId> spoiled;

  // A snapshot must not write the host's own memory, which the original process may share with it.
  bool is_snapshot = false;
  bool has_shared_pages = false;  ///< So not even pinned or managed memory is a snapshot's own.
  Key copied_to_host;             ///< Of what the copies of this epoch have given the host.

  [[nodiscard]] bool fails_fast() const { return options.fail_fast || policy.is_literal; }

  [[nodiscard]] State& state() const { return epoch->run.state; }
  Pointer allocate(Allocation allocation) { return memory.allocate(std::move(allocation), state().global); }

  /// Only global memory and the count of steps carry over.
  void begin_epoch(Lanes lanes = Lanes::together);
  void begin_epoch_if_all_is_ordered();
  void begin_next_epoch();

  /// Adds queued work to the epoch, and returns the index of its grid.
  unsigned add_grid(WorkId id, Grid grid, std::string kernel, bool is_checked = true);
  unsigned add_grid(Grid grid, Launched launched);
  void finish_grid(WorkId id, unsigned index);

  /// Those that are ready. They take no time.
  void finish_markers();

  /// Whether every running actor of the host follows this, or will when its wait returns.
  [[nodiscard]] bool is_known_to_host(const Epoch::Tip& tip) const;

 private:
  [[nodiscard]] bool is_known_to(const Epoch::Tip& tip, HostId id, const HostActor& actor) const;
  [[nodiscard]] bool all_ready_work_follows_every_tip() const;
  bool stops_waiting_for_host();
};

/// For an exhaustive search of work that is not kept apart from other work.
[[noreturn]] void refuse_overlap();
[[noreturn]] void refuse_search(std::string_view of_what);

}  // namespace gridlock::sim
