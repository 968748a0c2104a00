#include "sim/engine/happens_before.hpp"

#include <algorithm>

namespace gridlock::sim {

using model::Scope;

namespace {

void acquire_what_was_read(Knowledge& knowledge, Scope scope) {
  auto kept = knowledge.unacquired.begin();
  for (auto& entry : knowledge.unacquired) {
    if (entry.first.second <= scope) {
      knowledge.clock.join(entry.second);
    } else {
      *kept++ = entry;
    }
  }
  knowledge.unacquired.erase(kept, knowledge.unacquired.end());
}

}  // namespace

// "Observation Order": each hop from a write to a read must be morally strong.
bool HappensBefore::observes(const StrongAccess& access, const Publications& source) const {
  return access.size == source.size &&
         model::morally_strong(access.scope, source.scope, topology_.common_scope(access.thread, source.writer));
}

std::pair<int, unsigned> HappensBefore::channel_key(Scope scope, ActorId thread) const {
  return {-static_cast<int>(scope), model::scope_instance(scope, topology_.place_of(thread))};
}

Channel& HappensBefore::channel(Publications& publications, Scope scope, ActorId thread) {
  const auto [entry, is_new] = publications.channels.try_emplace(channel_key(scope, thread), channels_made_ + 1);
  channels_made_ += is_new ? 1 : 0;
  return entry->second;
}

void HappensBefore::read(Knowledge& reader, const StrongAccess& access, const Publications* source) const {
  const bool acquires = model::acquires(access.order);
  if (source != nullptr && observes(access, *source)) {
    for_scopes_within(Scope::system, [&](Scope scope) {
      const auto found = source->channels.find(channel_key(scope, access.thread));
      if (found == source->channels.end()) return;
      Clock& target = acquires && scope <= access.scope ? reader.clock : reader.unacquired[{access.location, scope}];
      target.join(found->second.clock());
    });
  }
  if (!acquires) return;
  // An acquire also completes the pattern that an earlier strong read of this location began.
  for_scopes_within(access.scope, [&](Scope scope) {
    const auto found = reader.unacquired.find(LocationScope{access.location, scope});
    if (found == reader.unacquired.end()) return;
    reader.clock.join(found->second);
    reader.unacquired.erase(found);
  });
}

bool HappensBefore::may_publish(const Knowledge& writer, model::Order order) {
  return model::releases(order) || writer.last_release_fence.front().tick != 0 || !writer.last_release_on.empty();
}

void HappensBefore::write(Knowledge& writer, const StrongAccess& access, bool is_update, Publications& target) {
  if (!is_update || !observes(access, target)) target.channels.clear();
  target.writer = access.thread;
  target.scope = access.scope;
  target.size = access.size;
  for_scopes_within(Scope::system, [&](Scope scope) {
    const LocationScope key{access.location, scope};
    const Snapshot* release = &writer.last_release_fence[model::index_of(scope)];
    if (model::releases(access.order) && scope <= access.scope) {
      release = &(writer.last_release_on[key] = {.clock = writer.clock, .tick = access.tick});
    } else if (const auto here = writer.last_release_on.find(key); here != writer.last_release_on.end()) {
      if (here->second.tick > release->tick) release = &here->second;
    }

    if (release->tick != 0) channel(target, scope, access.thread).add(access.thread, *release);
  });
}

void HappensBefore::fence(Knowledge& knowledge, ActorId thread, Tick tick, model::Order order, Scope scope) {
  if (model::acquires(order) && !knowledge.unacquired.empty()) acquire_what_was_read(knowledge, scope);
  if (order == model::Order::seq_cst) order_sc_fence(knowledge, thread, tick, scope);
  if (!model::releases(order)) return;
  for_scopes_within(scope, [&](Scope within) {
    knowledge.last_release_fence[model::index_of(within)] = {.clock = knowledge.clock, .tick = tick};
  });
}

// "Fence-SC Order": a fence.sc synchronizes with each later one that is morally strong with it.
void HappensBefore::order_sc_fence(Knowledge& knowledge, ActorId thread, Tick tick, Scope scope) {
  follow_sc_fences(knowledge, thread, scope);
  for_scopes_within(scope, [&](Scope within) {
    const Channel& fences = precede_sc_fences(thread, {.clock = knowledge.clock, .tick = tick}, within);
    knowledge.clock = fences.clock();  // The same knowledge, but tagged, which makes later joins cheap.
  });
}

void HappensBefore::follow_sc_fences(Knowledge& knowledge, ActorId thread, Scope scope) {
  for_scopes_within(scope, [&](Scope within) { knowledge.clock.join(channel(sc_fences_, within, thread).clock()); });
}

Channel& HappensBefore::precede_sc_fences(ActorId thread, const Snapshot& snapshot, Scope scope) {
  Channel& fences = channel(sc_fences_, scope, thread);
  fences.add(thread, snapshot);
  return fences;
}

void HappensBefore::proxy_fence(Knowledge& knowledge, ActorId thread, Tick tick) {
  knowledge.clock.proxied.join(knowledge.clock.seen, {});
  knowledge.clock.proxied.raise_lanes(thread, model::lane_bit(lane_of(thread)), tick, {});
}

void HappensBefore::complete_copy(ActorId issuer, ActorId copy, Tick tick, Publications& target) {
  channel(target, Scope::block, issuer).add(copy, {.tick = tick});
}

}  // namespace gridlock::sim
