#include "sim/engine/memory.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gridlock::sim {
namespace {

/// No strong access is larger, and each is aligned to its size.
constexpr std::int64_t kGroupBytes = 8;

std::int64_t group_start(const Bytes& bytes) {
  return bytes.address.offset / kGroupBytes * kGroupBytes;
}

std::int64_t end_offset(const Bytes& bytes) {
  return bytes.address.offset + std::ssize(bytes.data);
}

}  // namespace

Region& AddressSpace::add(RegionId id, std::vector<std::byte> bytes, bool defined) {
  std::vector<std::uint8_t> flags(bytes.size(), defined ? 0 : flag::undefined);
  return regions_.emplace_back(Region{.id = id, .bytes = std::move(bytes), .flags = std::move(flags)});
}

Region& AddressSpace::add_host_memory(RegionId id, std::span<std::byte> memory) {
  return regions_.emplace_back(
      Region{.id = id, .flags = std::vector<std::uint8_t>(memory.size()), .host_bytes = memory.data()});
}

void AddressSpace::free(RegionId id) {
  *find(id) = {.id = id, .is_freed = true};
  const std::uint64_t first = Address{.region = id}.key();
  publications_.erase(publications_.lower_bound(first), publications_.lower_bound(first + kMaxRegionBytes));
}

// Buffers are added in the order of their numbers. A block has only a few shared variables.
Region* AddressSpace::find(RegionId id) {
  if (const RegionId index = id - kFirstBuffer; index < regions_.size() && regions_[index].id == id) {
    return &regions_[index];
  }
  const auto found = std::ranges::find(regions_, id, &Region::id);
  return found == regions_.end() ? nullptr : &*found;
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
  if ((bytes.any_flags() & flag::published) == 0) return;
  for (std::int64_t start = group_start(bytes); start < end_offset(bytes); ++start) {
    const auto found = publications_.find(bytes.address.at(start).key());
    if (found == publications_.end() || start + found->second.size <= bytes.address.offset) continue;
    bytes_at(bytes.address.at(start), found->second.size).change_flags(0, flag::published);
    publications_.erase(found);
  }
}

void AddressSpace::forget_synchronization() {
  for (const auto& [key, publications] : publications_) {
    const Address address{.region = static_cast<RegionId>(key >> 32), .offset = static_cast<std::uint32_t>(key)};
    bytes_at(address, publications.size).change_flags(0, flag::published);
  }
  publications_.clear();
  watchers_.clear();
}

// Sums, because the order in which regions and locations were first touched is no part of the state.
void AddressSpace::hash_contents_into(Hasher& hasher) const {
  std::uint64_t sum = 0;
  for (const Region& region : regions_) {
    const auto unwritten = std::ranges::count_if(region.flags, [](auto each) { return (each & flag::undefined) != 0; });
    const std::byte* contents = region.host_bytes != nullptr ? region.host_bytes : region.bytes.data();
    sum += Hasher().add(region.id, unwritten).add_bytes({contents, region.flags.size()}).value();
  }
  hasher.add(sum);
}

void AddressSpace::hash_publications_into(Hasher& hasher) const {
  std::uint64_t sum = 0;
  for (const Region& region : regions_) {
    sum += Hasher().add(region.id).add_bytes(std::as_bytes(std::span(region.flags))).value();
  }
  for (const auto& [key, publications] : publications_) {
    Hasher one;
    publications.hash_into(one.add(key));
    sum += one.value();
  }
  hasher.add(sum);
}

}  // namespace gridlock::sim
