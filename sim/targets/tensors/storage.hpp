// The memory of one of torch's storages. It lies on the host, and kernels see it at an address of the device.
#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <vector>

#include "sim/targets/tensors/uses.hpp"

namespace gridlock::sim::tensors {

/// What a storage holds at some time.
struct Contents {
  std::vector<std::byte> bytes{};
  std::vector<std::uint8_t> flags{};  ///< As in Storage.
};

struct Storage {
  std::span<std::byte> bytes{};       ///< torch owns them.
  std::vector<std::uint8_t> flags{};  ///< `flag::undefined` for each byte that nothing wrote. Empty if there is none.
  Call made_by{};
  StreamId stream = 0;  ///< On which it was allocated.
  bool is_pinned = false;

  Pointer address = 0;  ///< Given when it is first asked for.
  std::set<StreamId> recorded_streams{};
  Uses uses{};
  Uses uses_of_freed_memory{};  ///< Of the storage whose memory torch's allocator may have given to this one.

  /// Also fills it with a value that no test expects.
  void leave_unwritten();
  void define(const ByteSet& written);
  [[nodiscard]] std::optional<std::uint64_t> first_unwritten(const ByteSet& read) const;

  [[nodiscard]] Contents contents() const { return {.bytes = {bytes.begin(), bytes.end()}, .flags = flags}; }
  void set(Contents contents);
};

/// A storage as a launch finds it. It stays valid when the storage changes or is freed.
struct Buffer {
  Allocation allocation{};
  std::shared_ptr<const Contents> contents{};
};

}  // namespace gridlock::sim::tensors
