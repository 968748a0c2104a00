// Watches a run, and keeps what was wrong with it. It is a value: a search can copy it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "sim/check/line_check.hpp"
#include "sim/check/race.hpp"
#include "sim/check/shadow.hpp"
#include "sim/check/word_check.hpp"
#include "sim/engine/events.hpp"

namespace gridlock::sim {

class Checker : public Observer {
 public:
  /// What only the source or the user can say. Any may be empty, but `traits` needs `is_reserved`.
  /// They are asked only when something is wrong.
  struct Advice {
    std::function<SiteTraits(SiteId)> traits{};
    std::function<bool(Address)> is_reserved{};
    std::function<bool(const Race&)> suppresses_race{};
    std::function<bool(const Fault&)> suppresses_fault{};
    std::function<bool(const Race&)> may_be_ordered_unseen{};
    bool fail_fast = true;
  };

  explicit Checker(Topology topology) : topology_(std::move(topology)) {}
  Checker(Topology topology, Advice advice) : topology_(std::move(topology)), advice_(std::move(advice)) {}

  /// A new launch may bring clusters.
  void set_topology(Topology topology) { topology_ = std::move(topology); }

  void on_access(const Access& access, const Clock& clock) override;
  model::LaneMask on_warp_access(const WarpAccess& access, const ClockTree& common) override;
  void on_async_access(const Access& access, const Clock& clock) override;
  void on_fault(const Fault& fault) override;
  [[nodiscard]] bool has_set_aside(const Fault& fault) const override;
  void on_block_exit(const BlockExit& exit) override;
  [[nodiscard]] bool wants_events() const override { return false; }
  void on_event(const Event& /*event*/) override {}

  /// A weak access of any length, by the host or by its copy or fill.
  void on_transfer(const Access& access, std::uint64_t bytes, const Clock& clock);

  /// The first race between each two lines, and the first fault of each kind on each line.
  [[nodiscard]] const std::vector<Race>& races() const { return races_; }
  [[nodiscard]] const std::vector<Fault>& faults() const { return faults_; }

  /// Whether any of them is more than a warning.
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] bool ends_the_run() const { return failed_ && advice_.fail_fast; }

  /// Whether a thread went no further than a fault that was set aside.
  [[nodiscard]] bool has_halted_quietly() const { return has_halted_quietly_; }
  [[nodiscard]] std::size_t suppressed() const { return suppressed_races_.size() + suppressed_faults_.size(); }

  /// While this is on, accesses are neither checked nor remembered.
  void set_idle(bool is_idle) { is_idle_ = is_idle; }

  [[nodiscard]] std::vector<RegionUse> global_regions_used() const { return global_.regions_used(); }
  [[nodiscard]] const ShadowSpace& global_shadow() const { return global_; }

  /// As `ShadowSpace::records_of`. `place` matters only for shared memory.
  const AccessLists* records_of(Address word, unsigned place, std::vector<Record>& records) const;

 private:
  ShadowSpace& space_of(Address address, unsigned place);
  ShadowWord& word_at(ShadowSpace& space, RegionId region, std::int64_t word);
  [[nodiscard]] std::optional<RaceSources> sources_of(const Race& race) const;
  void note_unread_stores(const Race& race, std::int64_t word);
  void settle_unread_stores(const Access& access, const Clock& clock, std::int64_t word, std::uint8_t bytes);
  bool admit_async_line(const Access& access, const Clock& clock);
  void check_line_by_line(Access access, std::uint64_t bytes, const Clock& clock);
  void add(const Race& race);

  Topology topology_;
  Advice advice_;
  ShadowSpace global_;
  std::vector<ShadowSpace> shared_;  ///< By the place of a resident block.
  SilentBlocks silent_;
  std::vector<Conflict> conflicts_;
  std::vector<Race> races_;
  std::vector<Fault> faults_;
  std::map<std::pair<unsigned, std::uint64_t>, Race> unread_;  ///< The last of each word, by place and key.
  std::vector<Race> suppressed_races_;
  std::vector<Fault> suppressed_faults_;
  bool failed_ = false;
  bool has_halted_quietly_ = false;
  bool is_idle_ = false;
};

}  // namespace gridlock::sim
