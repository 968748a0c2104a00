// The things that a clock may or may not know.
#include <algorithm>

#include "sim/exhaust/who_knows.hpp"

namespace gridlock::sim {
namespace {

bool is_outdone_by(const Record& record, const Record& other) {
  return other.actor == record.actor && other.tick > record.tick && other.tick < kInFlight &&
         other.same_location(record) && other.is_write() == record.is_write() && other.scope == record.scope &&
         other.chain == record.chain;
}

}  // namespace

// Each store but the oldest hides the one before it, and so stands for that one's value too.
void WhoKnows::list_stores(AddressSpace& space, unsigned place) {
  for (auto& [key, history] : space.histories()) {
    const std::size_t oldest = history.forgotten == Forgotten::nothing ? 1 : 0;
    if (oldest > history.newest() || lessons_.stores_to_keep(Address::of_key(key)) <= 1) continue;
    const std::size_t first = facts_.size();
    histories_.push_back({.history = &history, .first = first, .count = history.stores.size() - oldest});
    for (std::size_t index = oldest; index <= history.newest(); ++index) {
      const Store& store = history.stores[index];
      Hasher what;
      what.add(key, history.newest() - index);
      if (index == 0) {
        what.add(history.forgotten);
      } else {
        const StoredValue& hidden = history.stores[index - 1].value;
        what.add(load_bits(hidden.bytes.data(), 8), load_bits(&hidden.bytes[8], 8),
                 hidden.undefined.to_ulong() << 1 | (store.is_update ? 1 : 0));
      }
      witnesses_.push_back({.moment = store.written, .first = first, .last = facts_.size()});
      for (const Moment& read : store.readers) {
        witnesses_.push_back({.moment = read, .first = first, .last = facts_.size()});
      }
      facts_.push_back({.what = what.value(), .place = place});
    }
  }
}

void WhoKnows::drop_dead_stores() {
  for (const auto& [history, first, count] : histories_) {
    std::size_t dead = 0;
    while (dead < count && !has(live_, first + dead)) {
      ++dead;
    }
    if (dead == 0) continue;
    history->drop_before(history->stores.size() - count + dead - 1);
    history->forgotten = Forgotten::nothing;
  }
}

void WhoKnows::list_records(const Lessons::Word& word, unsigned place) {
  records_.clear();
  const std::span<const Observation> observations = world_->checker.records_of(word.address, place, records_);
  AccessKinds unjudged = 0;
  for (const Record& record : records_) {
    const AccessKinds kind = kind_of_access(record.is_strong(), record.is_write());
    if ((kind & word.judged) == 0) {
      unjudged |= kind;
    } else if (std::ranges::none_of(records_, [&](const Record& other) { return is_outdone_by(record, other); })) {
      list_record(record, word.address.key(), place, observations);
    }
  }
  // That there are any is enough to tell when one would first be judged.
  if (unjudged != 0) facts_.push_back({.what = Hasher().add(word.address.key(), unjudged).value(), .place = place});
}

void WhoKnows::list_record(const Record& record, std::uint64_t where, unsigned place,
                           std::span<const Observation> observations) {
  const State& state = world_->state;
  const bool is_of_copy = block_of(record.actor) >= state.machine.topology.blocks();
  Hasher what;
  what.add(where, record.site, record.bytes, record.strong_size, record.scope, record.is_write(), is_of_copy);
  if (record.tick >= kInFlight) {
    const auto copy = std::ranges::find(state.copies, record.tick - kInFlight, &Copy::number);
    facts_.push_back({.what = what.add(copy->request.hash()).value(), .place = place});
    return;
  }
  const auto add_fact = [&](bool counts_observers) {
    const std::size_t index = facts_.size();
    const bool author_matters = record.is_strong() && lessons_.has_narrow_scopes();
    facts_.push_back({.what = what.add(counts_observers).value(),
                      .place = place,
                      .author = author_matters ? record.actor : kNoActor,
                      .strong_write = {.chain = counts_observers ? record.chain : 0, .tick = record.tick}});
    witnesses_.push_back({.moment = {record.actor, record.tick}, .first = index, .last = index});
    for (const Observation& each : counts_observers ? observations : observations.first(0)) {
      if (!each.is_evidence_for(record)) continue;
      witnesses_.push_back({.moment = {each.read.actor, each.read.tick}, .first = index, .last = index});
    }
  };
  const bool can_be_observed = record.is_strong() && record.is_write();
  add_fact(can_be_observed);
  // A proxy fence must follow the write itself.
  if (can_be_observed && lessons_.has_copies()) add_fact(false);
}

/// Reading any of those stores will make a thread follow this write.
void WhoKnows::add_observing_stores(Fact& fact) {
  State& state = world_->state;
  AddressSpace& space = fact.place == kNowhere ? state.global : state.blocks[fact.place].shared;
  for (const auto& [key, history] : space.histories()) {
    for (std::size_t index = 0; index <= history.newest(); ++index) {
      const Store& store = history.stores[index];
      if (store.chain != fact.strong_write.chain || store.written.tick < fact.strong_write.tick) continue;
      fact.what = Hasher().add(fact.what, key, history.newest() - index).value();
    }
  }
}

}  // namespace gridlock::sim
