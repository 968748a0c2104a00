// Stacks for fibers, carved from large mappings.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace gridlock::sim {

struct Stack {
  std::span<std::byte> memory;
  bool guarded = false;  ///< An inaccessible page lies below. Otherwise another stack does, with a canary on top.

  [[nodiscard]] bool trampled_neighbour() const;
};

/// A guard page for each stack exhausts `vm.max_map_count` near 32,000 fibers, and an H100 holds 270,336 threads. So
/// the first 16,000 stacks of the process have one; later ones have a canary, and a guard page for each mapping.
class StackPool {
 public:
  explicit StackPool(std::size_t stack_bytes);
  StackPool(const StackPool&) = delete;
  StackPool& operator=(const StackPool&) = delete;
  ~StackPool();

  /// Throws std::bad_alloc.
  Stack allocate();

 private:
  std::size_t stride_;
  std::vector<std::byte*> mappings_;
  std::size_t allocated_ = 0;
  int guards_ = 0;
};

}  // namespace gridlock::sim
