// All the storages of the device, their addresses, and what is left of those that were freed.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sim/device/device_memory.hpp"
#include "sim/targets/tensors/kernel_launch.hpp"
#include "sim/targets/tensors/storage.hpp"

namespace gridlock::sim::tensors {

class Storages {
 public:
  /// `order` must outlive it, and it must outlive its storages.
  explicit Storages(const StreamOrder& order) : order_(order) {}

  std::shared_ptr<Storage> add(Storage made);

  /// Whether it lies where storages do, or just before one.
  static bool is_of_device(Pointer pointer);

  /// 0 for a storage of no bytes.
  Pointer address_of(const std::shared_ptr<Storage>& storage);

  /// The one that holds `pointer`, or that it has just overrun.
  [[nodiscard]] std::shared_ptr<Storage> near(Pointer pointer) const;

  /// Those that the parameters point to, and those that any of them holds a pointer to.
  [[nodiscard]] std::vector<Buffer> reached_from(const std::vector<Parameter>& parameters) const;

  void forget_freed() { freed_.clear(); }

 private:
  /// torch's allocator reuses a block for the same stream, and rounds its size.
  using BlockKind = std::pair<StreamId, std::uint64_t>;

  static BlockKind kind_of(const Storage& storage);
  void remove(Storage& storage);

  const StreamOrder& order_;
  std::map<Pointer, std::weak_ptr<Storage>> by_address_;
  Pointer next_ = kFirstReservedAddress;
  std::multimap<BlockKind, Uses> freed_;  ///< Only those that other streams may still be using.
};

}  // namespace gridlock::sim::tensors
