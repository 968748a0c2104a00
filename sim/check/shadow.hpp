// What the race check remembers: the accesses that no later one has made redundant. A 128-byte line keeps one record
// for each access by a warp, until something needs the detail of a record for each thread and 4-byte word.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/engine/clock_tree.hpp"
#include "sim/engine/events.hpp"

namespace gridlock::sim {

constexpr std::int64_t kWordBytes = 4;
constexpr std::uint32_t kLineBytes = 128;
constexpr std::uint32_t kShadowPageBytes = 8 * kLineBytes;

struct Record {
  ActorId actor = 0;
  Tick tick = 0;
  SiteId site = 0;
  std::uint8_t bytes : 4 = 0;        ///< One bit for each byte of the word. 0: this is no record.
  std::uint8_t strong_bits : 4 = 0;  ///< The bit width of a strong access's size. 0 for a weak access.
  model::Scope scope = model::Scope::block;
  AccessKind kind = AccessKind::read;
  model::Usage usage{};
  Tick chain = 0;  ///< Of a strong write: when the write was made from which read-modify-writes lead to it.

  [[nodiscard]] bool is_strong() const { return strong_bits != 0; }
  [[nodiscard]] bool is_write() const { return kind != AccessKind::read; }
  [[nodiscard]] bool overlaps(const Record& other) const { return (bytes & other.bytes) != 0; }
  [[nodiscard]] bool same_location(const Record& other) const {
    return bytes == other.bytes && strong_bits == other.strong_bits;
  }
};

struct RecordList {
  std::vector<Record> records;
  std::size_t size_after_pruning = 0;
  std::size_t size_after_dropping = 0;

  /// After a barrier a whole block shares one clock, so one thread's check of a long list serves them all.
  ClockTree known_to;
  std::size_t known_prefix = 0;
};

/// A strong read comes after the write that it read, and after the read-modify-writes that led to that write.
struct Observation {
  Record read;
  Access::Source source;

  [[nodiscard]] bool is_evidence_for(const Record& write) const {
    return read.same_location(write) && write.chain == source.chain && write.tick <= source.tick;
  }
};

/// Enough about a word's strong records to tell that a new one is morally strong with them all.
struct StrongSummary {
  Record first;
  bool one_location = true;
  model::Scope narrowest = model::Scope::system;
  model::Scope spread = model::Scope::block;  ///< The narrowest scope that includes all their threads.
  model::UsageSet usages = 0;
};

/// What a word's past makes harmless.
struct Excuses {
  bool is_flag = false;  ///< It has been polled, so volatile accesses to it do not race.

  // For threads that all store one value, and read it back.
  Tick value_set_at = 0;
  SiteId same_value_site = 0;  ///< Two unordered stores of this site have stored the value that it still has.

  [[nodiscard]] model::UsageSet rivals_of(model::Usage usage) const {
    return is_flag ? usage.rivals_at_flag() : usage.rivals();
  }

  /// Whether it is one of those stores.
  [[nodiscard]] bool set_the_value(const Record& write) const {
    return same_value_site != 0 && write.site == same_value_site && write.tick >= value_set_at;
  }
};

/// The history of a word that several threads read, or that is accessed strongly.
struct AccessLists {
  RecordList weak_writes;
  RecordList weak_reads;
  RecordList strong_writes;
  RecordList strong_reads;
  StrongSummary summary;
  std::vector<Record> newest_writes;  ///< The strong one of each location within the word.
  std::vector<Observation> observations;
  std::size_t observations_after_pruning = 0;
  Excuses excuses;

  [[nodiscard]] std::array<RecordList*, 4> lists() {
    return {&weak_writes, &weak_reads, &strong_writes, &strong_reads};
  }
};

/// Most words need only these two weak records.
struct ShadowWord {
  Record write;
  Record read;
  std::uint32_t accesses = 0;  ///< From 1. Once it is set, the records live there.
};

/// One bit for each byte of a line.
__extension__ using ByteMask = unsigned __int128;

/// A weak access by some lanes of a warp.
struct LineRecord {
  ByteMask bytes = 0;  ///< Less those that a later write has taken over.
  ActorId warp = 0;    ///< Its lane 0.
  model::LaneMask lanes = 0;
  Tick tick = 0;
  SiteId site = 0;
  std::array<std::uint8_t, model::kWarpSize> offsets{};
  std::uint8_t size = 0;
  bool is_disjoint = false;  ///< No two lanes touch the same byte.
};

struct ShadowLine {  // NOLINT(bugprone-exception-escape): Boost's small_vector cannot throw when it is moved.
  std::vector<ShadowWord> words;  ///< Once there are any, the other records are gone.
  std::vector<LineRecord> writes;
  boost::container::small_vector<LineRecord, 1> reads;
  std::uint32_t reads_after_pruning = 0;

  [[nodiscard]] std::span<const LineRecord> read_records() const { return {reads.data(), reads.size()}; }
};

/// A copy's access to whole pages. It becomes a record in each line only when something else touches that page.
struct RangeRecord {
  std::size_t first_page = 0;
  std::size_t end_page = 0;
  ActorId actor = 0;
  Tick tick = 0;
  SiteId site = 0;
  bool is_write = false;

  [[nodiscard]] bool overlaps(std::size_t first, std::size_t end) const { return first < end_page && first_page < end; }
};

struct RegionUse {
  RegionId region = kNullRegion;
  bool is_read = false;  ///< As far as the records show: a write replaces the reads that it follows.
  bool is_written = false;
};

/// The strongest kind of access on record that some actor does not follow.
enum class Unfollowed : std::uint8_t { nothing, read, write };

/// Global memory, or one block's shared memory. Pages appear when first touched.
class ShadowSpace {
 public:
  ShadowLine& line_at(RegionId region, std::uint32_t offset);

  /// False if it may race with another such record. It stands only for the pages that have no lines yet.
  bool add_range(RegionId region, const RangeRecord& record, const ClockTree& clock);

  /// The first page from this one on that has lines, if any is before `end`.
  [[nodiscard]] std::size_t next_page_with_lines(RegionId region, std::size_t first, std::size_t end);

  /// Keeps its storage, for the next block in the same place.
  void clear();

  /// Appends the records of the word at `address`, and returns its AccessLists if it has one. Its line holds no warp's
  /// record.
  const AccessLists* records_of(Address address, std::vector<Record>& records) const;

  /// Moves the word's records to an AccessLists if they are not there yet.
  AccessLists& accesses_of(ShadowWord& word);

  [[nodiscard]] std::vector<RegionUse> regions_used() const;

  /// Of the lines that hold these bytes. `own` is the actor's, if it has made any access.
  [[nodiscard]] Unfollowed unfollowed_in(Range range, const ClockTree& clock, ActorId own) const;

 private:
  struct Pages {
    RegionId region = kNullRegion;
    std::vector<std::vector<ShadowLine>> pages{};
    std::vector<RangeRecord> ranges{};  ///< Oldest first.
  };

  Pages& pages_of(RegionId region);

  void note_use(const ShadowLine& line, RegionUse& use) const;
  [[nodiscard]] Unfollowed unfollowed_in(const ShadowLine& line, const ClockTree& clock, ActorId own) const;

  std::vector<Pages> regions_;
  std::vector<AccessLists> access_lists_;
};

}  // namespace gridlock::sim
