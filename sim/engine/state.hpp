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
#include "sim/engine/async_state.hpp"
#include "sim/engine/events.hpp"
#include "sim/engine/happens_before.hpp"
#include "sim/engine/memory.hpp"
#include "sim/engine/operation.hpp"
#include "sim/engine/proof_cover.hpp"
#include "sim/engine/runnable_set.hpp"
#include "sim/engine/spin_watch.hpp"

namespace gridlock::sim {

/// Only a new launch changes it: see `State::add_grid`.
struct Machine {
  Topology topology{};
  unsigned compute_capability = 90;

  /// The front end runs whole warps and follows undefined values, and the host decides when blocks start.
  bool runs_warps = false;

  /// No lane is taken along by another's step, and a block starts as soon as one exits, as with fibers.
  bool lanes_alone = false;

  MemoryModel memory = MemoryModel::ptx;
  ProgressModel progress = ProgressModel::cuda;
  BlockOrder block_order = BlockOrder::index;

  /// In a litmus test the progress model speaks of threads, in this order. Otherwise it is empty, and blocks are meant.
  std::span<const ActorId> numbered_threads{};

  /// Some launch may overlap its predecessor, although nothing promises that it will.
  bool has_dependent_launch = false;

  /// The code is a test of the model itself, so it means what PTX says: volatile accesses never race, ptxas makes no
  /// mistake, and nothing that is merely unwise gets a warning.
  bool uses_only_ptx_rules = false;

  bool may_skip_overruns = false;  ///< The user may have set aside an access that is out of bounds.

  [[nodiscard]] bool progress_by_thread() const { return !numbered_threads.empty(); }

  /// The number of the block, or litmus thread, that the progress model applies to.
  [[nodiscard]] unsigned unit_of(ActorId thread) const {
    if (!progress_by_thread()) return block_of(thread);
    return static_cast<unsigned>(std::ranges::find(numbered_threads, thread) - numbered_threads.begin());
  }

  [[nodiscard]] bool holds_lanes() const { return runs_warps && !lanes_alone; }
};

/// One launch. Blocks are numbered on from one launch to the next.
struct Grid {
  Launch launch{};
  unsigned capacity = 1;  ///< How many of its blocks can be resident at once.
  Clock clock{};          ///< What its threads know at their start.
  Clock awaited{};        ///< What they know only once they wait for the launches before.
  Clock learned{};        ///< What they knew at their exit, if another launch could have told them anything.

  bool stays_converged = false;  ///< Its lanes diverge only when they must.
  unsigned sync_domain = 0;
  unsigned device = 0;  ///< Of a program that has several, or kHostDevice.

  /// The earlier launch that it may overlap, once each of that one's blocks has signalled or exited.
  std::optional<unsigned> predecessor{};
  bool is_held_back = false;
  bool is_over = false;  ///< It has finished, and so have its predecessors.
  unsigned signalled = 0;
  bool signals_after_wait = false;  ///< So its dependents start only once its predecessor is over.
  std::uint64_t most_static_shared_bytes = 0;

  unsigned first_block = 0;
  unsigned started = 0;
  unsigned resident = 0;
  unsigned first_unstarted = 0;       ///< Like the next, it counts from the launch's first block.
  std::vector<bool> started_early{};  ///< Empty until a block starts out of index order.
  unsigned units_begun = 0;           ///< One more than the highest `Machine::unit_of` that has taken a step.

  [[nodiscard]] bool has_started(unsigned index) const {
    return index < first_unstarted || (!started_early.empty() && started_early[index]);
  }

  [[nodiscard]] unsigned blocks() const { return static_cast<unsigned>(launch.grid.count()) * launch.devices; }
  [[nodiscard]] unsigned threads_per_block() const { return static_cast<unsigned>(launch.block.count()); }
  [[nodiscard]] unsigned cluster_size() const { return static_cast<unsigned>(launch.cluster.count()); }
  [[nodiscard]] model::ClusterShape cluster_shape() const {
    return {.grid = {launch.grid.x, launch.grid.y, launch.grid.z * launch.devices}, .cluster = launch.cluster};
  }

  [[nodiscard]] bool changes_topology() const { return cluster_size() > 1 || sync_domain != 0 || device != 0; }

  /// For one more cluster. The device always holds one.
  [[nodiscard]] bool has_room() const {
    return started < blocks() && !is_held_back && (resident + cluster_size() <= capacity || resident == 0);
  }

  [[nodiscard]] bool finished() const { return started == blocks() && resident == 0; }
};

enum class Status : std::uint8_t {
  exited,
  runnable,
  held,        ///< It is ready, and waits to be taken along by another lane's step.
  meeting,     ///< Waits for lanes of its warp.
  at_barrier,  ///< Its warp has arrived, and waits for others.
  waiting,     ///< For its cluster, its warpgroup, registers or an earlier launch, as its request says.
  parked,      ///< Provably spins until something that it reads changes.
  halted,      ///< At a fault.
};

struct Thread {
  ActorId id = 0;
  unsigned place = 0;  ///< Of its block, in `State::blocks`.
  Status status = Status::exited;

  /// Its first collective after its last mbarrier operation.
  model::LaneMask met_lanes = 0;
  Tick met_at = 0;

  Request request{};
  std::uint64_t result = 0;
  SpinWatch spin{};
  Knowledge knowledge{};
  std::uint64_t high_result = 0;  ///< Bytes 8 to 15 of a load.
  WideTaint taints{};             ///< Of its operand, and then of its result. Valid while its warp says so.
};

struct Warp {
  model::LaneMask present = 0;
  model::LaneMask live = 0;
  std::vector<model::LaneMask> meetings{};  ///< The lanes that wait together at each barrier or collective.
  unsigned active_mask_steps_left = 0;      ///< How many more steps of its other lanes an `__activemask` waits for.
  bool shares_clock = true;                 ///< Its live lanes are known to have one clock.
  model::LaneMask watching = 0;             ///< At least the lanes whose SpinWatch holds anything.
  model::LaneMask waiting = 0;              ///< Those with that status.
  ClusterStage cluster_stage = ClusterStage::idle;
  unsigned registers = 0;  ///< 0 until its first `setmaxnreg`.

  // The rest is used only if the machine runs warps.
  model::LaneMask ready = 0;
  model::LaneMask left_behind = 0;  ///< Ready lanes that others have gone on without.
  model::LaneMask stopped_waiting = 0;
  model::LaneMask tainted = 0;
  model::LaneMask unmet = 0;  ///< Lanes that have used an mbarrier since their last collective.
  unsigned waited = 0;
  ClockTree common{};          ///< What all its live lanes know.
  Tick block_known_up_to = 0;  ///< Of that, the whole block up to here.
  ClockTree shuffled{};        ///< What lanes knew when they shuffled a value that they had acquired.

  /// Only lane 0's Thread is kept up to date, since all its lanes have done the same: see `State::catch_up`.
  bool only_lane0_is_current = false;

  /// Those of `lanes` whose Thread must be written.
  [[nodiscard]] model::LaneMask spelled_out(model::LaneMask lanes) const { return only_lane0_is_current ? 1 : lanes; }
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
  bool is_spare = false;                     ///< PTX has initialised it, and done nothing else with it.
  std::optional<Fault::Party> overwriter{};  ///< Set if its bytes were given to data while it was spare.
};

struct Block {
  unsigned index = 0;
  unsigned grid = 0;
  unsigned place = 0;
  unsigned cluster_rank = 0;
  Slot first_slot = 0;
  model::WarpMask live_warps = 0;
  std::vector<Warp> warps{};
  std::array<BarrierState, model::kBarriersPerBlock> barriers{};
  AddressSpace shared{};
  std::map<std::uint64_t, MbarrierState> mbarriers{};
  std::uint64_t static_shared_bytes = 0;  ///< Of the variables that it has touched.
  std::vector<Slot> copies{};             ///< In flight, to its shared memory or from its threads' queues.
  bool synchronizes = false;              ///< Through memory, so that other blocks may synchronize with it.
  bool has_begun = false;                 ///< One of its threads has taken a step.
  ClockTree heard{};                      ///< What its relaxed loads would have acquired.
  bool has_signalled = false;             ///< To the launch that may overlap its own.
  bool has_waited = false;                ///< For the launch that its own may overlap.
  BlockAsync async{};
};

/// Of what its barriers and mbarriers have counted.
std::uint64_t hash_of_counts(const Block& block);

struct State {
  State(const Machine& used, AddressSpace memory);

  /// One launch with these buffers, and as many of its blocks started as fit. Under BlockOrder::any none is, until
  /// `Engine::start_blocks`.
  State(const Machine& used, const Grid& grid, std::span<const detail::BufferHandle> buffers);

  Machine machine;
  Tick now = 0;
  std::uint64_t steps = 0;
  std::uint64_t last_progress = 0;  ///< The last step that changed memory or ended a thread.
  std::uint64_t plain_accesses = 0;
  std::uint64_t updates = 0;  ///< Atomics that changed their location.
  std::uint64_t warp_accesses = 0;
  Cover cover{};               ///< Of every operation so far.
  bool forgot_stores = false;  ///< Some access could have met a store that it was not offered.

  // Kept only with store histories: see `may_slip_in` in steps/weak_memory.cpp.
  bool orders_without_sc_fences = false;
  bool has_slipped_release = false;

  AddressSpace global;
  HappensBefore happens_before;
  bool has_async_work = false;
  std::map<unsigned, ClusterBarrierState> cluster_barriers;  ///< By `Topology::cluster_of`.
  std::map<std::uint64_t, ClockTree> relaxed_stores;         ///< What each would have released, by `Address::key`.
  std::vector<Grid> grids;

  std::vector<Block> blocks;    ///< A place for each resident block.
  std::vector<Thread> threads;  ///< By slot. A block's are consecutive.
  std::vector<Copy> copies;     ///< By slot, counted on from the threads. In flight only while runnable.
  std::vector<Slot> free_copy_slots;
  std::vector<unsigned> late_accesses;  ///< Indices into `copies`, oldest first. No block lists these.
  std::vector<LateResult> late_results;
  std::vector<unsigned> free_places;
  std::map<unsigned, std::vector<Slot>> free_thread_slots;  ///< The first of each run, by its length.
  std::unordered_map<unsigned, unsigned> place_of_block;
  unsigned blocks_started = 0;
  unsigned copies_issued = 0;

  RunnableSet runnable;
  std::optional<Slot> last_actor;
  bool last_actor_spins = false;       ///< A guess. Strategies use it; no verdict does.
  bool may_update_only_lane0 = false;  ///< Set it by `allow_updating_only_lane0`.

  [[nodiscard]] bool finished() const { return place_of_block.empty(); }
  [[nodiscard]] bool is_copy(Slot slot) const { return slot >= threads.size(); }
  [[nodiscard]] const Copy& copy_at(Slot slot) const { return copies[slot - threads.size()]; }
  [[nodiscard]] Copy& copy_at(Slot slot) { return copies[slot - threads.size()]; }
  [[nodiscard]] const Block& block_at(Slot slot) const { return blocks[threads[slot].place]; }
  [[nodiscard]] Block& block_at(Slot slot) { return blocks[threads[slot].place]; }
  [[nodiscard]] std::optional<Slot> slot_of(ThreadId thread) const;
  [[nodiscard]] std::optional<Slot> slot_of_copy(unsigned number) const;

  [[nodiscard]] unsigned blocks_numbered() const {
    return grids.empty() ? 0 : grids.back().first_block + grids.back().blocks();
  }

  [[nodiscard]] model::ClusterShape cluster_shape(const Block& block) const {
    return grids[block.grid].cluster_shape();
  }

  /// The number of the block of this rank in `block`'s cluster.
  [[nodiscard]] unsigned peer_of(unsigned block, unsigned rank) const;

  /// Null if it has exited.
  [[nodiscard]] Block* resident_peer(const Block& block, unsigned rank);

  /// Whether a thread of its cluster has taken a step.
  [[nodiscard]] bool cluster_has_begun(const Block& block) const;

  [[nodiscard]] bool has_no_predecessor_left(const Grid& grid) const {
    return !grid.predecessor || grids[*grid.predecessor].is_over;
  }

  /// Lets a launch start whose predecessor has signalled.
  void free_dependent(Grid& grid) const;

  /// What work knows that follows a finished launch.
  [[nodiscard]] Clock clock_at_end(unsigned grid_index) const;

  /// The index of the launch that a block belongs to.
  [[nodiscard]] unsigned grid_of(unsigned block) const;

  /// Numbers its blocks, starts none, and returns its index.
  unsigned add_grid(Grid grid);

  /// Saves moving the threads again and again, when as many blocks as fit are about to start.
  void make_room_for(unsigned grid_index);

  /// Starts a block, by its index in its launch, with the rest of its cluster. Between steps only: it may move threads
  /// and blocks, and renumber copies.
  void start_block(unsigned grid_index, unsigned index);
  void start_block(unsigned grid_index) { start_block(grid_index, grids[grid_index].first_unstarted); }
  void retire_block(unsigned place);

  /// If only lane 0 is kept up to date, a whole warp goes from one block barrier to the next at the cost of one lane.
  /// That changes nothing in a run, but it must be off while anything looks at threads that are not runnable.
  void allow_updating_only_lane0(bool lets);

  /// Brings each Thread of the warp up to date, after only lane 0 was being updated.
  void catch_up(Warp& warp, Slot first_lane);

  /// Makes every parked thread poll again, after something other than a thread has written to memory.
  void wake_parked();

  /// Of a thread's late accesses and their results. 0 if it has none.
  [[nodiscard]] std::uint64_t hash_of_lateness(ActorId thread) const;

  /// Where threads are and what they wait for. With memory and the front end's fingerprints, it decides all
  /// that can happen next.
  [[nodiscard]] std::uint64_t control_hash() const;
  [[nodiscard]] std::uint64_t memory_hash() const;

 private:
  [[nodiscard]] unsigned slots_of_block(const Grid& grid) const;
  Slot take_slots(unsigned count);
  void start_one_block(unsigned grid_index, unsigned index);
};

}  // namespace gridlock::sim
