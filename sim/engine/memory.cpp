#include "sim/engine/memory.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>
#include <utility>

#include "sim/base/large_buffers.hpp"

namespace gridlock::sim {
namespace {

/// No element of a strong access is larger, and each is aligned to its size.
constexpr std::int64_t kGroupBytes = 8;

/// As a float, an integer or part of a pointer, it is nothing that a program would compute. Nor is any byte text.
constexpr std::array<std::uint8_t, 4> kUnwrittenWord{0xb7, 0x9d, 0xe3, 0xd9};

std::int64_t group_start(const Bytes& bytes) {
  return bytes.address.offset / kGroupBytes * kGroupBytes;
}

std::int64_t end_offset(const Bytes& bytes) {
  return bytes.address.offset + std::ssize(bytes.data);
}

/// The entries, by `Address::key`, whose `size` bytes overlap `bytes`. No two of them overlap each other.
template <class Map>
auto overlapping(Map& entries, const Bytes& bytes) {
  const std::uint64_t start = bytes.address.key();
  auto first = entries.lower_bound(start);
  if (first != entries.begin() && std::prev(first)->first + std::prev(first)->second.size > start) --first;
  return std::ranges::subrange(first, entries.lower_bound(start + bytes.data.size()));
}

template <class Entries>
void clear_flag(AddressSpace& space, const Entries& entries, std::uint8_t which) {
  for (const auto& [key, entry] : entries) {
    space.bytes_at(Address::of_key(key), entry.size).change_flags(0, which);
  }
}

template <class Map>
void erase_overlapping(AddressSpace& space, Map& entries, const Bytes& bytes, std::uint8_t their_flag) {
  if ((bytes.any_flags() & their_flag) == 0) return;
  const auto found = overlapping(entries, bytes);
  clear_flag(space, found, their_flag);
  entries.erase(found.begin(), found.end());
}

}  // namespace

void Region::leave_unwritten() {
  was_left_unwritten = true;
  std::ranges::fill(flags, flag::undefined);
  for (std::size_t done = 0; done < flags.size(); done += kUnwrittenWord.size()) {
    std::memcpy(host_bytes + done, kUnwrittenWord.data(), std::min(flags.size() - done, kUnwrittenWord.size()));
  }
}

void Region::define_changed_words(std::size_t offset, std::size_t size) {
  constexpr std::size_t kWord = kUnwrittenWord.size();
  for (std::size_t start = offset / kWord * kWord; start < offset + size; start += kWord) {
    const std::size_t count = std::min(flags.size() - start, kWord);
    if ((fold_flags(load_bits(&flags[start], count)) & flag::undefined) == 0) continue;
    if (load_bits(host_bytes + start, count) == load_bits(kUnwrittenWord.data(), count)) continue;
    bytes_at(start, count).change_flags(0, flag::undefined);
  }
}

Key Region::key(const UndefinedBytes& undefined) const {
  constexpr std::uint64_t kFlagsOfContent = 0x0101010101010101 * (flag::undefined | flag::detailed | flag::invalidated);
  constexpr std::uint64_t kDetailedFlags = 0x0101010101010101 * flag::detailed;
  KeyBuilder key;
  key.add(id, key_of_bytes({host_bytes != nullptr ? host_bytes : bytes.data(), flags.size()}));
  // Undefined bytes come in long runs, so only where the flags change is hashed.
  std::uint64_t last = 0;
  const auto note = [&](std::size_t start, std::size_t count) {
    const std::uint64_t some = load_bits(flags.data() + start, count) & kFlagsOfContent;
    if (std::exchange(last, some) != some) key.add(start, some);
    for (std::size_t index = start; (some & kDetailedFlags) != 0 && index < start + count; ++index) {
      if ((flags[index] & flag::detailed) == 0) continue;
      key.add(undefined.detail_at({.region = id, .offset = static_cast<std::int64_t>(index)}).hash());
    }
  };
  const std::size_t in_whole_words = flags.size() / sizeof(last) * sizeof(last);
  for (std::size_t start = 0; start < in_whole_words; start += sizeof(last)) {
    note(start, sizeof(last));
  }
  if (in_whole_words != flags.size()) note(in_whole_words, flags.size() - in_whole_words);
  return key.value();
}

Region& AddressSpace::add(RegionId id, std::vector<std::byte> bytes, bool defined) {
  std::vector<std::uint8_t> flags = filled_vector<std::uint8_t>(bytes.size(), defined ? 0 : flag::undefined);
  return regions_.emplace_back(Region{.id = id, .bytes = std::move(bytes), .flags = std::move(flags)});
}

Region& AddressSpace::add_host_memory(RegionId id, std::span<std::byte> memory) {
  return regions_.emplace_back(
      Region{.id = id,
             .flags = std::vector<std::uint8_t>(memory.size()),
             .host_bytes = memory.data(),
             .skew = static_cast<std::uint8_t>(reinterpret_cast<std::uintptr_t>(memory.data()) % kWidestAccess)});
}

void AddressSpace::free(RegionId id) {
  *find(id) = {.id = id, .is_freed = true, .barred_devices = find(id)->barred_devices};
  const std::uint64_t first = Address{.region = id}.key();
  publications_.erase(publications_.lower_bound(first), publications_.lower_bound(first + kMaxRegionBytes));
  histories_.erase(histories_.lower_bound(first), histories_.lower_bound(first + kMaxRegionBytes));
}

// Buffers are added in the order of their numbers. A block has only a few shared variables.
Region* AddressSpace::find(RegionId id) {
  if (const RegionId index = id - kFirstBuffer; index < regions_.size() && regions_[index].id == id) {
    return &regions_[index];
  }
  const auto found = std::ranges::find(regions_, id, &Region::id);
  return found == regions_.end() ? nullptr : &*found;
}

std::optional<std::uint64_t> AddressSpace::peek(Address address, std::size_t size) const {
  Region* region = const_cast<AddressSpace*>(this)->find(address.region);
  if (region == nullptr || address.offset < 0 || address.offset + size > region->flags.size()) return std::nullopt;
  return region->bytes_at(address.offset, size).value();
}

Bytes AddressSpace::bytes_at(Address address, std::size_t size) {
  return find(address.region)->bytes_at(static_cast<std::size_t>(address.offset), size);
}

bool AddressSpace::write(const Bytes& target, std::span<const std::byte> data, std::vector<Slot>& woken) {
  if (target.holds(data)) return false;
  const std::uint8_t flags = target.any_flags();
  std::memcpy(target.data.data(), data.data(), data.size());
  if (flags == 0) return true;
  target.change_flags(0, flag::undefined | flag::detailed | flag::invalidated | flag::watched);
  if ((flags & flag::watched) == 0) return true;
  for (std::int64_t group = group_start(target); group < end_offset(target); group += kGroupBytes) {
    const auto found = watchers_.find(target.address.at(group).key());
    if (found == watchers_.end()) continue;
    woken.insert(woken.end(), found->second.begin(), found->second.end());
    found->second.clear();
  }
  return true;
}

void AddressSpace::watch(const Bytes& bytes, Slot watcher) {
  bytes.change_flags(flag::watched, 0);
  for (std::int64_t group = group_start(bytes); group < end_offset(bytes); group += kGroupBytes) {
    watchers_[bytes.address.at(group).key()].push_back(watcher);
  }
}

Publications* AddressSpace::find_publications(const Bytes& bytes) {
  if ((bytes.flags.front() & flag::published) == 0) return nullptr;
  const auto found = publications_.find(bytes.address.key());
  return found != publications_.end() && found->second.size == bytes.data.size() ? &found->second : nullptr;
}

Publications& AddressSpace::make_publications(const Bytes& bytes) {
  bytes.change_flags(flag::published, 0);
  return publications_[bytes.address.key()];
}

void AddressSpace::end_publications(const Bytes& bytes) {
  erase_overlapping(*this, publications_, bytes, flag::published);
}

StoreHistory* AddressSpace::find_history(const Bytes& bytes, unsigned element_size) {
  if ((bytes.flags.front() & flag::remembered) == 0) return nullptr;
  const auto found = histories_.find(bytes.address.key());
  if (found == histories_.end()) return nullptr;
  return found->second.size == bytes.data.size() && found->second.element_size == element_size ? &found->second
                                                                                               : nullptr;
}

bool AddressSpace::has_history_of_elements(const Bytes& bytes, unsigned element_size) const {
  if ((bytes.any_flags() & flag::remembered) == 0) return false;
  return std::ranges::any_of(overlapping(histories_, bytes),
                             [&](const auto& entry) { return entry.second.element_size == element_size; });
}

StoreHistory& AddressSpace::make_history(const Bytes& bytes, unsigned element_size) {
  bytes.change_flags(flag::remembered, 0);
  return histories_[bytes.address.key()] = {.size = static_cast<std::uint8_t>(bytes.data.size()),
                                            .element_size = static_cast<std::uint8_t>(element_size)};
}

void AddressSpace::end_histories(const Bytes& bytes) {
  erase_overlapping(*this, histories_, bytes, flag::remembered);
}

StoredValue AddressSpace::stored_value(const Bytes& bytes, unsigned element_size) {
  StoredValue value;
  std::ranges::copy(bytes.data, value.bytes.begin());
  for (unsigned index = 0; index < bytes.data.size(); ++index) {
    value.undefined[index] = (bytes.flags[index] & flag::undefined) != 0;
  }
  for (unsigned start = 0; start < bytes.data.size(); start += element_size) {
    const Publications* found = find_publications(bytes.part(start, element_size));
    if (found != nullptr) value.publications.emplace_back(start, *found);
  }
  return value;
}

void AddressSpace::restore_value(const Bytes& bytes, const StoredValue& value) {
  for (unsigned index = 0; index < bytes.data.size(); ++index) {
    bytes.data[index] = value.bytes[index];
    bytes.part(index, 1).change_flags(value.undefined[index] ? flag::undefined : 0, flag::undefined);
  }
  end_publications(bytes);
  for (const auto& [start, publications] : value.publications) {
    make_publications(bytes.part(start, publications.size)) = publications;
  }
}

void AddressSpace::forget_synchronization() {
  clear_flag(*this, std::exchange(publications_, {}), flag::published);
  clear_flag(*this, std::exchange(histories_, {}), flag::remembered);
  watchers_.clear();
}

// A sum, because the order in which regions were first touched is no part of the state.
Key AddressSpace::key_of_contents() const {
  Key sum;
  for (const Region& region : regions_) {
    sum += region.key(undefined);
  }
  return sum;
}

}  // namespace gridlock::sim
