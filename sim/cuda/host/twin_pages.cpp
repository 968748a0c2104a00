#include "sim/cuda/host/twin_pages.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"

namespace gridlock::sim::cuda {
namespace {

struct Twin {
  SharedBuffer* buffer = nullptr;
  ByteRange bytes{};
  std::vector<std::byte> before{};
  SiteId site = 0;
};

std::vector<Twin> twins;

std::span<const std::byte> contents_of(ByteRange bytes) {
  return {static_cast<const std::byte*>(address_of(bytes.first)), bytes.size()};
}

void check_changes(const Twin& twin, ByteRange part) {
  const std::span<const std::byte> now = contents_of(twin.bytes);
  const auto has_changed = [&](Pointer byte) {
    return now[byte - twin.bytes.first] != twin.before[byte - twin.bytes.first];
  };
  for (ByteRange run{part.first, part.first}; run.first != part.end; run.first = run.end) {
    while (run.end != part.end && has_changed(run.end) == has_changed(run.first)) {
      ++run.end;
    }
    if (has_changed(run.first)) device().check({.bytes = run, .kind = AccessKind::write, .site = twin.site});
  }
}

void settle(const Twin& twin) {
  constexpr std::uint64_t kPartBytes = 128;
  for (Pointer first = twin.bytes.first; first < twin.bytes.end; first += kPartBytes) {
    const ByteRange part = twin.bytes.within({first, first + kPartBytes});
    const bool is_same = std::memcmp(address_of(first), &twin.before[first - twin.bytes.first], part.size()) == 0;
    if (!is_same && device().host_accesses().leave_after_finished_work(part) != Leave::write) check_changes(twin, part);
  }
  shared_pages().set(*twin.buffer, pages_round(twin.bytes), Leave::read);
}

}  // namespace

void open_with_twin(SharedBuffer& buffer, ByteRange page, SiteId site) {
  device().note(kHostPartlyChecked);
  shared_pages().set(buffer, page, Leave::write);
  const ByteRange bytes = page.within(buffer.bytes);
  const std::span<const std::byte> now = contents_of(bytes);
  twins.push_back({.buffer = &buffer, .bytes = bytes, .before = {now.begin(), now.end()}, .site = site});
}

void settle_twins() {
  std::ranges::for_each(std::exchange(twins, {}), settle);
}

void forget_twins() {
  twins.clear();
}

}  // namespace gridlock::sim::cuda
