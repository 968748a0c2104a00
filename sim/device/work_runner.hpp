// Runs queued work while the host waits, in the order that the WorkPolicy gives.
#pragma once

#include <deque>
#include <optional>
#include <span>

#include "sim/device/launches.hpp"

namespace gridlock::sim {

class WorkRunner {
 public:
  enum class Host : std::uint8_t {
    waits,
    waits_beside_others,  ///< Another of its threads may yet do what a kernel waits for.
    only_asks,
    goes_on,  ///< It learns nothing of what runs.
    polls,    ///< Likewise, but it waits for a kernel's store.
  };

  /// One that is due. It counts as running until it is finished.
  struct HostFunction {
    WorkId work = 0;
    HostId actor = kNoHost;
  };

  WorkRunner(DeviceContext& device, BlockAdmission& blocks, Launches& launches)
      : device_(device), blocks_(blocks), launches_(launches) {}

  /// False if it is the host's turn first: a host function is due or running, or kernels may be waiting for the host.
  bool run_until_done(std::span<const WorkId> awaited, Host host);

  /// Goes on with that call, in a copy of the process that was made during it.
  bool go_on();

  /// Whether the host waits for all the work that there is, so that nothing it does next can overlap that work.
  [[nodiscard]] bool host_waits_for_all() const { return host_waits_for_all_; }

  /// One step of the current epoch. Says why the run must end instead, if it must.
  std::optional<Ending> step() { return device_.epoch->driver->step(max_steps(), is_late_); }
  [[nodiscard]] std::uint64_t max_steps() const;
  [[nodiscard]] bool is_late() const { return is_late_(); }

  [[nodiscard]] bool has_due_host_function() const { return !due_functions_.empty(); }
  std::optional<HostFunction> take_host_function();
  void finish(const HostFunction& function);

 private:
  [[nodiscard]] bool spins_on_host_memory() const;
  [[nodiscard]] bool host_may_end(Ending ending) const;
  bool pauses_for_host();
  void tell_host();
  [[nodiscard]] bool may_start(WorkId id, bool overlaps_work) const;
  void announce_epoch();
  std::optional<Ending> run_some();
  std::optional<Ending> step_until_turnover(std::span<const unsigned> predecessors);
  bool start_work(bool overlaps_work);

  DeviceContext& device_;
  BlockAdmission& blocks_;
  Launches& launches_;
  StopCondition is_late_ = [deadline = Deadline(device_.options)] { return deadline.has_passed(); };

  std::deque<HostFunction> due_functions_;
  unsigned unfinished_functions_ = 0;

  // Of the current wait.
  std::span<const WorkId> awaited_;
  std::size_t done_ = 0;
  Host host_ = Host::waits;
  bool host_waits_for_all_ = false;
  bool began_with_running_work_ = false;
  bool is_paused_ = false;
  std::uint64_t first_step_ = 0;
};

}  // namespace gridlock::sim
