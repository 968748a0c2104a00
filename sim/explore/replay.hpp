// The strategy that follows a Schedule: a trace, a shrinker's candidate, or one that a test spells out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "gridlock/schedule.hpp"
#include "sim/explore/scheduler.hpp"

namespace gridlock::sim {

/// An exact schedule has a turn that cannot be taken.
class ScheduleError : public InputError {
 public:
  using InputError::InputError;
};

class Replay final : public Scheduler {
 public:
  explicit Replay(const Schedule& script) : script_(script) {}

  void begin_run() override;
  void end_run(const State& state) override;
  [[nodiscard]] bool is_scripted() const override;
  Slot next_actor(const State& state) override;
  unsigned choose(Choice kind, unsigned alternatives) override;

  /// The turns as they were really taken. It is exact even if the script is lenient.
  [[nodiscard]] const Schedule& followed() const { return followed_; }

 private:
  std::optional<Slot> next_scripted(const State& state);
  [[nodiscard]] bool can_step(const State& state, const Turn& turn, std::optional<Slot> slot) const;
  [[noreturn]] void refuse(const State& state, std::optional<Slot> slot) const;

  const Schedule& script_;
  Schedule followed_;
  std::size_t turn_ = 0;
  std::uint64_t steps_taken_ = 0;  ///< In this turn, or since the last switch once the script is over.
  unsigned choice_ = 0;
};

}  // namespace gridlock::sim
