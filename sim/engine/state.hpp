// The whole machine as a value: a search can copy it and hash it. Only the front end's threads live elsewhere.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "gridlock/buffer.hpp"
#include "model/barrier.hpp"
#include "model/mbarrier.hpp"
#include "sim/engine/events.hpp"
#include "sim/engine/happens_before.hpp"
#include "sim/engine/memory.hpp"
#include "sim/engine/operation.hpp"
#include "sim/engine/runnable_set.hpp"
#include "sim/engine/spin_watch.hpp"

namespace gridlock::sim {

/// A launch on a device. It does not change during a run.
struct Machine {
  Topology topology{};
  unsigned threads_per_block = 1;
  unsigned resident_blocks = 1;  ///< On all devices together, and no more than there are.
  unsigned dynamic_shared_bytes = 0;
  unsigned compute_capability = 90;
};

enum class Status : std::uint8_t {
  exited,
  runnable,
  held,        ///< The front end will issue its next operation together with other lanes'.
  meeting,     ///< Waits for lanes of its warp.
  at_barrier,  ///< Its warp has arrived, and waits for others.
  parked,      ///< Provably spins until something that it reads changes.
  halted,      ///< At a fault.
};

struct Thread {
  ActorId id = 0;
  unsigned place = 0;  ///< Of its block, in `State::blocks`.
  Status status = Status::exited;
  Request request{};
  std::uint64_t result = 0;
  SpinWatch spin{};
  Knowledge knowledge{};
};

struct Warp {
  model::LaneMask present = 0;
  model::LaneMask live = 0;
  std::vector<model::LaneMask> meetings{};  ///< The lanes that wait together at each barrier or collective.
  unsigned patience = 0;                    ///< How many more steps of its other lanes an `__activemask` waits for.
};

struct BarrierState {
  model::Barrier counts{};
  model::WarpMask waiting = 0;
  Clock clock{};
  bool publishes_whole_block = true;
  Fault::Party first_arrival{};
};

struct MbarrierState {
  model::Mbarrier counts{};
  Publications open{};       ///< Everything that was released on it.
  Publications completed{};  ///< As `open` was when the last phase completed.
  bool last_phase_tested = true;
  std::optional<ActorId> copy_actor{};
};

struct Block {
  unsigned index = 0;
  model::WarpMask live_warps = 0;
  std::vector<Warp> warps{};
  std::array<BarrierState, model::kBarriersPerBlock> barriers{};
  AddressSpace shared{};
  std::map<std::uint64_t, MbarrierState> mbarriers{};
  std::uint64_t static_shared_bytes = 0;  ///< Of the variables that it has touched.
  std::vector<Slot> copies{};             ///< In flight, to its shared memory.
};

struct Copy {
  unsigned number = 0;
  Request request{};
  Access read{};
  Access write{};
};

struct State {
  State(const Machine& launched, std::span<const detail::BufferHandle> buffers);

  Machine machine;
  Tick now = 0;
  std::uint64_t steps = 0;
  std::uint64_t plain_accesses = 0;
  AddressSpace global;
  HappensBefore happens_before;

  std::vector<Block> blocks;    ///< A place for each resident block.
  std::vector<Thread> threads;  ///< By slot: those of the first place, then of the second.
  std::vector<Copy> copies;     ///< By slot, counted on from the threads. In flight only while runnable.
  std::vector<Slot> free_copy_slots;
  std::unordered_map<unsigned, unsigned> place_of_block;
  unsigned blocks_started = 0;
  unsigned copies_issued = 0;
  unsigned copy_actors = 0;
  std::uint64_t most_static_shared_bytes = 0;

  RunnableSet runnable;
  std::optional<Slot> last_actor;
  bool last_actor_spins = false;  ///< A guess. Strategies use it; no verdict does.

  [[nodiscard]] bool finished() const { return place_of_block.empty(); }
  [[nodiscard]] bool is_copy(Slot slot) const { return slot >= threads.size(); }
  [[nodiscard]] const Copy& copy_at(Slot slot) const { return copies[slot - threads.size()]; }
  [[nodiscard]] const Block& block_at(Slot slot) const { return blocks[threads[slot].place]; }
  [[nodiscard]] Block& block_at(Slot slot) { return blocks[threads[slot].place]; }
  [[nodiscard]] std::optional<Slot> slot_of(ThreadId thread) const;
  [[nodiscard]] std::optional<Slot> slot_of_copy(unsigned number) const;

  /// Puts the next block of the launch in a free place.
  void start_block(unsigned place);

  /// Where threads are and what they wait for. With memory and the front end's fingerprints, it decides all
  /// that can happen next.
  [[nodiscard]] std::uint64_t control_hash() const;
  [[nodiscard]] std::uint64_t memory_hash() const;

  /// Those two, and who knows what.
  [[nodiscard]] std::uint64_t hash() const;
};

}  // namespace gridlock::sim
