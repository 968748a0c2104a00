// The actors that can step. Kept up to date as they block and wake, so no choice costs time in their number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/engine/ids.hpp"

namespace gridlock::sim {

class RunnableSet {
 public:
  void insert(Slot slot);
  void erase(Slot slot);

  [[nodiscard]] bool contains(Slot slot) const { return slot < positions_.size() && positions_[slot] != kAbsent; }
  [[nodiscard]] bool empty() const { return members_.empty(); }
  [[nodiscard]] std::size_t size() const { return members_.size(); }

  /// In no particular order, but the same for the same history.
  [[nodiscard]] Slot operator[](std::size_t index) const { return members_[index]; }

  /// The first member at or after `slot`, going round. The set is not empty.
  [[nodiscard]] Slot next_from(Slot slot) const;

  /// Which of the 32 slots from `first`, a multiple of 32, are members.
  [[nodiscard]] std::uint32_t aligned_group(Slot first) const {
    return first / 64 < bits_.size() ? static_cast<std::uint32_t>(bits_[first / 64] >> first % 64) : 0;
  }

  /// The slots inserted since `forget_recent`. Some may have left again.
  [[nodiscard]] std::span<const Slot> recent() const { return recent_; }
  void forget_recent() { recent_.clear(); }

 private:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  std::vector<Slot> members_;
  std::vector<std::uint32_t> positions_;
  std::vector<std::uint64_t> bits_;
  std::vector<std::uint64_t> nonzero_words_;  ///< One bit for each word of `bits_`.
  std::vector<Slot> recent_;
};

}  // namespace gridlock::sim
