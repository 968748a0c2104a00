#include "sim/report/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "model/ordering.hpp"

namespace gridlock::sim {

std::string value_text(detail::Element type, std::uint64_t size, std::uint64_t bits) {
  using Kind = detail::Element::Kind;
  if (size > sizeof(bits)) return counted(size, "byte");
  const std::uint64_t unused_bits = 64 - (8 * size);
  switch (type.size == size ? type.kind : Kind::other) {
    case Kind::unsigned_integer: return std::to_string(bits);
    case Kind::signed_integer: return std::to_string(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits);
    case Kind::floating:
      return size == sizeof(float) ? fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                                   : fmt::format("{}", std::bit_cast<double>(bits));
    case Kind::other: break;
  }
  return fmt::format("{:#x}", bits);
}

std::string describe(const model::Mbarrier& counts) {
  const std::string bytes = counts.tx != 0 ? fmt::format(", {} bytes pending", counts.tx) : "";
  // An arrival that waits for copies raises the count for a while.
  const std::string of = counts.pending <= counts.expected ? fmt::format(" of {}", counts.expected) : "";
  return fmt::format("phase {}, {}{} arrivals pending{}", counts.phase, counts.pending, of, bytes);
}

std::string_view name_of(model::Scope scope) {
  constexpr std::array<std::string_view, model::kScopeCount> kNames{"block", "cluster", "device", "system"};
  return kNames[model::index_of(scope)];
}

std::string_view family_of(model::GroupKind kind) {
  constexpr auto kFamilies = std::to_array<std::string_view>({"cp.async", "cp.async.bulk", "wgmma"});
  return kFamilies.at(static_cast<std::size_t>(kind));
}

std::string_view fence_call(model::Scope scope) {
  constexpr std::array<std::string_view, model::kScopeCount> kCalls{"__threadfence_block()", "__threadfence_cluster()",
                                                                    "__threadfence()", "__threadfence_system()"};
  return kCalls[model::index_of(scope)];
}

std::string ranges_of(const std::vector<unsigned>& sorted) {
  constexpr unsigned kMostRanges = 4;
  std::string text;
  unsigned ranges = 0;
  for (auto first = sorted.begin(); first != sorted.end(); ++ranges) {
    if (ranges == kMostRanges) return text + ", ...";
    auto last = std::adjacent_find(first, sorted.end(), [](unsigned a, unsigned b) { return b != a + 1; });
    if (last == sorted.end()) --last;
    text += fmt::format("{}{}", ranges == 0 ? "" : ", ", *first);
    if (last != first) text += fmt::format("-{}", *last);
    first = last + 1;
  }
  return text;
}

std::string named_ranges(std::string_view noun, const std::vector<unsigned>& sorted) {
  return fmt::format("{}{} {}", noun, sorted.size() > 1 ? "s" : "", ranges_of(sorted));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace gridlock::sim
