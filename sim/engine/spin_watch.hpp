// Tells, for one thread, a loop that may be spinning (a guess) from one that provably is.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "sim/engine/ids.hpp"

namespace gridlock::sim {

/// Up to 8 bytes that a loop read, or stored without changing them.
struct Reading {
  Address address{};
  std::uint8_t size = 0;
  std::uint64_t value = 0;

  bool operator==(const Reading&) const = default;
};

/// Both stages use Brent's method: compare with a saved point, and move that point at doubling intervals.
class SpinWatch {
 public:
  /// A loop that reads more than this is left to the search for a cycle of the whole launch.
  static constexpr std::size_t kMaxReadings = 64;

  /// The thread changed something, so whatever came before was no spin.
  void reset() {
    anchor_span_ = 0;
    disarm();
  }

  void disarm() { repeats_ = 0; }
  [[nodiscard]] bool armed() const { return repeats_ != 0; }

  void note(const Reading& reading) {
    if (!armed() || std::ranges::find(readings_, reading) != readings_.end()) return;
    readings_.push_back(reading);
    if (readings_.size() > kMaxReadings) disarm();
  }

  /// The guess: has this site seen this value here before, with no effect in between?
  bool repeats(SiteId site, const Reading& poll) {
    const bool same_place = anchor_span_ != 0 && site == anchor_site_ && poll.address == anchor_.address;
    if (same_place && poll.value == anchor_.value) {
      since_anchor_ = 0;
      return true;
    }
    if (same_place || ++since_anchor_ > anchor_span_) {
      anchor_span_ = same_place ? anchor_span_ : std::max(2 * anchor_span_, 1U);
      anchor_site_ = site;
      anchor_ = poll;
      since_anchor_ = 0;
      disarm();
    }
    return false;
  }

  /// The proof: the thread is in a state that it was in before. While `readings` hold, it will come back forever.
  bool recurs(std::uint64_t fingerprint) {
    if (armed() && (fingerprint == saved_ || fingerprint == previous_)) return true;
    previous_ = fingerprint;
    if (std::has_single_bit(++repeats_)) {
      saved_ = fingerprint;
      readings_.clear();
    }
    return false;
  }

  /// Everything read since the saved state.
  [[nodiscard]] const std::vector<Reading>& readings() const { return readings_; }

 private:
  std::uint32_t repeats_ = 0;
  std::uint32_t anchor_span_ = 0;
  std::uint32_t since_anchor_ = 0;
  SiteId anchor_site_ = 0;
  Reading anchor_;
  std::uint64_t saved_ = 0;
  std::uint64_t previous_ = 0;
  std::vector<Reading> readings_;
};

}  // namespace gridlock::sim
