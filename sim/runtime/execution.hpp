// Runs queued work on the engine, by one schedule.
//
// A run is cut into epochs, at each point where all that has run is ordered before all that will. Each epoch has a
// fresh State and Checker, and only memory carries over. So a long program costs no more than its launches do.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>

#include "sim/explore/driver.hpp"
#include "sim/ptx/interpreter.hpp"
#include "sim/runtime/modules.hpp"
#include "sim/runtime/program_legend.hpp"
#include "sim/runtime/virtual_device.hpp"
#include "sim/runtime/work_queue.hpp"

namespace gridlock::sim {

class VirtualDevice::Execution {
 public:
  Execution(Job job, HostServices services);

  enum class Patience : std::uint8_t { waits, asks };

  /// False only if the host merely asks, and kernels wait for it in turn.
  bool run_until_done(std::span<const WorkId> awaited, Patience patience);
  bool query(std::span<const WorkId> awaited);
  void finish_markers();
  Pointer allocate(Allocation allocation);
  ModuleId load(std::string_view text, std::string name);

  void add_warning(Finding warning);
  [[noreturn]] void give_up(std::string reason);
  [[nodiscard]] JobResult result() const;

  const Job job;
  const HostServices services;
  const model::DeviceLimits device;
  ptx::Surroundings surroundings;
  DeviceMemory memory{surroundings.global};
  Modules modules{surroundings.tables, memory, services, device};
  ProgramLegend legend{surroundings.tables, memory};
  WorkQueue queue;
  std::vector<Finding> host_findings;
  bool has_several_host_threads = false;

 private:
  /// A launch that has not finished.
  struct Running {
    WorkId work = 0;
    KernelId kernel{};
    bool knows_capacity = false;
  };

  /// Work of this epoch that no other work is known to follow.
  struct Tip {
    WorkId work = 0;
    ActorId actor = 0;
    Tick end = 0;
  };

  [[nodiscard]] State& state() { return run_->state; }
  [[nodiscard]] bool is_eager() const;

  // execution.cpp: what starts when.
  std::optional<Ending> run_some();
  bool start_work();
  void start_kernel(WorkId id, const work::Kernel& kernel);
  unsigned add_grid(WorkId id, Grid grid, std::string kernel);
  void finish_grid(WorkId id, unsigned index);
  void finish_grids();
  [[nodiscard]] unsigned capacity(KernelId kernel, const Launch& launch, unsigned registers);
  bool has_room(unsigned index);
  bool start_blocks(std::uint64_t most_of_each);
  [[nodiscard]] bool can_start_more();

  // execution_transfers.cpp
  void transfer(WorkId id);
  void perform(const work::Copy& copy);
  void perform(const work::Fill& fill);
  void perform(const work::Free& free);
  std::optional<Bytes> touch(Pointer pointer, std::uint64_t bytes, AccessKind kind);

  // execution_epochs.cpp
  void begin_epoch(AddressSpace global, std::uint64_t steps);
  void begin_epoch_if_all_is_ordered();
  void add_epoch_to(JobResult& result) const;
  [[nodiscard]] bool waits_for_host() const;
  void add_unstarted_work(Finding& hang) const;
  [[noreturn]] void stop(Ending ending);

  ptx::Interpreter interpreter_{surroundings};
  std::unique_ptr<Scheduler> scheduler_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  JobResult so_far_;  ///< Of the epochs before this one.
  bool is_over_ = false;
  bool kept_lanes_together_ = false;
  bool overlaps_work_ = false;
  bool gave_host_undefined_bytes_ = false;

  std::unique_ptr<Run> run_;
  std::unique_ptr<Driver> driver_;
  std::map<unsigned, Running> running_;  ///< By the index of the grid.
  std::vector<Tip> tips_;
  std::uint64_t threads_in_epoch_ = 0;
  std::uint64_t last_turnover_ = 0;  ///< The last step at which a block started or exited.

  // The transfer in progress.
  WorkId transfer_ = 0;
  bool is_checked_ = false;  ///< It is the last of the grids.
  SiteId transfer_site_ = 0;
};

}  // namespace gridlock::sim
