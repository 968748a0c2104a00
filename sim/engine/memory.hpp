// The bytes of global memory, or of one block's shared memory, and what is attached to them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/hash.hpp"
#include "sim/engine/happens_before.hpp"
#include "sim/engine/ids.hpp"
#include "sim/engine/store_history.hpp"
#include "sim/engine/undefined.hpp"

namespace gridlock::sim {

/// One byte of these for each byte of memory keeps the common access away from every table.
namespace flag {
constexpr std::uint8_t undefined = 1;
constexpr std::uint8_t published = 2;
constexpr std::uint8_t watched = 4;
constexpr std::uint8_t mbarrier = 8;
constexpr std::uint8_t invalidated = 16;
constexpr std::uint8_t detailed = 32;    ///< Undefined, with an entry in UndefinedBytes.
constexpr std::uint8_t remembered = 64;  ///< It has a StoreHistory.
}  // namespace flag

/// The flags of eight bytes, together.
constexpr std::uint8_t fold_flags(std::uint64_t flags) {
  flags |= flags >> 32;
  flags |= flags >> 16;
  return static_cast<std::uint8_t>(flags | flags >> 8);
}

/// Up to 8 bytes, zero-extended. A copy of a size that the compiler knows is one instruction, and any other a call.
inline std::uint64_t load_bits(const void* source, std::size_t size) {
  if (std::uint32_t word = 0; size == sizeof(word)) {
    std::memcpy(&word, source, sizeof(word));
    return word;
  }
  std::uint64_t bits = 0;
  if (size == sizeof(bits)) {
    std::memcpy(&bits, source, sizeof(bits));
  } else {
    std::memcpy(&bits, source, size);
  }
  return bits;
}

/// Bytes that are known to be in bounds.
struct Bytes {
  Address address{};
  std::span<std::byte> data{};
  std::span<std::uint8_t> flags{};
  unsigned place = 0;  ///< Of the block whose shared memory they are.

  [[nodiscard]] std::uint8_t any_flags() const {
    std::uint64_t all = 0;
    for (std::size_t done = 0; done < flags.size(); done += sizeof(all)) {
      all |= load_bits(&flags[done], std::min(flags.size() - done, sizeof(all)));
    }
    return fold_flags(all);
  }

  void change_flags(std::uint8_t set, std::uint8_t clear) const {
    for (std::uint8_t& each : flags) {
      each = (each & ~clear) | set;
    }
  }

  [[nodiscard]] Bytes part(std::size_t start, std::size_t size) const {
    return {.address = address.at(address.offset + static_cast<std::int64_t>(start)),
            .data = data.subspan(start, size),
            .flags = flags.subspan(start, size),
            .place = place};
  }

  /// The last such part may be shorter, and those after it are empty.
  [[nodiscard]] Bytes eight_bytes(std::size_t index) const {
    const std::size_t start = std::min(8 * index, data.size());
    return part(start, std::min<std::size_t>(8, data.size() - start));
  }

  /// Whether storing `value` would change nothing.
  [[nodiscard]] bool holds(std::span<const std::byte> value) const {
    return (any_flags() & flag::undefined) == 0 && std::memcmp(data.data(), value.data(), value.size()) == 0;
  }

  /// Of at most 8 bytes.
  [[nodiscard]] std::uint64_t value() const { return load_bits(data.data(), data.size()); }
};

constexpr std::uint64_t kWidestAccess = 16;

struct Region {
  RegionId id = kNullRegion;
  std::vector<std::byte> bytes{};
  std::vector<std::uint8_t> flags{};  ///< None once it is freed.
  std::byte* host_bytes = nullptr;    ///< In place of `bytes`, for memory that a host program reaches too.
  bool is_freed = false;
  std::uint8_t skew = 0;             ///< How far past a multiple of `kWidestAccess` it starts on a GPU.
  std::uint8_t padding = 0;          ///< So many of its last bytes only fill a word.
  unsigned place = 0;                ///< As in Bytes.
  std::uint32_t barred_devices = 0;  ///< A bit for each device whose kernels cannot reach it.
  bool was_left_unwritten = false;

  [[nodiscard]] bool is_barred_to(unsigned device) const { return (barred_devices >> device & 1U) != 0; }

  [[nodiscard]] std::size_t declared_bytes() const { return flags.empty() ? 0 : flags.size() - padding; }

  /// An atomic on a byte or two is made of accesses to their whole word, which may reach past the end.
  void pad_to_whole_words() {
    padding = static_cast<std::uint8_t>(-bytes.size() % sizeof(std::uint32_t));
    bytes.resize(bytes.size() + padding);
    flags.resize(bytes.size(), flag::undefined);
  }

  /// For memory that the host writes unseen. It is filled with a pattern, and a word is defined once it differs from
  /// that.
  void leave_unwritten();

  /// Call it before the flags of these bytes are looked at.
  void notice_host_writes(std::size_t offset, std::size_t size) {
    if (was_left_unwritten) define_changed_words(offset, size);
  }

  void define_changed_words(std::size_t offset, std::size_t size);

  /// Of its bytes, and of which of their bits are undefined.
  [[nodiscard]] Key key(const UndefinedBytes& undefined) const;

  [[nodiscard]] std::span<std::byte> contents() {
    return {host_bytes != nullptr ? host_bytes : bytes.data(), flags.size()};
  }

  [[nodiscard]] Bytes bytes_at(std::size_t offset, std::size_t size) {
    return Bytes{.address = {.region = id}, .data = contents(), .flags = flags, .place = place}.part(offset, size);
  }
};

class AddressSpace {
 public:
  Region& add(RegionId id, std::vector<std::byte> bytes, bool defined);
  Region& add_host_memory(RegionId id, std::span<std::byte> memory);
  void free(RegionId id);
  [[nodiscard]] Region* find(RegionId id);
  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  [[nodiscard]] std::vector<Region>& regions() { return regions_; }

  /// Of at most 8 bytes. Empty if they are out of bounds.
  [[nodiscard]] std::optional<std::uint64_t> peek(Address address, std::size_t size) const;

  /// `address` is in bounds.
  [[nodiscard]] Bytes bytes_at(Address address, std::size_t size);

  /// Stores `data`, and appends to `woken` the threads that watched a byte that changed. Returns whether any did.
  bool write(const Bytes& target, std::span<const std::byte> data, std::vector<Slot>& woken);
  void watch(const Bytes& bytes, Slot watcher);

  [[nodiscard]] Publications* find_publications(const Bytes& bytes);
  Publications& make_publications(const Bytes& bytes);

  /// A write that is no part of a location's chain of strong writes ends what that chain released.
  void end_publications(const Bytes& bytes);

  /// Null unless the history is of exactly these bytes, in elements of this size.
  [[nodiscard]] StoreHistory* find_history(const Bytes& bytes, unsigned element_size);
  [[nodiscard]] bool has_history_of_elements(const Bytes& bytes, unsigned element_size) const;
  StoreHistory& make_history(const Bytes& bytes, unsigned element_size);
  void end_histories(const Bytes& bytes);

  /// For a weak write. Whatever does not race with it follows it, and so can meet nothing older.
  void end_strong_stores(const Bytes& bytes) {
    if ((bytes.any_flags() & (flag::published | flag::remembered)) == 0) return;
    end_publications(bytes);
    end_histories(bytes);
  }

  [[nodiscard]] StoredValue stored_value(const Bytes& bytes, unsigned element_size);
  void restore_value(const Bytes& bytes, const StoredValue& value);

  /// Both are by `Address::key`.
  [[nodiscard]] const std::map<std::uint64_t, Publications>& publications() const { return publications_; }
  [[nodiscard]] std::map<std::uint64_t, StoreHistory>& histories() { return histories_; }

  /// Once all that has run is ordered before all that will, nothing needs to be acquired, and nobody waits.
  void forget_synchronization();

  [[nodiscard]] Key key_of_contents() const;

  UndefinedBytes undefined;

 private:
  friend struct KeyedFields;

  std::vector<Region> regions_;
  std::map<std::uint64_t, Publications> publications_;
  std::map<std::uint64_t, StoreHistory> histories_;
  std::map<std::uint64_t, std::vector<Slot>> watchers_;  ///< By aligned group of 8 bytes.
};

}  // namespace gridlock::sim
