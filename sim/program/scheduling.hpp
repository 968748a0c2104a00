// The scheduler of one run of a program, and what each of its epochs logs.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/device/device_context.hpp"
#include "sim/search/run_request.hpp"

namespace gridlock::sim {

/// With a `first_epoch`, the run is schedule 0 until that epoch starts, and only then the one that was asked for.
class Scheduling {
 public:
  Scheduling(const RunRequest& request, DeviceContext& device);

  static WorkPolicy first_policy_of(const RunRequest& request);

  /// For the current epoch.
  void make_driver();

  void on_epoch_start();
  void on_epoch_end();

  /// The request is a new one, whose `first_epoch` is starting.
  void take_over();

  /// For the current epoch, which has not started.
  void log_events();

  /// From now on the run follows this one instead.
  void follow(const Schedule& schedule);

  /// A literal schedule has steps only in the epochs whose lanes run alone.
  [[nodiscard]] bool epoch_is_scheduled() const;

  /// How much of the request's own schedule the run has followed. Empty if there is none.
  [[nodiscard]] std::optional<Schedule> followed() const;

  /// Which of these threads of the host makes the next call. There are at least two, in ascending order.
  unsigned next_host_thread(std::span<const unsigned> waiting);
  [[nodiscard]] const std::vector<unsigned>& host_calls() const { return host_calls_; }

 private:
  enum class Stage : std::uint8_t { before, during, after };

  const RunRequest& request_;
  DeviceContext& device_;
  Stage stage_;
  Schedule found_schedule_;  ///< What the last search left to follow.
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<Scheduler> plain_scheduler_;  ///< For the epochs that a literal schedule leaves out.
  std::optional<std::uint64_t> epoch_with_events_;
  std::vector<unsigned> host_calls_;  ///< The first of those choices. The seed and the place repeat the rest.
  std::uint64_t host_choices_ = 0;
  unsigned last_host_thread_ = 0;
};

}  // namespace gridlock::sim
