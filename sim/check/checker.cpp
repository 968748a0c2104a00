#include "sim/check/checker.hpp"

#include <algorithm>
#include <bit>

namespace gridlock::sim {
namespace {

/// Calls `visit(word, bytes)` for each word that the access touches.
template <class Visit>
void for_each_word(const Access& access, Visit visit) {
  const std::int64_t end = access.address.offset + access.size;
  for (std::int64_t offset = access.address.offset; offset < end;) {
    const std::int64_t count = std::min(end - offset, kWordBytes - (offset % kWordBytes));
    visit(offset / kWordBytes, static_cast<std::uint8_t>(((1U << count) - 1) << offset % kWordBytes));
    offset += count;
  }
}

}  // namespace

ShadowSpace& Checker::space_of(const Access& access) {
  if (!access.address.is_shared()) return global_;
  if (access.place >= shared_.size()) shared_.resize(access.place + 1);
  return shared_[access.place];
}

void Checker::on_block_exit(unsigned place) {
  if (place < shared_.size()) shared_[place] = {};
}

void Checker::on_access(const Access& access, const Clock& clock) {
  ShadowSpace& space = space_of(access);
  Record record{.actor = access.copy.value_or(access.thread),
                .tick = access.tick,
                .site = access.site,
                .strong_size = static_cast<std::uint8_t>(access.scope ? access.size : 0),
                .scope = access.scope.value_or(model::Scope::block),
                .kind = access.kind};
  for_each_word(access, [&](std::int64_t word, std::uint8_t bytes) {
    record.bytes = bytes;
    WordCheck(topology_, access, record, clock, conflicts_).run(space, space.word_at(access.address.region, word));
    for (const Conflict& conflict : conflicts_) {
      const int first_byte = std::countr_zero(static_cast<unsigned>(bytes & conflict.earlier.bytes));
      add({.earlier = conflict.earlier,
           .later = access,
           .address = access.address.at((word * kWordBytes) + first_byte),
           .lacks_only_proxy_fence = conflict.lacks_only_proxy_fence});
    }
    conflicts_.clear();
  });
}

void Checker::on_access_finished(const Access& access, Tick now) {
  ShadowSpace& space = space_of(access);
  const auto stamp = [&](Record& record) { record.tick = record.tick == access.tick ? now : record.tick; };
  for_each_word(access, [&](std::int64_t index, std::uint8_t /*bytes*/) {
    ShadowWord& word = space.word_at(access.address.region, index);
    const bool writes = access.kind == AccessKind::write;
    if (word.crowd == 0) {
      stamp(writes ? word.write : word.read);
    } else {
      Crowd& crowd = space.crowd_of(word);
      std::ranges::for_each((writes ? crowd.weak_writes : crowd.weak_reads).records, stamp);
    }
  });
}

void Checker::add(const Race& race) {
  const auto is_alike = [&](const Race& known) {
    return std::minmax(known.earlier.site, known.later.site) == std::minmax(race.earlier.site, race.later.site) &&
           known.address.region == race.address.region && known.is_warning() == race.is_warning();
  };
  if (std::ranges::any_of(races_, is_alike)) return;
  races_.push_back(race);
  failed_ = failed_ || !race.is_warning();
}

void Checker::on_fault(const Fault& fault) {
  const auto is_alike = [&](const Fault& known) {
    return known.violation == fault.violation && known.site == fault.site;
  };
  if (std::ranges::any_of(faults_, is_alike)) return;
  faults_.push_back(fault);
  failed_ = failed_ || !fault.warning;
}

bool Checker::may_follow_from_race(const Fault& fault) const {
  using model::Violation;
  const bool saw_nothing =
      fault.violation == Violation::uninitialised_read || fault.violation == Violation::mbarrier_not_initialised;
  const bool saw_wrong_value = fault.violation == Violation::failed_assertion || fault.violation == Violation::trap;
  return std::ranges::any_of(races_, [&](const Race& race) {
    if (race.is_warning()) return false;
    if (saw_nothing) return race.earlier.site == fault.site || race.later.site == fault.site;
    return saw_wrong_value && std::min(race.earlier.tick, race.later.tick) <= fault.tick;
  });
}

std::uint64_t Checker::hash() const {
  Hasher hasher;
  for (unsigned place = 0; place < shared_.size(); ++place) {
    if (const std::uint64_t records = shared_[place].hash(); records != 0) hasher.add(place, records);
  }
  return hasher.add(global_.hash(), races_.size(), faults_.size()).value();
}

}  // namespace gridlock::sim
