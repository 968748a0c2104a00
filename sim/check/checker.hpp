// Watches a run, and keeps what was wrong with it. It is a value: a search can copy it and hash it.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/check/shadow.hpp"
#include "sim/check/word_check.hpp"
#include "sim/engine/events.hpp"

namespace gridlock::sim {

struct Race {
  Record earlier;
  Access later;
  Address address;  ///< The first byte that both touch.
  bool lacks_only_proxy_fence = false;

  /// Production code overwrites what it has read with a bulk copy and no proxy fence, so that is only a warning.
  [[nodiscard]] bool is_warning() const { return lacks_only_proxy_fence && !earlier.is_write(); }
};

class Checker : public Observer {
 public:
  explicit Checker(Topology topology) : topology_(topology) {}

  void on_access(const Access& access, const Clock& clock) override;
  void on_access_finished(const Access& access, Tick now) override;
  void on_fault(const Fault& fault) override;
  void on_block_exit(unsigned place) override;
  [[nodiscard]] bool wants_events() const override { return false; }
  void on_event(const Event& /*event*/) override {}

  /// The first race between each two lines, and the first fault of each kind on each line.
  [[nodiscard]] const std::vector<Race>& races() const { return races_; }
  [[nodiscard]] const std::vector<Fault>& faults() const { return faults_; }

  /// Whether any of them is more than a warning.
  [[nodiscard]] bool failed() const { return failed_; }

  /// A race explains a read of nothing or a failed assertion that comes after it, so these are not reported too.
  [[nodiscard]] bool may_follow_from_race(const Fault& fault) const;

  [[nodiscard]] std::uint64_t hash() const;

 private:
  ShadowSpace& space_of(const Access& access);
  void add(const Race& race);

  Topology topology_;
  ShadowSpace global_;
  std::vector<ShadowSpace> shared_;  ///< By the place of a resident block.
  std::vector<Conflict> conflicts_;
  std::vector<Race> races_;
  std::vector<Fault> faults_;
  bool failed_ = false;
};

}  // namespace gridlock::sim
