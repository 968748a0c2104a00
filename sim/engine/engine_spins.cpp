// A spin is a wait: a loop that is proved to change nothing parks until something that it reads changes.
#include <algorithm>

#include "sim/engine/engine.hpp"

namespace gridlock::sim {

Reading Engine::reading_of(const Lane& lane, const Bytes& bytes) const {
  return {.address = address_seen_by(lane, bytes),
          .size = static_cast<std::uint8_t>(bytes.data.size()),
          .value = bytes.value()};
}

/// Empty if that memory is gone.
std::optional<Bytes> Engine::bytes_of_reading(const Lane& lane, const Reading& reading) {
  const Address address = reading.address;
  const Block* owner = address.names_peer() ? state_.resident_peer(lane.block, address.peer_rank()) : &lane.block;
  return owner == nullptr ? std::nullopt : bytes_of_piece(owner->place, address.local(), reading.size);
}

void Engine::note_reading(const Lane& lane, const Bytes& bytes) {
  for (std::size_t done = 0; done < bytes.data.size() && lane.thread.spin.armed(); done += sizeof(Reading::value)) {
    lane.thread.spin.note(reading_of(lane, bytes.eight_bytes(done / sizeof(Reading::value))));
  }
}

void Engine::polled(const Lane& lane, const Bytes& bytes) {
  const Reading poll = reading_of(lane, bytes);
  lane.thread.spin.note(poll);
  consider_parking(lane, poll);
}

// A parked thread keeps its request, so that it polls again when it wakes.
void Engine::consider_parking(const Lane& lane, const Reading& poll) {
  if (!watches_spins_) return;
  SpinWatch& spin = lane.thread.spin;
  lane.warp().watching |= lane.group;
  if (!spin.repeats(lane.thread.request.site, poll)) return;
  state_.last_actor_spins = true;
  const auto is_stale = [&](const Reading& reading) {
    const std::optional<Bytes> bytes = bytes_of_reading(lane, reading);
    return !bytes || bytes->value() != reading.value;
  };
  if (spin.armed() && std::ranges::any_of(spin.readings(), is_stale)) spin.disarm();
  // The front end has yet to take the result, and `poll` holds only 8 bytes of what decided it.
  Hasher thread;
  if (state_.machine.runs_warps) thread.add(lane.thread.result, lane.thread.high_result);
  if (!spin.recurs(thread.value() + front_end_.fingerprint(lane.slot))) return;
  for (const Reading& reading : spin.readings()) {
    if (const std::optional<Bytes> bytes = bytes_of_reading(lane, reading)) space_of(*bytes).watch(*bytes, lane.slot);
  }
  set_status(lane.slot, Status::parked);
}

void Engine::perform(const Lane& lane, op::Pause /*instruction*/) {
  consider_parking(lane, {.address = lane.operands().address});
  if (logs_) log(lane, {});
}

}  // namespace gridlock::sim
