// Steps a run by a strategy. Every choice passes through here, so this is also the one log of them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "sim/check/deadline.hpp"
#include "sim/check/run.hpp"
#include "sim/engine/engine.hpp"
#include "sim/explore/covered_actors.hpp"
#include "sim/explore/cycle_search.hpp"
#include "sim/explore/loop_check.hpp"
#include "sim/explore/schedule_log.hpp"
#include "sim/explore/scheduler.hpp"

namespace gridlock::sim {

enum class Logging : std::uint8_t { nothing, choices, events };

/// Keeps a run's events, and passes everything else on to its checker.
class EventLog final : public Observer {
 public:
  explicit EventLog(Run& run) : checker_(run.checker), history_(run.history) {}

  /// Plain accesses are most of the events, and an explanation needs only those that race. The others are kept only
  /// among the `first` events.
  void keep_accesses_only_at(std::vector<SiteId> sites, std::size_t first) {
    sites_ = std::move(sites);
    keeps_all_until_ = first;
  }

  void on_access(const Access& access, const Clock& clock) override { checker_.on_access(access, clock); }
  model::LaneMask on_warp_access(const WarpAccess& access, const ClockTree& common) override {
    return checker_.on_warp_access(access, common);
  }
  void on_async_access(const Access& access, const Clock& clock) override { checker_.on_async_access(access, clock); }
  void on_fault(const Fault& fault) override { checker_.on_fault(fault); }
  void on_block_exit(const BlockExit& exit) override { checker_.on_block_exit(exit); }
  [[nodiscard]] bool wants_events() const override { return true; }
  [[nodiscard]] bool wants_accesses_at(SiteId site) const override;
  void on_event(const Event& event) override;

 private:
  Checker& checker_;
  History& history_;
  std::optional<std::vector<SiteId>> sites_;
  std::size_t keeps_all_until_ = 0;
};

class Driver final : private Chooser {
 public:
  /// A program has a Driver for each of its epochs, and one scheduler for them all.
  Driver(Run& run, FrontEnd& front_end, Scheduler& scheduler, Logging logging, unsigned epoch = 0);

  [[nodiscard]] EventLog& event_log() { return event_log_; }

  /// Starts one block of a launch, in the machine's order.
  void start_block(unsigned grid) { engine_.start_block(grid); }
  void note_new_blocks() { cycles_.start_over(); }

  /// Takes one step, or says why the run must end instead. Something is runnable.
  std::optional<Ending> step(std::uint64_t max_steps, const StopCondition& should_stop);

  /// Starts the blocks that fit, and steps until nothing is runnable.
  Ending drive(std::uint64_t max_steps, const StopCondition& should_stop);

 private:
  Slot next_actor(const State& state) override;
  unsigned choose(Choice kind, unsigned alternatives) override;
  unsigned next_block(const Grid& grid) override;
  [[nodiscard]] bool keeps_histories() const override;
  [[nodiscard]] unsigned stores_to_keep(Address location) const override;

  bool closes_scripted_loop();
  Slot next_in_round(Slot from);
  void take_step(Slot slot);

  Run& run_;
  FrontEnd& front_end_;
  Scheduler& scheduler_;
  const Schedule* script_;
  bool is_dictated_;
  CycleSearch cycles_;
  std::optional<LoopCheck> loop_;
  std::optional<CoveredActors> covered_;  ///< Empty if the progress model covers every resident block.
  std::optional<ScheduleLog> log_;
  EventLog event_log_;
  Engine engine_;
  std::uint64_t first_step_;
  std::optional<std::uint64_t> last_step_;
  bool seeks_cycle_ = false;
  bool looks_at_every_thread_ = true;
};

}  // namespace gridlock::sim
