#include "sim/check/shadow.hpp"

#include <algorithm>

namespace gridlock::sim {
namespace {

constexpr std::size_t kWordsPerPage = 64;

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
    sum += Hasher().add(hash_of(observation.read), observation.chain_start).value();
  }
  return sum;
}

}  // namespace

ShadowWord& ShadowSpace::word_at(RegionId region, std::int64_t word) {
  auto found = std::ranges::find(regions_, region, &Pages::region);
  if (found == regions_.end()) found = regions_.insert(found, {.region = region, .pages = {}});
  const auto index = static_cast<std::size_t>(word);
  if (index / kWordsPerPage >= found->pages.size()) found->pages.resize((index / kWordsPerPage) + 1);
  std::vector<ShadowWord>& page = found->pages[index / kWordsPerPage];
  if (page.empty()) page.resize(kWordsPerPage);
  return page[index % kWordsPerPage];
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
      std::size_t index = page * kWordsPerPage;
      for (const ShadowWord& word : region.pages[page]) {
        const std::uint64_t records =
            word.crowd != 0 ? hash_of(crowds_[word.crowd - 1]) : hash_of(word.write) + hash_of(word.read);
        sum += records == 0 ? 0 : Hasher().add(region.region, index, records).value();
        ++index;
      }
    }
  }
  return sum;
}

}  // namespace gridlock::sim
