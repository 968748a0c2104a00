#include "sim/ptx/syntax/names.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace gridlock::ptx::syntax {
namespace {

struct NumberedName {
  std::string_view stem;
  unsigned number = 0;
};

std::optional<NumberedName> split_number(std::string_view name) {
  std::size_t stem = name.size();
  while (stem > 0 && name[stem - 1] >= '0' && name[stem - 1] <= '9') {
    --stem;
  }
  unsigned number = 0;
  if (std::from_chars(name.data() + stem, name.data() + name.size(), number).ec != std::errc{}) return std::nullopt;
  return NumberedName{name.substr(0, stem), number};
}

bool is_in_range(std::string_view name, std::string_view stem, unsigned count) {
  const std::optional<NumberedName> parts = split_number(name);
  return parts && parts->stem == stem && parts->number < count;
}

}  // namespace

void Names::close_scope() {
  for (; !entries_.empty() && entries_.back().depth == depth_; entries_.pop_back()) {
    const Entry& entry = entries_.back();
    Index& index = entry.binding.range ? ranges_ : singles_;
    if (entry.hides == kNone) {
      index.erase(entry.binding.name);
    } else {
      index[entry.binding.name] = entry.hides;
    }
  }
  --depth_;
}

bool Names::declare(const Binding& binding) {
  std::uint32_t& newest = (binding.range ? ranges_ : singles_).try_emplace(binding.name, kNone).first->second;
  if (newest != kNone && entries_[newest].depth == depth_) return false;
  entries_.push_back({binding, depth_, newest});
  newest = static_cast<std::uint32_t>(entries_.size() - 1);
  return true;
}

Names::Found Names::find(std::string_view name) const {
  const Found in_range = find_in_ranges(name);
  const auto single = singles_.find(name);
  if (single == singles_.end()) return in_range;
  const Entry& entry = entries_[single->second];
  return in_range.depth > entry.depth ? in_range : Found{&entry.binding, 0, entry.depth};
}

Names::Found Names::find_in_ranges(std::string_view name) const {
  const std::optional<NumberedName> parts = split_number(name);
  if (!parts) return {};
  const auto newest = ranges_.find(parts->stem);
  if (newest == ranges_.end()) return {};
  for (std::uint32_t index = newest->second; index != kNone; index = entries_[index].hides) {
    const Entry& entry = entries_[index];
    if (parts->number < entry.binding.range) return {&entry.binding, parts->number, entry.depth};
  }
  return {};
}

bool is_special_register(std::string_view name) {
  // clang-format off
  static constexpr auto kVectors = std::to_array<std::string_view>({
      "%tid", "%ntid", "%ctaid", "%nctaid", "%clusterid", "%nclusterid", "%cluster_ctaid", "%cluster_nctaid",
  });
  static constexpr auto kScalars = std::to_array<std::string_view>({
      "%laneid", "%warpid", "%nwarpid", "%smid", "%nsmid", "%gridid", "%current_graph_exec",
      "%is_explicit_cluster", "%cluster_ctarank", "%cluster_nctarank",
      "%lanemask_eq", "%lanemask_le", "%lanemask_lt", "%lanemask_ge", "%lanemask_gt",
      "%clock", "%clock_hi", "%clock64", "%globaltimer", "%globaltimer_lo", "%globaltimer_hi",
      "%total_smem_size", "%aggr_smem_size", "%dynamic_smem_size",
      "%reserved_smem_offset_begin", "%reserved_smem_offset_end", "%reserved_smem_offset_cap",
  });
  // clang-format on
  if (name.size() > 2 && name[name.size() - 2] == '.' && name.find_last_of("xyzw") == name.size() - 1) {
    return std::ranges::count(kVectors, name.substr(0, name.size() - 2)) != 0;
  }
  if (name.ends_with("_64")) return is_in_range(name.substr(0, name.size() - 3), "%pm", 8);
  return std::ranges::count(kVectors, name) != 0 || std::ranges::count(kScalars, name) != 0 ||
         is_in_range(name, "%pm", 8) || is_in_range(name, "%envreg", 32) ||
         is_in_range(name, "%reserved_smem_offset_", 2);
}

}  // namespace gridlock::ptx::syntax
