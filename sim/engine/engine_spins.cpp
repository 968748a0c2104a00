// A spin is a wait: a loop that is proved to change nothing parks until something that it reads changes.
#include <algorithm>

#include "sim/engine/engine.hpp"

namespace gridlock::sim {
namespace {

Reading reading_of(const Bytes& bytes) {
  return {.address = bytes.address, .size = static_cast<std::uint8_t>(bytes.data.size()), .value = bytes.value()};
}

}  // namespace

void Engine::note_reading(const Lane& lane, const Bytes& bytes) {
  for (std::size_t done = 0; done < bytes.data.size() && lane.thread.spin.armed(); done += sizeof(Reading::value)) {
    const std::size_t size = std::min(sizeof(Reading::value), bytes.data.size() - done);
    const Address address = bytes.address.at(bytes.address.offset + static_cast<std::int64_t>(done));
    lane.thread.spin.note(reading_of({.address = address, .data = bytes.data.subspan(done, size)}));
  }
}

void Engine::polled(const Lane& lane, const Bytes& bytes) {
  const Reading poll = reading_of(bytes);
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
  const auto bytes_of = [&](const Reading& reading) {
    return space_of(lane.block, reading.address).bytes_at(reading.address, reading.size);
  };
  const auto is_stale = [&](const Reading& reading) {
    return find_region(lane.block, reading.address)->is_freed || bytes_of(reading).value() != reading.value;
  };
  if (spin.armed() && std::ranges::any_of(spin.readings(), is_stale)) spin.disarm();
  // The front end has yet to take the result, and `poll` holds only 8 bytes of what decided it.
  Hasher thread;
  if (state_.machine.runs_warps) thread.add(lane.thread.result, lane.thread.high_result);
  if (!spin.recurs(thread.value() + front_end_.fingerprint(lane.slot))) return;
  for (const Reading& reading : spin.readings()) {
    space_of(lane.block, reading.address).watch(bytes_of(reading), lane.slot);
  }
  set_status(lane.slot, Status::parked);
}

void Engine::perform(const Lane& lane, op::Pause /*instruction*/) {
  consider_parking(lane, {.address = lane.operands().address});
  if (logs_) log(lane, {});
}

}  // namespace gridlock::sim
