#include "sim/fiber/stack_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "sim/fiber/sanitizer.hpp"

namespace gridlock::sim {
namespace {

constexpr std::size_t kStacksPerMapping = 64;
constexpr int kMaxGuards = 16000;
constexpr std::size_t kCanaryBytes = 16;
constexpr std::size_t kShifts = 5;
constexpr std::size_t kShiftBytes = 256;
constexpr std::byte kCanary{0xc5};

std::atomic<int> guards_in_process = 0;

std::size_t page_bytes() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

}  // namespace

bool Stack::trampled_neighbour() const {
  if (guarded) return false;
  const std::span canary(memory.data() - page_bytes() - kCanaryBytes, kCanaryBytes);
  return std::ranges::any_of(canary, [](std::byte each) { return each != kCanary; });
}

// Each stride holds a page that may be a guard, the stack, and the canary for the stack above.
StackPool::StackPool(std::size_t stack_bytes) : stride_(((stack_bytes / page_bytes()) + 3) * page_bytes()) {}

StackPool::~StackPool() {
  for (std::byte* mapping : mappings_) {
    sanitizer::unpoison({mapping, stride_ * kStacksPerMapping});
    munmap(mapping, stride_ * kStacksPerMapping);
  }
  guards_in_process -= guards_;
}

Stack StackPool::allocate() {
  const std::size_t index = allocated_ % kStacksPerMapping;
  if (allocated_ == mappings_.size() * kStacksPerMapping) {
    const std::size_t bytes = stride_ * kStacksPerMapping;
    void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    // A fiber touches one or two pages of its stack; huge pages would commit it all.
    madvise(mapping, bytes, MADV_NOHUGEPAGE);
    mappings_.push_back(static_cast<std::byte*>(mapping));
  }
  const std::span stride(mappings_.back() + (index * stride_), stride_);
  const bool guarded = index == 0 || guards_in_process < kMaxGuards;
  if (guarded) {
    if (mprotect(stride.data(), page_bytes(), PROT_NONE) != 0) throw std::bad_alloc();
    ++guards_;
    ++guards_in_process;
  }
  ++allocated_;
  std::ranges::fill(stride.last(kCanaryBytes), kCanary);
  // If every stack ended at the same offset in its page, they would all compete for the same few cache sets. The shift
  // is small, so that a thread's frames still fit one page.
  const std::size_t shift = allocated_ % kShifts * kShiftBytes;
  return {.memory = stride.subspan(page_bytes(), stride_ - page_bytes() - kCanaryBytes - shift), .guarded = guarded};
}

}  // namespace gridlock::sim
