#include "sim/targets/tensors/footprint.hpp"

#include <bit>
#include <map>

namespace gridlock::sim::tensors {
namespace {

class Footprint {
 public:
  Footprint(ShadowSpace& shadow, RegionId region) : shadow_(shadow), region_(region) {}

  void add_line(std::uint32_t start) {
    const ShadowLine& line = shadow_.line_at(region_, start);
    for (const LineRecord& record : line.writes) {
      masks_[{.site = record.site, .is_write = true}] |= record.bytes;
    }
    for (const LineRecord& record : line.read_records()) {
      masks_[{.site = record.site}] |= record.bytes;
    }
    for (std::uint32_t offset = 0; offset < line.words.size() * kWordBytes; offset += kWordBytes) {
      add_word(start, offset);
    }
    for (auto& [way, mask] : masks_) {
      if (mask != 0) append(bytes_[way], start, std::exchange(mask, 0));
    }
  }

  std::vector<Use> take_uses(const ptx::Tables& tables) {
    std::vector<Use> uses;
    uses.reserve(bytes_.size());
    for (auto& [way, bytes] : bytes_) {
      uses.push_back({.bytes = std::move(bytes),
                      .is_write = way.is_write,
                      .is_atomic = way.is_atomic,
                      .kernel_lines = own_lines(tables.sites.stack(way.site))});
    }
    return uses;
  }

 private:
  struct Way {
    SiteId site = 0;
    bool is_write = false;
    bool is_atomic = false;

    auto operator<=>(const Way&) const = default;
  };

  void add_word(std::uint32_t line_start, std::uint32_t offset) {
    records_.clear();
    shadow_.records_of({.region = region_, .offset = line_start + offset}, records_);
    for (const Record& record : records_) {
      const bool is_volatile_data = record.usage.is_volatile() && record.usage.role() != model::Role::flag;
      const bool is_atomic = record.is_strong() && record.scope >= model::Scope::device && !is_volatile_data;
      masks_[{record.site, record.is_write(), is_atomic}] |= ByteMask{record.bytes} << offset;
    }
  }

  static void append(ByteSet& bytes, std::uint64_t line_start, ByteMask mask) {
    if (mask == ~ByteMask{0}) return bytes.append({line_start, line_start + kLineBytes});
    for (std::uint64_t byte = line_start; mask != 0; ++byte, mask >>= 1U) {
      if ((mask & 1U) != 0) bytes.append({byte, byte + 1});
    }
  }

  ShadowSpace& shadow_;
  RegionId region_;
  std::vector<Record> records_;
  std::map<Way, ByteMask> masks_;  ///< Of the current line.
  std::map<Way, ByteSet> bytes_;
};

}  // namespace

std::vector<Use> footprint_in(const DeviceContext& device, ShadowSpace& shadow, RegionId region) {
  const std::size_t pages = (device.memory.at(region).bytes + kShadowPageBytes - 1) / kShadowPageBytes;
  Footprint footprint(shadow, region);
  for (std::size_t page = 0; (page = shadow.next_page_with_lines(region, page, pages)) < pages; ++page) {
    for (std::uint32_t offset = 0; offset < kShadowPageBytes; offset += kLineBytes) {
      footprint.add_line(static_cast<std::uint32_t>(page * kShadowPageBytes) + offset);
    }
  }
  return footprint.take_uses(device.surroundings.tables);
}

}  // namespace gridlock::sim::tensors
