#include "sim/targets/tensors/storage.hpp"

#include <algorithm>

#include "sim/engine/memory.hpp"

namespace gridlock::sim::tensors {

void Storage::leave_unwritten() {
  // Large in every type, and never a NaN, which would pass `error > limit`.
  constexpr std::byte kPoison{0x7b};
  std::ranges::fill(bytes, kPoison);
  flags.assign(bytes.size(), flag::undefined);
}

void Storage::define(const ByteSet& written) {
  if (flags.empty()) return;
  for (const ByteRange run : written.runs()) {
    const ByteRange inside = run.within({0, flags.size()});
    if (inside.empty()) continue;
    if (inside.size() == flags.size()) return flags.clear();
    std::ranges::fill(std::span(flags).subspan(inside.first, inside.size()), 0);
  }
}

std::optional<std::uint64_t> Storage::first_unwritten(const ByteSet& read) const {
  if (flags.empty()) return std::nullopt;
  for (const ByteRange run : read.runs()) {
    for (std::uint64_t offset = run.first; offset < std::min(run.end, flags.size()); ++offset) {
      if (flags[offset] != 0) return offset;
    }
  }
  return std::nullopt;
}

void Storage::set(Contents contents) {
  std::ranges::copy(contents.bytes, bytes.begin());
  flags = std::move(contents.flags);
}

}  // namespace gridlock::sim::tensors
