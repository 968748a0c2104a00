#include "sim/engine/runnable_set.hpp"

#include <bit>

namespace gridlock::sim {
namespace {

constexpr std::size_t kWordBits = 64;

constexpr std::uint64_t bit(std::size_t index) {
  return std::uint64_t{1} << index % kWordBits;
}

/// The bits of `index`'s word from `index` up.
std::uint64_t bits_from(const std::vector<std::uint64_t>& words, std::size_t index) {
  return index / kWordBits < words.size() ? words[index / kWordBits] & ~(bit(index) - 1) : 0;
}

}  // namespace

void RunnableSet::insert(Slot slot) {
  if (contains(slot)) return;
  const std::size_t word = slot / kWordBits;
  if (slot >= positions_.size()) {
    positions_.resize((word + 1) * kWordBits, kAbsent);
    bits_.resize(word + 1);
    nonzero_words_.resize((word / kWordBits) + 1);
  }
  positions_[slot] = static_cast<std::uint32_t>(members_.size());
  members_.push_back(slot);
  bits_[word] |= bit(slot);
  nonzero_words_[word / kWordBits] |= bit(word);
  recent_.push_back(slot);
}

void RunnableSet::erase(Slot slot) {
  if (!contains(slot)) return;
  members_[positions_[slot]] = members_.back();
  positions_[members_.back()] = positions_[slot];
  members_.pop_back();
  positions_[slot] = kAbsent;
  const std::size_t word = slot / kWordBits;
  bits_[word] &= ~bit(slot);
  if (bits_[word] == 0) nonzero_words_[word / kWordBits] &= ~bit(word);
}

Slot RunnableSet::next_from(Slot slot) const {
  std::size_t word = slot / kWordBits;
  std::uint64_t slots = bits_from(bits_, slot);
  if (slots == 0) {
    std::size_t group = (word + 1) / kWordBits;
    std::uint64_t words = bits_from(nonzero_words_, word + 1);
    while (words == 0) {
      group = group + 1 < nonzero_words_.size() ? group + 1 : 0;
      words = nonzero_words_[group];
    }
    word = (group * kWordBits) + std::countr_zero(words);
    slots = bits_[word];
  }
  return static_cast<Slot>((word * kWordBits) + std::countr_zero(slots));
}

}  // namespace gridlock::sim
