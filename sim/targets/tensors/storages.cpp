#include "sim/targets/tensors/storages.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gridlock::sim::tensors {
namespace {

constexpr Pointer kEndOfAddresses = ptx::start_of(ptx::Area::shared);

/// With a margin on either side, so that an overrun lands in no other storage.
std::uint64_t room_for(const Storage& storage) {
  return (storage.bytes.size() / ptx::kAllocationMargin + 3) * ptx::kAllocationMargin;
}

}  // namespace

bool Storages::is_of_device(Pointer pointer) {
  return pointer >= kFirstReservedAddress - ptx::kAllocationMargin && pointer < kEndOfAddresses;
}

Storages::BlockKind Storages::kind_of(const Storage& storage) {
  constexpr std::uint64_t kGranule = 512;
  return {storage.stream, (storage.bytes.size() + kGranule - 1) / kGranule};
}

std::shared_ptr<Storage> Storages::add(Storage made) {
  if (const auto reused = freed_.find(kind_of(made)); reused != freed_.end() && !made.is_pinned)
    made.uses_of_freed_memory = std::move(freed_.extract(reused).mapped());
  return {new Storage(std::move(made)), [this](Storage* storage) { remove(*std::unique_ptr<Storage>(storage)); }};
}

void Storages::remove(Storage& storage) {
  by_address_.erase(storage.address);
  for (const StreamId stream : storage.recorded_streams) {
    storage.uses.forget_stream(stream);
  }
  for (Uses* uses : {&storage.uses, &storage.uses_of_freed_memory}) {
    if (!storage.is_pinned && !uses->all_precede(storage.stream, order_))
      freed_.emplace(kind_of(storage), std::move(*uses));
  }
}

// An address is used again only when all have been, so that a pointer to a freed storage points to nothing.
Pointer Storages::address_of(const std::shared_ptr<Storage>& storage) {
  if (storage->address != 0 || storage->bytes.empty()) return storage->address;
  const std::uint64_t room = room_for(*storage);
  if (next_ + room >= kEndOfAddresses) next_ = kFirstReservedAddress;
  for (auto taken = by_address_.lower_bound(next_); taken != by_address_.end() && taken->first < next_ + room;
       ++taken) {
    next_ = taken->first + room_for(*taken->second.lock());
  }
  by_address_[next_] = storage;
  return storage->address = std::exchange(next_, next_ + room);
}

std::shared_ptr<Storage> Storages::near(Pointer pointer) const {
  const auto above = by_address_.upper_bound(pointer + ptx::kAllocationMargin / 2);
  if (above == by_address_.begin()) return nullptr;
  std::shared_ptr<Storage> storage = std::prev(above)->second.lock();
  return pointer < storage->address + storage->bytes.size() + ptx::kAllocationMargin ? storage : nullptr;
}

std::vector<Buffer> Storages::reached_from(const std::vector<Parameter>& parameters) const {
  std::vector<Buffer> buffers;
  std::set<Pointer> seen;
  const auto follow = [&](std::span<const std::byte> bytes, const auto& name_of, detail::Element element) {
    for (std::size_t index = 0; index < bytes.size() / sizeof(Pointer); ++index) {
      const Pointer word = load_bits(&bytes[index * sizeof(Pointer)], sizeof(Pointer));
      if (!is_of_device(word)) continue;
      const std::shared_ptr<Storage> storage = near(word);
      if (!storage || !seen.insert(storage->address).second) continue;
      buffers.push_back({.allocation = {.bytes = storage->bytes.size(),
                                        .base = storage->address,
                                        .name = name_of(index),
                                        .element = element,
                                        .made_by = storage->made_by.as_host_call()},
                         .contents = std::make_shared<Contents>(storage->contents())});
    }
  };
  for (const Parameter& parameter : parameters) {
    follow(parameter.bytes, [&](std::size_t /*index*/) { return parameter.name; }, parameter.element);
  }
  for (std::size_t next = 0; next < buffers.size(); ++next) {  // NOLINT(modernize-loop-convert): the list grows.
    const std::string table = buffers[next].allocation.name;
    follow(buffers[next].contents->bytes, [&](std::size_t index) { return fmt::format("{}[{}]", table, index); }, {});
  }
  return buffers;
}

}  // namespace gridlock::sim::tensors
