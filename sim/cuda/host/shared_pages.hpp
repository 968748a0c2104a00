// The pages of pinned, registered and managed memory. While an access by the host could race they are closed, so that
// it traps.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <map>
#include <vector>

#include "sim/device/host_accesses.hpp"

namespace gridlock::sim::cuda {

constexpr std::uint64_t kPageBytes = 4096;

constexpr ByteRange pages_round(ByteRange bytes) {
  return {bytes.first / kPageBytes * kPageBytes, (bytes.end + kPageBytes - 1) / kPageBytes * kPageBytes};
}

struct SharedBuffer {
  const Allocation* allocation = nullptr;
  ByteRange bytes{};
  ByteRange pages{};
  std::vector<Leave> leave{};  ///< Of each page.
  bool is_all_open = true;
  bool is_all_closed = false;
  bool is_read_only = false;

  /// Where the same pages are always open, once several threads may use them. Registered memory never has that.
  std::byte* alias = nullptr;

  [[nodiscard]] bool is_registered() const { return allocation->kind == MemoryKind::registered; }
  [[nodiscard]] Leave leave_at(Pointer pointer) const { return leave[(pointer - pages.first) / kPageBytes]; }
  [[nodiscard]] Pointer through_alias(Pointer pointer) const {
    return reinterpret_cast<Pointer>(alias) + (pointer - pages.first);
  }
};

class SharedPages {
 public:
  /// Needs no lock. False if none of these bytes can be in a closed page.
  [[nodiscard]] bool may_be_closed(ByteRange bytes) const {
    const auto overlaps = [&](const Hull& hull) {
      return bytes.first < hull.end.load(std::memory_order_relaxed) &&
             bytes.end > hull.first.load(std::memory_order_relaxed);
    };
    return overlaps(hulls_[0]) || overlaps(hulls_[1]);
  }

  void add(const Allocation& allocation);
  void drop_freed();

  /// All must be open. Calls `on_alias` with each buffer that loses one.
  void clear(void (*on_alias)(const SharedBuffer&));

  [[nodiscard]] bool empty() const { return buffers_.empty(); }
  [[nodiscard]] bool has_registered() const;

  /// Calls `visit` with each buffer whose pages hold some of these bytes. It allocates nothing.
  template <class Visit>
  void for_each_near(ByteRange bytes, Visit visit) {
    const ByteRange pages = pages_round(bytes);
    auto next = buffers_.lower_bound(pages.first);
    if (next != buffers_.begin() && std::prev(next)->second.pages.overlaps(pages)) --next;
    for (; next != buffers_.end() && next->first < pages.end; ++next) {
      visit(next->second);
    }
  }

  /// The least of any page that holds some of these bytes.
  [[nodiscard]] Leave leave_for(ByteRange bytes);

  void set(SharedBuffer& buffer, ByteRange pages, Leave leave);
  void open_all();
  void close_all();

  /// For the simulator, which must reach every buffer. Those with an alias stay as they are.
  void open_all_without_alias();

  /// Calls `on_alias` with each buffer that gets one. No other thread may be using those.
  void give_aliases(void (*on_alias)(const SharedBuffer&));

  // For one instruction or call, with no change to what is on record.
  void lift(ByteRange bytes);
  void restore(ByteRange bytes);

  // The first and last page of registered memory may hold anything else, the runtime's own objects too. So they are
  // open while a thread is in the runtime. These two touch nothing on the heap.
  void open_edges();
  void close_edges();
  [[nodiscard]] bool are_edges_open() const { return are_edges_open_; }

 private:
  struct Hull {
    std::atomic<Pointer> first{0};
    std::atomic<Pointer> end{0};
  };

  static constexpr std::size_t kMostEdges = 4096;
  static constexpr Pointer kReadOnlyMark = 1;  ///< In the low bits of an edge.

  void protect(const SharedBuffer& buffer, ByteRange pages, Leave leave);
  void set_all(SharedBuffer& buffer, Leave leave);
  void list_closed_edges();

  std::map<Pointer, SharedBuffer> buffers_;  ///< By their first byte.
  std::array<Hull, 2> hulls_;                ///< Of the runtime's own mappings, and of registered memory.
  std::array<Pointer, kMostEdges> closed_edges_{};
  std::size_t edge_count_ = 0;
  bool are_edges_open_ = false;
};

SharedPages& shared_pages();

}  // namespace gridlock::sim::cuda
