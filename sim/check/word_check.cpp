#include "sim/check/word_check.hpp"

#include <algorithm>
#include <tuple>

namespace gridlock::sim {
namespace {

/// Pruning sorts, so it waits until a list has grown several times over. An access then costs little on average.
bool is_due_for_pruning(std::size_t size, std::size_t size_after_pruning) {
  constexpr std::size_t kShortList = 4096;
  return size >= (4 * size_after_pruning) + kShortList;
}

bool share_proxy(const Topology& topology, const Record& first, const Record& second) {
  return uses_async_proxy(topology.agent_of(first.actor)) == uses_async_proxy(topology.agent_of(second.actor));
}

auto identity_of(const Record& record) {
  return std::tuple(record.actor, record.bytes, record.strong_bits, record.scope, record.usage.code());
}

/// Of one actor's accesses of the same kind, only the last matters: whatever races with an earlier one races with that
/// too.
void keep_last_of_each_actor(std::vector<Record>& records) {
  std::ranges::sort(records, {}, [](const Record& record) { return std::pair(identity_of(record), ~record.tick); });
  const auto repeated = std::ranges::unique(records, {}, identity_of);
  records.erase(repeated.begin(), repeated.end());
}

/// Keeps, for each thread, its first read after each write that is still on record.
void prune_observations(AccessLists& accesses) {
  std::vector<Tick> writes(accesses.strong_writes.records.size());
  std::ranges::transform(accesses.strong_writes.records, writes.begin(), &Record::tick);
  std::ranges::sort(writes);
  const auto writes_until = [&](Tick tick) { return std::ranges::upper_bound(writes, tick) - writes.begin(); };
  std::erase_if(accesses.observations, [&](const Observation& each) {
    return writes_until(each.source.tick) == writes_until(each.source.chain - 1);
  });
  const auto evidence = [&](const Observation& each) {
    return std::tuple(each.read.actor, each.read.bytes, each.source.chain, writes_until(each.source.tick));
  };
  std::ranges::sort(accesses.observations, {},
                    [&](const auto& each) { return std::pair(evidence(each), each.read.tick); });
  const auto repeated = std::ranges::unique(accesses.observations, {}, evidence);
  accesses.observations.erase(repeated.begin(), repeated.end());
  accesses.observations_after_pruning = accesses.observations.size();
}

}  // namespace

void WordCheck::run(ShadowSpace& space, ShadowWord& word) {
  if (word.accesses == 0) {
    judge(word.write, nullptr);
    has_settled_value_ = same_value_site_ != 0;
    if (record_.is_write()) judge(word.read, nullptr);
    restore(space, word);
    return;
  }
  AccessLists& accesses = space.accesses_of(word);
  same_value_site_ = accesses.excuses.same_value_site;
  judge_writes(accesses.weak_writes, accesses, true);
  if (record_.is_write()) judge_reads(accesses.weak_reads, accesses, true);
  const bool are_morally_strong = morally_strong_with_all(accesses.summary);
  const model::UsageSet rivals = accesses.excuses.rivals_of(record_.usage) & accesses.summary.usages;
  if (!are_morally_strong || (rivals & ~model::kLoadUsages) != 0) {
    judge_writes(accesses.strong_writes, accesses, are_morally_strong);
  }
  if (record_.is_write() && (!are_morally_strong || (rivals & model::kLoadUsages) != 0)) {
    judge_reads(accesses.strong_reads, accesses, are_morally_strong);
  }
  remember(accesses);
}

// A million threads may store one value. Any that stored another has raced with the last already.
void WordCheck::judge_writes(RecordList& list, const AccessLists& accesses, bool may_skip) {
  has_settled_value_ = !record_.is_write() && reads_back_one_value(list, accesses);
  const bool last_is_enough = access_.keeps_value || has_settled_value_;
  if (may_skip && last_is_enough && list.records.size() > model::kWarpSize)
    return judge(list.records.back(), &accesses);
  judge_all(list, accesses);
}

void WordCheck::judge_reads(RecordList& list, const AccessLists& accesses, bool may_skip) {
  has_settled_value_ = access_.keeps_value && record_.site == same_value_site_;
  if (may_skip && has_settled_value_ && !list.records.empty()) return judge(list.records.back(), &accesses);
  judge_all(list, accesses);
}

/// Several threads store one value at one line, and this read follows one of those stores.
bool WordCheck::reads_back_one_value(const RecordList& writes, const AccessLists& accesses) const {
  return same_value_site_ != 0 && std::any_of(writes.records.rbegin(), writes.records.rend(), [&](const Record& write) {
           return accesses.excuses.set_the_value(write) && follows(write);
         });
}

void WordCheck::restore(ShadowSpace& space, ShadowWord& word) const {
  if (word.accesses != 0 || !remember_inline(word)) remember(space.accesses_of(word));
}

bool WordCheck::follows(const Record& earlier) const {
  return earlier.actor == access_.thread || clock_.seen.knows(earlier.actor, earlier.tick);
}

// "Causality Order": a write also precedes whatever follows a morally strong read of it.
bool WordCheck::follows_observer_of(const Record& write, const AccessLists& accesses) const {
  if (!write.is_strong() || !write.is_write()) return false;
  return std::any_of(accesses.observations.rbegin(), accesses.observations.rend(),
                     [&](const Observation& each) { return each.is_evidence_for(write) && follows(each.read); });
}

bool WordCheck::morally_strong_with(const Record& other) const {
  return record_.is_strong() && record_.same_location(other) && share_proxy(topology_, record_, other) &&
         model::morally_strong(record_.scope, other.scope, topology_.common_scope(record_.actor, other.actor));
}

bool WordCheck::morally_strong_with_all(const StrongSummary& summary) const {
  if (summary.first.bytes == 0) return true;
  const model::Scope apart = std::max(summary.spread, topology_.common_scope(record_.actor, summary.first.actor));
  return summary.one_location && record_.same_location(summary.first) &&
         share_proxy(topology_, record_, summary.first) &&
         model::morally_strong(record_.scope, summary.narrowest, apart);
}

/// Whether every access that conflicts with `earlier`, and is not morally strong with it, is so with this one too.
bool WordCheck::conflicts_at_least_as_widely(const Record& earlier) const {
  if ((earlier.bytes & ~record_.bytes) != 0 || (earlier.is_write() && !record_.is_write())) return false;
  // A later copy needs a proxy fence after an ordinary read, but none after another copy's.
  if (access_.copy && !record_.is_write() && !share_proxy(topology_, record_, earlier)) return false;
  if (!record_.is_strong()) return true;
  const model::Scope own = std::min<model::Scope>(record_.scope, topology_.widest_synchronization());
  // A poll leaves its location with no race that depends on usage.
  const bool has_its_rivals =
      record_.usage.role() == model::Role::flag || (earlier.usage.rivals() & ~record_.usage.rivals()) == 0;
  return morally_strong_with(earlier) && own <= earlier.scope && has_its_rivals;
}

bool WordCheck::replaces(const Record& earlier) const {
  if (earlier.bytes == 0) return true;
  if (!conflicts_at_least_as_widely(earlier)) return false;
  // If a weak write of a new value does not follow an earlier access, that race has just been reported.
  if (record_.is_write() && !record_.is_strong() && !access_.keeps_value) return true;
  return follows(earlier) || earlier.actor == record_.actor;
}

bool WordCheck::races_as_volatile(const Record& earlier, const AccessLists* accesses) const {
  return accesses != nullptr && (accesses->excuses.rivals_of(record_.usage) & earlier.usage.as_set()) != 0;
}

void WordCheck::judge_ordered(const Record& earlier) {
  if (access_.stale_from == kNoActor && access_.launch_start == nullptr) return;
  if (const Idiom idiom = idiom_of_ordered_load(topology_, earlier, access_); idiom != Idiom::none) {
    conflicts_.push_back({.earlier = earlier, .idiom = idiom});
  } else if (access_.launch_start != nullptr && !access_.launch_start->knows(earlier.actor, earlier.tick)) {
    conflicts_.push_back({.earlier = earlier, .precedes_wait = true});
  }
}

void WordCheck::judge(const Record& earlier, const AccessLists* accesses) {
  if (!record_.overlaps(earlier)) return;
  const bool are_morally_strong = morally_strong_with(earlier);
  if (are_morally_strong && !races_as_volatile(earlier, accesses)) return;
  const bool is_ordered = follows(earlier) || (accesses != nullptr && follows_observer_of(earlier, *accesses));
  if (is_ordered && access_.fenced == nullptr) return judge_ordered(earlier);
  const bool repeats_store = access_.keeps_value && earlier.is_write();
  if (repeats_store && !access_.copy && earlier.site == record_.site) same_value_site_ = record_.site;
  // Two increments that store one value have lost an update.
  const bool is_rewrite = record_.usage.role() == model::Role::rewrite;
  if (are_morally_strong && (repeats_store || has_settled_value_) && !is_rewrite) return;
  const EarlierAccess made{.member = earlier.actor,
                           .lanes = model::lane_bit(lane_of(earlier.actor)),
                           .tick = earlier.tick,
                           .is_write = earlier.is_write(),
                           .is_strong = earlier.is_strong()};
  const std::optional<OrderFlaw> flaw = flaw_in_order(topology_, made, access_, clock_, is_ordered);
  if (!flaw) return;
  const bool is_plain = !flaw->lacks_only_proxy_fence && flaw->idiom == Idiom::none;
  const UnorderedPair pair{.earlier = earlier,
                           .later = record_,
                           .later_access = access_,
                           .are_morally_strong = are_morally_strong,
                           .has_settled_value = has_settled_value_};
  conflicts_.push_back({.earlier = earlier,
                        .lacks_only_proxy_fence = flaw->lacks_only_proxy_fence,
                        .idiom = is_plain ? idiom_by_values(topology_, pair) : flaw->idiom});
}

void WordCheck::judge_all(RecordList& list, const AccessLists& accesses) {
  constexpr std::size_t kWorthCaching = 8;
  std::size_t index = 0;
  if (list.records.size() >= kWorthCaching && access_.fenced == nullptr && access_.launch_start == nullptr) {
    if (!list.known_to.is_same_tree(clock_.seen)) {
      list.known_to = clock_.seen;
      list.known_prefix = 0;
    }
    for (; list.known_prefix < list.records.size(); ++list.known_prefix) {
      const Record& earlier = list.records[list.known_prefix];
      if (!clock_.seen.knows(earlier.actor, earlier.tick)) break;
    }
    index = list.known_prefix;
  }
  for (; index < list.records.size(); ++index) {
    judge(list.records[index], &accesses);
  }
}

bool WordCheck::remember_inline(ShadowWord& word) const {
  Record& own = record_.is_write() ? word.write : word.read;
  if (record_.is_strong() || !replaces(own)) return false;
  own = record_;
  if (record_.is_write() && replaces(word.read)) word.read = {};
  return true;
}

void WordCheck::remember(AccessLists& accesses) const {
  if (record_.is_write()) accesses.excuses.same_value_site = access_.keeps_value ? same_value_site_ : 0;
  if (record_.is_write() && !access_.keeps_value) accesses.excuses.value_set_at = record_.tick;
  if (record_.is_strong()) {
    remember_strong(accesses);
    return;
  }
  if (record_.is_write()) {
    for (RecordList* list : accesses.lists()) {
      if (!access_.keeps_value || list != &accesses.weak_writes) drop_replaced(*list);
    }
    std::erase_if(accesses.newest_writes, [&](const Record& write) { return record_.overlaps(write); });
    if (accesses.strong_writes.records.empty()) accesses.observations.clear();
    if (accesses.strong_writes.records.empty() && accesses.strong_reads.records.empty()) {
      accesses.summary = {};
      accesses.excuses.is_flag = false;
    }
  }
  append(record_.is_write() ? accesses.weak_writes : accesses.weak_reads, record_);
}

void WordCheck::remember_strong(AccessLists& accesses) const {
  StrongSummary& summary = accesses.summary;
  if (summary.first.bytes == 0) summary.first = record_;
  summary.one_location =
      summary.one_location && record_.same_location(summary.first) && share_proxy(topology_, record_, summary.first);
  summary.usages |= record_.usage.as_set();
  accesses.excuses.is_flag |= record_.usage.role() == model::Role::flag;
  summary.narrowest = std::min<model::Scope>(summary.narrowest, record_.scope);
  summary.spread = std::max(summary.spread, topology_.common_scope(record_.actor, summary.first.actor));

  const Access::Source source = source_in(accesses);
  if (record_.is_write()) {
    extend_chain(accesses, source);
  } else {
    append(accesses.strong_reads, record_);
  }
  if (source.chain == 0) return;
  accesses.observations.push_back({.read = record_, .source = source});
  if (is_due_for_pruning(accesses.observations.size(), accesses.observations_after_pruning))
    prune_observations(accesses);
}

Access::Source WordCheck::source_in(const AccessLists& accesses) const {
  if (access_.source) return *access_.source;
  if (record_.kind == AccessKind::write) return {};
  const auto found =
      std::ranges::find_if(accesses.newest_writes, [&](const Record& write) { return morally_strong_with(write); });
  return found == accesses.newest_writes.end() ? Access::Source{}
                                               : Access::Source{.chain = found->chain, .tick = found->tick};
}

void WordCheck::extend_chain(AccessLists& accesses, Access::Source source) const {
  std::vector<Record>& writes = accesses.strong_writes.records;
  // Whatever follows a read-modify-write follows the write that it read, so a million atomics leave one record.
  if (source.chain != 0 && !writes.empty() && writes.back().tick == source.tick &&
      conflicts_at_least_as_widely(writes.back())) {
    writes.pop_back();
    accesses.strong_writes.known_prefix = 0;
    if (writes.empty()) accesses.observations.clear();
  }
  Record extended = record_;
  extended.chain = source.chain != 0 ? source.chain : record_.tick;
  append(accesses.strong_writes, extended);
  if (access_.issued != 0) {
    // To know that a late write was issued is as good as having read it.
    Observation& issue = accesses.observations.emplace_back(
        Observation{.read = record_, .source = {.chain = extended.chain, .tick = record_.tick}});
    issue.read.tick = access_.issued;
  }
  // A reduction is announced at its issue, so a load that comes after that need not have seen it.
  if (access_.copy) return;
  std::erase_if(accesses.newest_writes, [&](const Record& write) { return record_.overlaps(write); });
  accesses.newest_writes.push_back(extended);
}

void WordCheck::append(RecordList& list, const Record& record) const {
  std::vector<Record>& records = list.records;
  // A short list is kept free of what is redundant, so that a search can tell when two states are the same.
  constexpr std::size_t kShortList = 8;
  if (records.size() < kShortList || records.size() >= 2 * list.size_after_dropping) {
    drop_replaced(list);
    if (is_due_for_pruning(records.size(), list.size_after_pruning)) {
      keep_last_of_each_actor(records);
      list.size_after_pruning = records.size();
    }
    list.size_after_dropping = records.size();
  }
  if (!records.empty() && records.back().actor == record_.actor && replaces(records.back())) {
    records.pop_back();
    list.known_prefix = std::min(list.known_prefix, records.size());
  }
  records.push_back(record);
}

void WordCheck::drop_replaced(RecordList& list) const {
  std::erase_if(list.records, [&](const Record& earlier) { return replaces(earlier); });
  list.size_after_pruning = std::min(list.size_after_pruning, list.records.size());
  list.size_after_dropping = std::min(list.size_after_dropping, list.records.size());
  list.known_prefix = 0;
}

}  // namespace gridlock::sim
