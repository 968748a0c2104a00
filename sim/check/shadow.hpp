// What the race check remembers about each 4-byte word: the accesses that no later one has made redundant.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/engine/clock_tree.hpp"
#include "sim/engine/events.hpp"
#include "sim/engine/hash.hpp"

namespace gridlock::sim {

constexpr std::int64_t kWordBytes = 4;

struct Record {
  ActorId actor = 0;
  Tick tick = 0;
  SiteId site = 0;
  std::uint8_t bytes = 0;        ///< One bit for each byte of the word. 0: this is no record.
  std::uint8_t strong_size = 0;  ///< 0 for a weak access.
  model::Scope scope = model::Scope::block;
  AccessKind kind = AccessKind::read;

  [[nodiscard]] bool is_strong() const { return strong_size != 0; }
  [[nodiscard]] bool is_write() const { return kind != AccessKind::read; }
  [[nodiscard]] bool overlaps(const Record& other) const { return (bytes & other.bytes) != 0; }
  [[nodiscard]] bool same_location(const Record& other) const {
    return bytes == other.bytes && strong_size == other.strong_size;
  }
};

struct RecordList {
  std::vector<Record> records;
  std::size_t size_after_pruning = 0;

  /// After a barrier a whole block shares one clock, so one thread's check of a long list serves them all.
  ClockTree known_to;
  std::size_t known_prefix = 0;
};

/// A strong read comes after the write that it read, and after the read-modify-writes that led to that write.
struct Observation {
  Record read;
  Tick chain_start = 0;
};

/// The newest strong write of a location within the word.
struct Chain {
  Record newest;
  Tick start = 0;
};

/// Enough about a word's strong records to tell that a new one is morally strong with them all.
struct StrongSummary {
  Record first;
  bool one_location = true;
  model::Scope narrowest = model::Scope::system;
  model::Scope spread = model::Scope::block;  ///< The narrowest scope that holds all their threads.
};

/// The history of a word that several threads read, or that is accessed strongly.
struct Crowd {
  RecordList weak_writes;
  RecordList weak_reads;
  RecordList strong_writes;
  RecordList strong_reads;
  StrongSummary summary;
  std::vector<Chain> chains;
  std::vector<Observation> observations;
  std::size_t observations_after_pruning = 0;

  [[nodiscard]] std::array<RecordList*, 4> lists() {
    return {&weak_writes, &weak_reads, &strong_writes, &strong_reads};
  }
};

/// Most words need only these two weak records.
struct ShadowWord {
  Record write;
  Record read;
  std::uint32_t crowd = 0;  ///< From 1. Once it is set, the records live there.
};

/// Global memory, or one block's shared memory. Pages appear when first touched.
class ShadowSpace {
 public:
  ShadowWord& word_at(RegionId region, std::int64_t word);

  /// Moves the word's records to a Crowd if they are not there yet.
  Crowd& crowd_of(ShadowWord& word);

  [[nodiscard]] std::uint64_t hash() const;

 private:
  struct Pages {
    RegionId region = kNullRegion;
    std::vector<std::vector<ShadowWord>> pages;
  };

  std::vector<Pages> regions_;
  std::vector<Crowd> crowds_;
};

}  // namespace gridlock::sim
