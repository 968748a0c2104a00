#include "sim/check/shadow.hpp"

#include <algorithm>

namespace gridlock::sim {
namespace {

constexpr std::size_t kLinesPerPage = 8;

std::uint64_t hash_of(const Record& record) {
  if (record.bytes == 0) return 0;
  return Hasher()
      .add(record.actor, record.tick, record.site, record.bytes, record.strong_size, record.scope, record.kind)
      .value();
}

std::uint64_t hash_of(const Crowd& crowd) {
  std::uint64_t sum = 0;
  for (const RecordList* list : {&crowd.weak_writes, &crowd.weak_reads, &crowd.strong_writes, &crowd.strong_reads}) {
    for (const Record& record : list->records) {
      sum += hash_of(record);
    }
  }
  for (const Observation& observation : crowd.observations) {
    sum += Hasher().add(hash_of(observation.read), observation.source.chain).value();
  }
  return sum;
}

std::uint64_t hash_of(const ShadowLine& line, const std::vector<Crowd>& crowds) {
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < line.words.size(); ++index) {
    const ShadowWord& word = line.words[index];
    const std::uint64_t records =
        word.crowd != 0 ? hash_of(crowds[word.crowd - 1]) : hash_of(word.write) + hash_of(word.read);
    sum += records == 0 ? 0 : Hasher().add(index, records).value();
  }
  for (const std::vector<LineRecord>* records : {&line.writes, &line.reads}) {
    for (const LineRecord& record : *records) {
      Hasher hasher;
      hasher.add(records == &line.writes, record.bytes, record.bytes >> 64, record.warp, record.tick, record.site);
      model::for_each_lane(record.lanes, [&](unsigned lane) { hasher.add(lane, record.offsets[lane], record.size); });
      sum += hasher.value();
    }
  }
  return sum;
}

}  // namespace

ShadowLine& ShadowSpace::line_at(RegionId region, std::uint32_t offset) {
  auto found = std::ranges::lower_bound(regions_, region, {}, &Pages::region);
  if (found == regions_.end() || found->region != region)
    found = regions_.insert(found, {.region = region, .pages = {}});
  const std::size_t index = offset / kLineBytes;
  if (index / kLinesPerPage >= found->pages.size()) found->pages.resize((index / kLinesPerPage) + 1);
  std::vector<ShadowLine>& page = found->pages[index / kLinesPerPage];
  if (page.empty()) page.resize(kLinesPerPage);
  return page[index % kLinesPerPage];
}

std::span<const Observation> ShadowSpace::records_of(Address address, std::vector<Record>& records) const {
  const auto found = std::ranges::find(regions_, address.region, &Pages::region);
  const auto offset = static_cast<std::size_t>(address.offset);
  const std::size_t page = offset / kLineBytes / kLinesPerPage;
  if (found == regions_.end() || page >= found->pages.size() || found->pages[page].empty()) return {};
  const ShadowLine& line = found->pages[page][offset / kLineBytes % kLinesPerPage];
  if (line.words.empty()) return {};
  const ShadowWord& word = line.words[offset % kLineBytes / kWordBytes];
  if (word.write.bytes != 0) records.push_back(word.write);
  if (word.read.bytes != 0) records.push_back(word.read);
  if (word.crowd == 0) return {};
  const Crowd& crowd = crowds_[word.crowd - 1];
  for (const RecordList* list : {&crowd.weak_writes, &crowd.weak_reads, &crowd.strong_writes, &crowd.strong_reads}) {
    records.insert(records.end(), list->records.begin(), list->records.end());
  }
  return crowd.observations;
}

Crowd& ShadowSpace::crowd_of(ShadowWord& word) {
  if (word.crowd != 0) return crowds_[word.crowd - 1];
  Crowd& crowd = crowds_.emplace_back();
  if (word.write.bytes != 0) crowd.weak_writes.records.push_back(word.write);
  if (word.read.bytes != 0) crowd.weak_reads.records.push_back(word.read);
  word = {.write = {}, .read = {}, .crowd = static_cast<std::uint32_t>(crowds_.size())};
  return crowd;
}

// A sum, so that where and in which order a word's records are kept makes no difference.
std::uint64_t ShadowSpace::hash() const {
  std::uint64_t sum = 0;
  for (const Pages& region : regions_) {
    for (std::size_t page = 0; page < region.pages.size(); ++page) {
      std::size_t index = page * kLinesPerPage;
      for (const ShadowLine& line : region.pages[page]) {
        const std::uint64_t records = hash_of(line, crowds_);
        sum += records == 0 ? 0 : Hasher().add(region.region, index, records).value();
        ++index;
      }
    }
  }
  return sum;
}

}  // namespace gridlock::sim
