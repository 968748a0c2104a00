#include "sim/check/shadow.hpp"

#include <algorithm>
#include <ranges>

namespace gridlock::sim {
namespace {

constexpr std::size_t kLinesPerPage = kShadowPageBytes / kLineBytes;

void spell_out(const RangeRecord& range, ShadowLine& line) {
  const LineRecord record{.bytes = ~ByteMask{0},
                          .warp = range.actor,
                          .lanes = 1,
                          .tick = range.tick,
                          .site = range.site,
                          .size = kLineBytes,
                          .is_disjoint = true};
  if (!range.is_write) return line.reads.push_back(record);
  line.writes = {record};
  line.reads.clear();
}

void make_lines(std::vector<ShadowLine>& page, std::size_t index, std::span<const RangeRecord> ranges) {
  page.resize(kLinesPerPage);
  for (const RangeRecord& range : ranges) {
    if (!range.overlaps(index, index + 1)) continue;
    for (ShadowLine& line : page) {
      spell_out(range, line);
    }
  }
}

}  // namespace

inline ShadowSpace::Pages& ShadowSpace::pages_of(RegionId region) {
  auto found = std::ranges::lower_bound(regions_, region, {}, &Pages::region);
  if (found == regions_.end() || found->region != region) found = regions_.insert(found, {.region = region});
  return *found;
}

ShadowLine& ShadowSpace::line_at(RegionId region, std::uint32_t offset) {
  Pages& found = pages_of(region);
  const std::size_t index = offset / kShadowPageBytes;
  if (index >= found.pages.size()) found.pages.resize(index + 1);
  std::vector<ShadowLine>& page = found.pages[index];
  if (page.empty()) make_lines(page, index, found.ranges);
  return page[offset / kLineBytes % kLinesPerPage];
}

bool ShadowSpace::add_range(RegionId region, const RangeRecord& record, const ClockTree& clock) {
  constexpr std::size_t kMostRanges = 256;
  std::vector<RangeRecord>& ranges = pages_of(region).ranges;
  const auto follows = [&](const RangeRecord& earlier) {
    return earlier.actor == record.actor || clock.knows(earlier.actor, earlier.tick);
  };
  const auto may_race = [&](const RangeRecord& earlier) {
    return earlier.overlaps(record.first_page, record.end_page) && (earlier.is_write || record.is_write) &&
           !follows(earlier);
  };
  if (ranges.size() >= kMostRanges || std::ranges::any_of(ranges, may_race)) return false;
  std::erase_if(ranges, [&](const RangeRecord& earlier) {
    const bool is_covered = record.first_page <= earlier.first_page && earlier.end_page <= record.end_page;
    return is_covered && (record.is_write || !earlier.is_write) && follows(earlier);
  });
  ranges.push_back(record);
  return true;
}

std::size_t ShadowSpace::next_page_with_lines(RegionId region, std::size_t first, std::size_t end) {
  const auto& pages = pages_of(region).pages;
  for (std::size_t page = first; page < std::min(end, pages.size()); ++page) {
    if (!pages[page].empty()) return page;
  }
  return end;
}

void ShadowSpace::clear() {
  // Each launch has a region of its own for dynamic shared memory.
  constexpr std::size_t kMostRegionsKept = 16;
  if (regions_.size() > kMostRegionsKept) regions_.clear();
  for (Pages& region : regions_) {
    for (std::vector<ShadowLine>& page : region.pages) {
      for (ShadowLine& line : page) {
        line.words = std::vector<ShadowWord>();
        line.writes.clear();
        line.reads.clear();
        line.reads_after_pruning = 0;
      }
    }
  }
  access_lists_.clear();
}

const AccessLists* ShadowSpace::records_of(Address address, std::vector<Record>& records) const {
  const auto found = std::ranges::find(regions_, address.region, &Pages::region);
  const auto offset = static_cast<std::size_t>(address.offset);
  const std::size_t page = offset / kLineBytes / kLinesPerPage;
  if (found == regions_.end() || page >= found->pages.size() || found->pages[page].empty()) return nullptr;
  const ShadowLine& line = found->pages[page][offset / kLineBytes % kLinesPerPage];
  if (line.words.empty()) return nullptr;
  const ShadowWord& word = line.words[offset % kLineBytes / kWordBytes];
  if (word.write.bytes != 0) records.push_back(word.write);
  if (word.read.bytes != 0) records.push_back(word.read);
  if (word.accesses == 0) return nullptr;
  const AccessLists& accesses = access_lists_[word.accesses - 1];
  for (const RecordList* list :
       {&accesses.weak_writes, &accesses.weak_reads, &accesses.strong_writes, &accesses.strong_reads}) {
    records.insert(records.end(), list->records.begin(), list->records.end());
  }
  return &accesses;
}

AccessLists& ShadowSpace::accesses_of(ShadowWord& word) {
  if (word.accesses != 0) return access_lists_[word.accesses - 1];
  AccessLists& accesses = access_lists_.emplace_back();
  if (word.write.bytes != 0) accesses.weak_writes.records.push_back(word.write);
  if (word.read.bytes != 0) accesses.weak_reads.records.push_back(word.read);
  word = {.write = {}, .read = {}, .accesses = static_cast<std::uint32_t>(access_lists_.size())};
  return accesses;
}

void ShadowSpace::note_use(const ShadowLine& line, RegionUse& use) const {
  use.is_read |= !line.reads.empty();
  use.is_written |= !line.writes.empty();
  for (const ShadowWord& word : line.words) {
    use.is_read |= word.read.bytes != 0;
    use.is_written |= word.write.bytes != 0;
    if (word.accesses == 0) continue;
    const AccessLists& lists = access_lists_[word.accesses - 1];
    const bool has_strong_write = !lists.strong_writes.records.empty() || !lists.newest_writes.empty();
    use.is_read |= !lists.weak_reads.records.empty() || !lists.strong_reads.records.empty() || has_strong_write;
    use.is_written |= !lists.weak_writes.records.empty() || has_strong_write;
  }
}

Unfollowed ShadowSpace::unfollowed_in(const ShadowLine& line, const ClockTree& clock, ActorId own) const {
  const auto follows_warp = [&](const LineRecord& record) {
    return record.warp == own || clock.knows_lanes(record.warp, record.lanes, record.tick);
  };
  if (!std::ranges::all_of(line.writes, follows_warp)) return Unfollowed::write;
  Unfollowed found = std::ranges::all_of(line.reads, follows_warp) ? Unfollowed::nothing : Unfollowed::read;
  const auto judge = [&](const Record& record) {
    if (record.bytes == 0 || record.actor == own || clock.knows(record.actor, record.tick)) return;
    found = std::max(found, record.is_write() ? Unfollowed::write : Unfollowed::read);
  };
  for (const ShadowWord& word : line.words) {
    judge(word.write);
    judge(word.read);
    if (word.accesses == 0) continue;
    const AccessLists& lists = access_lists_[word.accesses - 1];
    for (const RecordList* list : {&lists.weak_writes, &lists.weak_reads, &lists.strong_writes, &lists.strong_reads}) {
      std::ranges::for_each(list->records, judge);
    }
  }
  return found;
}

Unfollowed ShadowSpace::unfollowed_in(Range range, const ClockTree& clock, ActorId own) const {
  const auto region = std::ranges::lower_bound(regions_, range.start.region, {}, &Pages::region);
  if (region == regions_.end() || region->region != range.start.region) return Unfollowed::nothing;
  const auto first = static_cast<std::size_t>(range.start.offset);
  const std::size_t end =
      std::min((first + range.bytes + kLineBytes - 1) / kLineBytes, region->pages.size() * kLinesPerPage);
  Unfollowed found = Unfollowed::nothing;
  for (const RangeRecord& each : region->ranges) {
    const bool overlaps =
        each.overlaps(first / kShadowPageBytes, (first + range.bytes + kShadowPageBytes - 1) / kShadowPageBytes);
    if (!overlaps || each.actor == own || clock.knows(each.actor, each.tick)) continue;
    found = std::max(found, each.is_write ? Unfollowed::write : Unfollowed::read);
  }
  for (std::size_t line = first / kLineBytes; line < end && found != Unfollowed::write; ++line) {
    const std::vector<ShadowLine>& page = region->pages[line / kLinesPerPage];
    if (!page.empty()) found = std::max(found, unfollowed_in(page[line % kLinesPerPage], clock, own));
  }
  return found;
}

std::vector<RegionUse> ShadowSpace::regions_used() const {
  std::vector<RegionUse> uses;
  for (const Pages& each : regions_) {
    RegionUse& use = uses.emplace_back(RegionUse{.region = each.region});
    for (const RangeRecord& range : each.ranges) {
      (range.is_write ? use.is_written : use.is_read) = true;
    }
    for (const ShadowLine& line : each.pages | std::views::join) {
      note_use(line, use);
    }
  }
  return uses;
}

}  // namespace gridlock::sim
