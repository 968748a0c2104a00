#include "sim/cuda/host/shared_pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <system_error>

#include "sim/base/unsupported.hpp"
#include "sim/cuda/memory.hpp"

namespace gridlock::sim::cuda {
namespace {

int protection_of(Leave leave) {
  if (leave == Leave::nothing) return PROT_NONE;
  return leave == Leave::read ? PROT_READ : PROT_READ | PROT_WRITE;
}

bool change_protection(ByteRange pages, Leave leave) {
  return pages.empty() || mprotect(address_of(pages.first), pages.size(), protection_of(leave)) == 0;
}

/// Those that hold nothing else.
ByteRange inner_pages_of(const SharedBuffer& buffer) {
  if (!buffer.is_registered()) return buffer.pages;
  return {pages_round({buffer.bytes.first, buffer.bytes.first}).end, buffer.bytes.end / kPageBytes * kPageBytes};
}

std::span<Leave> leave_of(SharedBuffer& buffer, ByteRange pages) {
  return std::span(buffer.leave).subspan((pages.first - buffer.pages.first) / kPageBytes, pages.size() / kPageBytes);
}

}  // namespace

SharedPages& shared_pages() {
  static SharedPages pages;
  return pages;
}

void SharedPages::add(const Allocation& allocation) {
  const ByteRange bytes{allocation.base, allocation.base + allocation.bytes};
  SharedBuffer buffer{.allocation = &allocation, .bytes = bytes, .pages = pages_round(bytes)};
  buffer.leave.assign(buffer.pages.size() / kPageBytes, Leave::write);
  buffer.is_read_only = buffer.is_registered() && !change_protection(buffer.pages, Leave::write);
  buffers_.insert_or_assign(bytes.first, std::move(buffer));
}

void SharedPages::drop_freed() {
  const std::size_t dropped = std::erase_if(buffers_, [this](const auto& each) {
    const SharedBuffer& buffer = each.second;
    if (!buffer.allocation->freed_by) return false;
    if (buffer.alias != nullptr) munmap(buffer.alias, buffer.pages.size());
    if (buffer.is_registered()) protect(buffer, buffer.pages, Leave::write);
    return true;
  });
  if (dropped != 0) list_closed_edges();
}

void SharedPages::clear(void (*on_alias)(const SharedBuffer&)) {
  for (const SharedBuffer& buffer : buffers_ | std::views::values) {
    if (buffer.alias == nullptr) continue;
    if (!buffer.allocation->freed_by) on_alias(buffer);
    munmap(buffer.alias, buffer.pages.size());
  }
  buffers_.clear();
  edge_count_ = 0;
}

bool SharedPages::has_registered() const {
  return std::ranges::any_of(buffers_ | std::views::values, &SharedBuffer::is_registered);
}

Leave SharedPages::leave_for(ByteRange bytes) {
  Leave least = Leave::write;
  for_each_near(bytes, [&](SharedBuffer& buffer) {
    if (!buffer.is_all_open)
      least = std::min(least, std::ranges::min(leave_of(buffer, pages_round(bytes).within(buffer.pages))));
  });
  return least;
}

// Each run of like pages is a mapping to the kernel, which allows a process only so many.
void SharedPages::protect(const SharedBuffer& buffer, ByteRange pages, Leave leave) {
  const ByteRange inner = pages.within(inner_pages_of(buffer));
  if (buffer.is_read_only) leave = std::min(leave, Leave::read);
  // Registered memory may have been unmapped under us.
  if (change_protection(inner, leave) || buffer.is_registered()) return;
  throw Unsupported("pinned or managed memory in this many separate pieces is not supported");
}

void SharedPages::set(SharedBuffer& buffer, ByteRange pages, Leave leave) {
  protect(buffer, pages, leave);
  std::ranges::fill(leave_of(buffer, pages), leave);
  const bool is_whole = pages.holds(buffer.pages);
  buffer.is_all_open = leave == Leave::write && (is_whole || buffer.is_all_open);
  buffer.is_all_closed = leave == Leave::nothing && (is_whole || buffer.is_all_closed);
  if (inner_pages_of(buffer).holds(pages)) return;
  for (const Pointer edge : {buffer.pages.first, buffer.pages.end - kPageBytes}) {
    Leave& of_edge = leave_of(buffer, {edge, edge + kPageBytes}).front();
    if (of_edge == Leave::read && !inner_pages_of(buffer).holds(edge)) of_edge = Leave::nothing;
  }
  list_closed_edges();
}

void SharedPages::set_all(SharedBuffer& buffer, Leave leave) {
  if (leave == Leave::write ? !buffer.is_all_open : !buffer.is_all_closed) set(buffer, buffer.pages, leave);
}

void SharedPages::open_all() {
  if (!may_be_closed({0, ~Pointer{0}})) return;
  for (SharedBuffer& buffer : buffers_ | std::views::values) {
    set_all(buffer, Leave::write);
  }
  for (Hull& hull : hulls_) {
    hull.first = hull.end = 0;
  }
}

void SharedPages::close_all() {
  for (SharedBuffer& buffer : buffers_ | std::views::values) {
    Hull& hull = hulls_.at(buffer.is_registered() ? 1 : 0);
    hull.first = hull.end == 0 ? buffer.pages.first : std::min(hull.first.load(), buffer.pages.first);
    hull.end = std::max(hull.end.load(), buffer.pages.end);
    set_all(buffer, Leave::nothing);
  }
}

void SharedPages::open_all_without_alias() {
  for (SharedBuffer& buffer : buffers_ | std::views::values) {
    if (buffer.alias == nullptr) set_all(buffer, Leave::write);
  }
}

// Only shared pages can be mapped twice. They are private at first so that a copy of the process gets its own.
void SharedPages::give_aliases(void (*on_alias)(const SharedBuffer&)) {
  for (SharedBuffer& buffer : buffers_ | std::views::values) {
    if (buffer.alias != nullptr || buffer.is_registered()) continue;
    void* const view = address_of(buffer.pages.first);
    const std::size_t size = buffer.pages.size();
    set_all(buffer, Leave::write);
    void* const alias = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (alias == MAP_FAILED) throw std::bad_alloc();
    std::memcpy(alias, view, size);
    if (mremap(alias, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, view) == MAP_FAILED) {
      throw std::system_error(errno, std::generic_category(), "mremap");
    }
    buffer.alias = static_cast<std::byte*>(alias);
    on_alias(buffer);
  }
}

void SharedPages::lift(ByteRange bytes) {
  for_each_near(bytes, [&](const SharedBuffer& buffer) { protect(buffer, pages_round(bytes), Leave::write); });
}

void SharedPages::restore(ByteRange bytes) {
  for_each_near(bytes, [&](const SharedBuffer& buffer) {
    const ByteRange pages = pages_round(bytes).within(buffer.pages);
    for (ByteRange run{pages.first, pages.first}; run.first != pages.end; run.first = run.end) {
      while (run.end != pages.end && buffer.leave_at(run.end) == buffer.leave_at(run.first)) {
        run.end += kPageBytes;
      }
      protect(buffer, run, buffer.leave_at(run.first));
    }
  });
}

void SharedPages::list_closed_edges() {
  edge_count_ = 0;
  for (const SharedBuffer& buffer : buffers_ | std::views::values) {
    for (const Pointer edge : {buffer.pages.first, buffer.pages.end - kPageBytes}) {
      const bool is_listed = edge_count_ != 0 && (closed_edges_.at(edge_count_ - 1) & ~kReadOnlyMark) == edge;
      if (is_listed || inner_pages_of(buffer).holds(edge) || buffer.leave_at(edge) == Leave::write) continue;
      if (edge_count_ == kMostEdges) throw Unsupported("more than 2048 registered ranges at once are not supported");
      closed_edges_.at(edge_count_++) = edge | (buffer.is_read_only ? kReadOnlyMark : 0);
    }
  }
}

void SharedPages::open_edges() {
  if (std::exchange(are_edges_open_, true)) return;
  for (const Pointer edge : std::span(closed_edges_).first(edge_count_)) {
    change_protection(pages_round({edge, edge + 1}), (edge & kReadOnlyMark) != 0 ? Leave::read : Leave::write);
  }
}

void SharedPages::close_edges() {
  if (!std::exchange(are_edges_open_, false)) return;
  for (const Pointer edge : std::span(closed_edges_).first(edge_count_)) {
    change_protection(pages_round({edge, edge + 1}), Leave::nothing);
  }
}

}  // namespace gridlock::sim::cuda
