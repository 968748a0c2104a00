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

bool are_equivalent(const Race& first, const Race& second) {
  return std::minmax(first.earlier.site, first.later.site) == std::minmax(second.earlier.site, second.later.site) &&
         first.address.region == second.address.region;
}

bool has_equivalent(const std::vector<Fault>& faults, const Fault& fault) {
  return std::ranges::any_of(faults, [&](const Fault& known) {
    return known.violation == fault.violation && known.site == fault.site && known.warning == fault.warning;
  });
}

}  // namespace

ShadowSpace& Checker::space_of(Address address, unsigned place) {
  if (!address.is_shared()) return global_;
  if (place >= shared_.size()) shared_.resize(place + 1);
  return shared_[place];
}

ShadowWord& Checker::word_at(ShadowSpace& space, RegionId region, std::int64_t word) {
  ShadowLine& line = space.line_at(region, static_cast<std::uint32_t>(word * kWordBytes));
  if (line.words.empty()) split_into_words(space, line, topology_);
  return line.words[static_cast<std::size_t>(word) % (kLineBytes / kWordBytes)];
}

void Checker::on_block_exit(const BlockExit& exit) {
  if (exit.place < shared_.size()) shared_[exit.place].clear();
  unread_.erase(unread_.lower_bound({exit.place, 0}), unread_.lower_bound({exit.place + 1, 0}));
  if (!exit.was_silent) return;
  if (exit.block >= silent_.size()) silent_.resize(exit.block + 1);
  silent_[exit.block] = exit.grid + 1;
}

model::LaneMask Checker::on_warp_access(const WarpAccess& access, const ClockTree& common) {
  if (is_idle_) return 0;
  ShadowSpace& space = space_of({.region = access.region}, access.place);
  model::LaneMask undecided = 0;
  for (model::LaneMask left = access.lanes; left != 0;) {
    const auto lane = static_cast<unsigned>(std::countr_zero(left));
    const LineRecord record = record_for_line_of(access, lane);
    left &= ~record.lanes;
    if (!admit(space.line_at(access.region, access.offsets[lane]), record, access, common,
               {.topology = topology_, .silent = silent_})) {
      undecided |= record.lanes;
    }
  }
  return undecided;
}

void Checker::on_transfer(const Access& access, std::uint64_t bytes, const Clock& clock) {
  const auto start = static_cast<std::uint64_t>(access.address.offset);
  const RegionId region = access.address.region;
  const RangeRecord whole_pages{.first_page = (start + kShadowPageBytes - 1) / kShadowPageBytes,
                                .end_page = (start + bytes) / kShadowPageBytes,
                                .actor = access.thread,
                                .tick = access.tick,
                                .site = access.site,
                                .is_write = access.kind != AccessKind::read};
  if (is_idle_ || whole_pages.first_page >= whole_pages.end_page ||
      !global_.add_range(region, whole_pages, clock.seen)) {
    return check_line_by_line(access, bytes, clock);
  }
  const auto check = [&](std::uint64_t from, std::uint64_t to) {
    Access part = access;
    part.address.offset = static_cast<std::int64_t>(from);
    check_line_by_line(part, to - from, clock);
  };
  check(start, whole_pages.first_page * kShadowPageBytes);
  for (std::size_t page = whole_pages.first_page;
       (page = global_.next_page_with_lines(region, page, whole_pages.end_page)) != whole_pages.end_page; ++page) {
    const std::size_t first = page;
    while (page + 1 != whole_pages.end_page && global_.next_page_with_lines(region, page + 1, page + 2) == page + 1) {
      ++page;
    }
    check(first * kShadowPageBytes, (page + 1) * kShadowPageBytes);
  }
  check(whole_pages.end_page * kShadowPageBytes, start + bytes);
}

void Checker::check_line_by_line(Access access, std::uint64_t bytes, const Clock& clock) {
  constexpr std::uint64_t kMostLinesAfterARace = 1024;
  std::uint64_t lines_in_doubt = 0;
  WarpAccess piece{.kind = access.kind,
                   .site = access.site,
                   .region = access.address.region,
                   .lanes = 1,
                   .warp = access.thread,
                   .tick = access.tick};
  for (; bytes != 0; bytes -= access.size, access.address.offset += access.size) {
    piece.offsets[0] = static_cast<std::uint32_t>(access.address.offset);
    piece.size =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, kLineBytes - (piece.offsets[0] % kLineBytes)));
    access.size = piece.size;
    if (on_warp_access(piece, clock.seen) == 0) continue;
    on_access(access, clock);
    // Word by word, a large copy that races would take minutes to say the same again.
    const auto is_its_fault = [&](const Race& race) { return race.later.site == access.site && !race.is_warning(); };
    if (++lines_in_doubt % kMostLinesAfterARace == 0 && std::ranges::any_of(races_, is_its_fault)) return;
  }
}

void Checker::on_access(const Access& access, const Clock& clock) {
  if (is_idle_) return;
  ShadowSpace& space = space_of(access.address, access.place);
  Record record{.actor = access.copy.value_or(access.thread),
                .tick = access.tick,
                .site = access.site,
                .strong_bits = static_cast<std::uint8_t>(access.scope ? std::bit_width(access.size) : 0),
                .scope = access.scope.value_or(model::Scope::block),
                .kind = access.kind,
                .usage = access.usage};
  for_each_word(access, [&](std::int64_t word, std::uint8_t bytes) {
    record.bytes = bytes;
    if (!unread_.empty()) settle_unread_stores(access, clock, word, bytes);
    WordCheck(topology_, access, record, clock, conflicts_).run(space, word_at(space, access.address.region, word));
    for (const Conflict& conflict : conflicts_) {
      const int first_byte = std::countr_zero(static_cast<unsigned>(bytes & conflict.earlier.bytes));
      Race race{.earlier = conflict.earlier,
                .later = access,
                .address = access.address.at((word * kWordBytes) + first_byte),
                .lacks_only_proxy_fence = conflict.lacks_only_proxy_fence,
                .precedes_wait = conflict.precedes_wait,
                .idiom = conflict.idiom};
      race.idiom = idiom_by_source(topology_, race, sources_of(race), clock);
      if (race.idiom == Idiom::none && advice_.may_be_ordered_unseen && advice_.may_be_ordered_unseen(race)) {
        race.idiom = Idiom::unclear_host_order;
      }
      if (race.idiom == Idiom::unread_stores) note_unread_stores(race, word);
      add(race);
    }
    conflicts_.clear();
  });
}

void Checker::on_async_access(const Access& access, const Clock& clock) {
  if (is_idle_) return;
  Access part = access;
  for (std::uint32_t left = access.size; left != 0; left -= part.size, part.address.offset += part.size) {
    part.size = std::min(left, kLineBytes - static_cast<std::uint32_t>(part.address.offset % kLineBytes));
    if (admit_async_line(part, clock)) continue;
    part.keeps_value = access.copy_keeps_value != nullptr && (*access.copy_keeps_value)();
    on_access(part, clock);
  }
}

// A warning does not split the line into per-word records, which would be slow: some libraries warn everywhere.
bool Checker::admit_async_line(const Access& access, const Clock& clock) {
  if (!unread_.empty()) return false;
  const auto offset = static_cast<std::uint32_t>(access.address.offset);
  ShadowLine& line = space_of(access.address, access.place).line_at(access.address.region, offset);
  if (!admit_async(line, access, clock, {.topology = topology_, .silent = silent_}, conflicts_)) return false;
  for (const Conflict& conflict : conflicts_) {
    add({.earlier = conflict.earlier,
         .later = access,
         .address = access.address,
         .lacks_only_proxy_fence = conflict.lacks_only_proxy_fence,
         .idiom = conflict.idiom});
  }
  conflicts_.clear();
  return true;
}

std::optional<RaceSources> Checker::sources_of(const Race& race) const {
  if (!advice_.traits) return std::nullopt;
  return RaceSources{.earlier = advice_.traits(race.earlier.site),
                     .later = advice_.traits(race.later.site),
                     .is_in_reserved_memory = advice_.is_reserved(race.address)};
}

// A word keeps one race, which stands for the bytes of those before it too.
void Checker::note_unread_stores(const Race& race, std::int64_t word) {
  Race& kept = unread_[{race.later.place, race.address.at(word * kWordBytes).key()}];
  const std::uint8_t bytes = kept.earlier.bytes | race.earlier.bytes;
  kept = race;
  kept.earlier.bytes = bytes;
}

// A read makes the race a finding. A write that follows both stores makes it harmless.
void Checker::settle_unread_stores(const Access& access, const Clock& clock, std::int64_t word, std::uint8_t bytes) {
  const auto found = unread_.find({access.place, access.address.at(word * kWordBytes).key()});
  if (found == unread_.end() || (found->second.earlier.bytes & bytes) == 0) return;
  Race race = found->second;
  if (access.kind == AccessKind::write) {
    const bool follows =
        clock.seen.knows(race.earlier.actor, race.earlier.tick) && clock.seen.knows(race.later.thread, race.later.tick);
    if (follows && (race.earlier.bytes & ~bytes) == 0) unread_.erase(found);
    return;
  }
  unread_.erase(found);
  std::erase_if(races_,
                [&](const Race& known) { return known.idiom == Idiom::unread_stores && are_equivalent(known, race); });
  race.idiom = Idiom::none;
  add(race);
}

void Checker::add(const Race& race) {
  const auto is_equivalent = [&](const Race& known) {
    return are_equivalent(known, race) &&
           (known.is_warning() == race.is_warning() || race.idiom == Idiom::unread_stores);
  };
  if (std::ranges::any_of(races_, is_equivalent) || std::ranges::any_of(suppressed_races_, is_equivalent)) return;
  if (advice_.suppresses_race && advice_.suppresses_race(race)) return suppressed_races_.push_back(race);
  races_.push_back(race);
  failed_ = failed_ || !race.is_warning();
}

void Checker::on_fault(const Fault& fault) {
  if (has_equivalent(faults_, fault) || has_set_aside(fault)) return;
  if (advice_.suppresses_fault && advice_.suppresses_fault(fault)) {
    has_halted_quietly_ |= !fault.goes_on() && !fault.can_be_skipped;
    return suppressed_faults_.push_back(fault);
  }
  faults_.push_back(fault);
  failed_ = failed_ || !fault.warning;
}

bool Checker::has_set_aside(const Fault& fault) const {
  return has_equivalent(suppressed_faults_, fault);
}

const AccessLists* Checker::records_of(Address word, unsigned place, std::vector<Record>& records) const {
  if (!word.is_shared()) return global_.records_of(word, records);
  return place < shared_.size() ? shared_[place].records_of(word, records) : nullptr;
}

}  // namespace gridlock::sim
