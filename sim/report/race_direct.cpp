#include "sim/report/race_direct.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sim/report/parity.hpp"
#include "sim/report/race_async.hpp"
#include "sim/report/race_host.hpp"

namespace gridlock::sim {
namespace {

struct IdiomWording {
  std::string_view code;
  std::string_view reason;
  std::string_view fix;
};

// In the order of Idiom.
constexpr auto kIdioms = std::to_array<IdiomWording>({
    {"same-value-writes",
     "nothing orders them, but both store the same value, so the result on a GPU is the same in either order",
     "let one thread store it, or make the stores atomic"},
    {"relaxed-handoff",
     "only a barrier and relaxed accesses come between them; gridlock tolerates this race, because the loaded value "
     "was already used, so it works on current GPUs",
     "make the signalling store a release, and the load that sees it an acquire"},
    {"acquire-through-shuffle",
     "another lane acquired, and then shuffled what it read; a shuffle does not order memory accesses",
     "put `__syncwarp();` after the acquire"},
    {"read-only-cache",
     "they are ordered, but the load goes through the read-only cache, which a store does not update",
     "drop `__ldg`, or the pointer's `const __restrict__`, for memory that the kernel writes"},
    {"plain-load-before-cas",
     "the load is plain, but its value is only a first guess, which the following compare-and-swap checks",
     "make the load volatile, or a relaxed atomic load"},
    {"sub-word-atomic",
     "an atomic on one or two bytes is implemented with accesses to the whole 32-bit word; gridlock tolerates this "
     "race, because GPUs keep that word coherent",
     "give the atomic variable 32 bits; if the other access is plain and of the same byte, the race is real"},
    {"reserved-memory-race",
     "these bytes are scratch memory of cooperative groups, which relies on a warp's lanes staying converged",
     "a `sync()` of the group between two of its collectives orders them"},
    {"unread-stores", "nothing orders them, but nothing reads the stored values, as with a slot for discarded items",
     "skip the store where its value is not wanted"},
    {"cp-async-without-proxy-fence",
     "the `cp.async` was awaited, but wgmma reads through the async proxy and no proxy fence comes between them; "
     "gridlock tolerates this race, because production kernels rely on it",
     "add `fence.proxy.async` after the wait, before the barrier that follows it"},
    {"narrow-remote-arrival",
     "the arrival or the wait between them has block scope, but the threads are in different blocks; on current GPUs "
     "this works for shared memory, but not for global memory",
     "arrive with `.release.cluster`, and wait with `.acquire.cluster`"},
    {"sibling-wgmma",
     "another warp of the warpgroup waited for this wgmma and released its operands for reuse, but a wait covers only "
     "its own warp's part; gridlock tolerates this race, because production kernels rely on the four warps staying in "
     "step",
     "let each warp arrive after its own wait, or put a barrier of the warpgroup before the arrival"},
    {"map-edit-without-syncwarp",
     "every lane copies a word of the map, and nothing orders that after one lane's edit; this works only while the "
     "edit is compiled to a predicated instruction, so that the lanes do not diverge",
     "put `__syncwarp();` between the edits and `tensormap.cp_fenceproxy`"},
    {"missing-proxy-fence",
     "they are ordered, but the copy uses the async proxy and no proxy fence comes between them; gridlock tolerates "
     "this race, because the first access only starts or ends an mbarrier, and production kernels rely on it",
     "add `fence.proxy.async` between the mbarrier's `inval` and the copy"},
    {"missing-proxy-fence",
     "they are ordered, but the copy uses the async proxy and no proxy fence comes between them; gridlock tolerates "
     "this race, because the first access only builds a tensor map, and production kernels rely on it",
     "add `fence.proxy.async` between `tensormap.cp_fenceproxy` and the copy"},
    {"miscompiled-store",
     "Triton's compiler waits only until a descriptor's store has read its data, and not until it has written it, so "
     "the result on a GPU may be wrong",
     "the fault is the compiler's, not your kernel's; to avoid it, use `tl.store` for data that the same launch "
     "accesses again"},
    {"unclear-volatile",
     "nothing orders them. That is fine if the volatile load polls a flag, but a race if it reads data, and gridlock "
     "cannot tell which it does",
     "if it polls, use `cuda::atomic_ref` for the location; if it reads data, put a barrier, or a fence on each side "
     "of a flag, between the two"},
    {"unclear-host-order",
     "no wait, join or lock orders them, but the host's threads may also synchronize in a way that gridlock cannot see "
     "in this program, such as atomics that were compiled inline",
     "so that its atomics can be followed, build all its files with `gridlock build`, or with "
     "`-fno-inline-atomics -include gridlock/detail/host_fences.h`"},
});

bool is_init(const Side& side) {
  return side.event != nullptr && is_mbarrier_init(*side.event);
}

Cause unpublished_init(const Context& context, const RaceSides& sides) {
  const bool is_remote = block_of(sides.earlier.thread) != block_of(sides.later.thread);
  const Event* arrival =
      context.timeline().first_by(sides.earlier.thread, is_cluster_arrival, sides.earlier.tick, sides.later.tick);
  if (is_remote && is_init(sides.earlier) && arrival != nullptr &&
      arrival->request.as<op::ClusterBarrier>()->is_relaxed) {
    return {"mbarrier-init-not-published",
            "`init` does not order memory accesses by itself, and neither does a relaxed cluster barrier",
            fmt::format("run `{}` after `init` and before the arrival at {}, or make that arrival a release",
                        context.legend.is_of_ptx() ? "fence.mbarrier_init" : "fence_mbarrier_init();",
                        context.call(arrival->request.site)),
            {{arrival, "publishes nothing"},
             {context.timeline().last_by(sides.later.thread, is_cluster_wait, 0, sides.later.tick)}}};
  }
  return {"mbarrier-init-not-published",
          "`init` does not order memory accesses by itself, and no barrier publishes it before the other access",
          is_remote
              ? "put a cluster barrier after `init`; if its arrival is relaxed, run `fence.mbarrier_init` before that"
              : "put `__syncthreads();` after `init`, and before it too if the memory was in use"};
}

bool took_as_lock(const Context& context, const Side& side, Address address) {
  return std::ranges::any_of(context.run.history.events, [&](const Event& event) {
    const auto* atomic = event.request.as<op::Atomic>();
    const bool swaps = atomic != nullptr &&
                       (atomic->op == model::AtomicOp::compare_and_swap || atomic->op == model::AtomicOp::exchange);
    return swaps && event.thread == side.thread && event.tick < side.tick && event.request.operands.address == address;
  });
}

/// The mbarrier wait that `waiter` passed just before its access, if the other side arrives on that mbarrier.
const Event* misdirected_wait(const Context& context, const Side& waiter, const Side& other) {
  const Event* wait = synchronization_before(context, waiter);
  if (wait == nullptr || !is_passed_wait(*wait)) return nullptr;
  const Timeline timeline = context.timeline();
  const Event* arrival = timeline.first(0, kEndOfRun, [&](const Event& event) {
    return event.thread == other.thread && is_mbarrier_arrival(event) &&
           timeline.mbarrier_of(event) == timeline.mbarrier_of(*wait);
  });
  return arrival != nullptr ? wait : nullptr;
}

std::optional<Cause> cause_in_phase(const Context& context, const RaceSides& sides) {
  const Event* later_wait = misdirected_wait(context, sides.later, sides.earlier);
  const Event* earlier_wait = misdirected_wait(context, sides.earlier, sides.later);
  for (const Event* wait : {later_wait, earlier_wait}) {
    if (wait == nullptr) continue;
    if (const auto unflipped = unflipped_parity_at(context, *wait)) return cause_of(context, *unflipped);
  }
  if (const Event* wait = later_wait != nullptr ? later_wait : earlier_wait) {
    const std::string_view remedy = wait->request.is_mbarrier(model::waits_on_parity)
                                        ? "wait for the parity of"
                                        : "the wait has a token instead of a parity, so take that token from";
    return Cause{"wrong-phase",
                 "a wait succeeded, but for the wrong phase: no arrival in that phase comes after the other access",
                 fmt::format("at {}, {} the phase that the other thread arrives in after its access; check that `init` "
                             "counts every arrival",
                             context.line(wait->request.site), remedy)};
  }
  return std::nullopt;
}

/// One side has passed an mbarrier wait, and another lane of the other side's warp arrived there for that warp.
std::optional<Cause> cause_in_one_lanes_arrival(const Context& context, const Side& waiter, const Side& other) {
  const Event* wait = synchronization_before(context, waiter);
  if (wait == nullptr || !is_passed_wait(*wait) || are_in_one_warp(waiter.thread, other.thread)) return std::nullopt;
  const Timeline timeline = context.timeline();
  const Event* arrival = timeline.last(0, wait->tick, [&](const Event& event) {
    return are_in_one_warp(event.thread, other.thread) && is_mbarrier_arrival(event) &&
           timeline.mbarrier_of(event) == timeline.mbarrier_of(*wait);
  });
  if (arrival == nullptr) return std::nullopt;
  return Cause{
      "missing-barrier",
      "another lane arrives for the whole warp, and no barrier orders this lane's access before that arrival",
      fmt::format("put `__syncwarp();` between {} and {}", context.line(other.site), signal_at(context, *arrival)),
      {{arrival, "releases only what is ordered before it"}, {wait}}};
}

const Event* barrier_event(const Event* event) {
  return event != nullptr && event->request.as<op::Barrier>() != nullptr ? event : nullptr;
}

std::pair<SiteId, SiteId> in_source_order(const Context& context, const RaceSides& sides) {
  const bool is_forward = context.location(sides.earlier.site) < context.location(sides.later.site);
  return is_forward ? std::pair(sides.earlier.site, sides.later.site) : std::pair(sides.later.site, sides.earlier.site);
}

/// For threads that already use barriers, "add one between these lines" would not help.
std::optional<Cause> cause_among_barriers(const Context& context, const RaceSides& sides) {
  const std::array near{barrier_event(synchronization_before(context, sides.earlier)),
                        barrier_event(synchronization_after(context, sides.earlier)),
                        barrier_event(synchronization_before(context, sides.later)),
                        barrier_event(synchronization_after(context, sides.later))};
  const Location earlier = context.location(sides.earlier.site);
  const Location later = context.location(sides.later.site);
  const auto [top, bottom] = in_source_order(context, sides);
  for (const Event* barrier : near) {
    if (barrier == nullptr) continue;
    const std::string line = context.line(barrier->request.site);
    if (barrier->request.operands.extra != 0) {
      return Cause{
          "missing-barrier",
          "there is no named barrier at which one thread arrives after its access and the other waits before its own",
          fmt::format("check the order around {}: arrive only after the access, and if the buffer is reused, add a "
                      "second barrier to signal that it is free",
                      line)};
    }
    const Location place = context.location(barrier->request.site);
    if (std::min(earlier, later) < place && place < std::max(earlier, later) && earlier.file == later.file) {
      return Cause{"missing-barrier",
                   fmt::format("they are in different iterations of this code, and the barrier at {} orders only "
                               "accesses of the same iteration",
                               line),
                   fmt::format("put a second barrier after {}, before the next iteration reaches {}",
                               context.line(bottom), context.line(top))};
    }
  }
  return std::nullopt;
}

/// Whether the thread that reads goes on to store there too, at the other's line, as in `x = x + 1`.
bool is_lost_update(const Context& context, const RaceSides& sides) {
  const Side& reader = sides.earlier.writes ? sides.later : sides.earlier;
  const Side& writer = sides.earlier.writes ? sides.earlier : sides.later;
  const auto stores_back = [&](const Event& event) {
    return event.thread == reader.thread && event.stored && event.request.site == writer.site &&
           event.request.operands.address == sides.spot.address;
  };
  // A strong store is a step of its own, so it comes some time after its load.
  const Tick end = reader.scope ? kEndOfRun : reader.tick + 1;
  return !reader.writes && context.timeline().first(reader.tick, end, stores_back) != nullptr;
}

/// A release with `.sync_restrict`, which was meant to cover more than its own block's shared memory.
std::optional<Cause> cause_in_restricted_fence(const Context& context, const RaceSides& sides) {
  const Event* release = synchronization_after(context, sides.earlier);
  const auto* fence = release != nullptr ? release->request.as<op::Fence>() : nullptr;
  const bool is_covered = sides.spot.address.is_shared() && sides.spot.block == block_of(sides.earlier.thread);
  if (fence == nullptr || !fence->orders_only_shared || is_covered) return std::nullopt;
  return Cause{"missing-release",
               "a fence with `.sync_restrict::shared::cta` releases only its own block's shared memory",
               fmt::format("make the fence at {} a `fence.release.cluster`, with no `.sync_restrict`",
                           context.line(release->request.site))};
}

/// Two launches in different memory synchronization domains, between which something hands over at device scope.
std::optional<Cause> cause_between_domains(const Context& context, const RaceSides& sides) {
  const Topology& topology = context.topology();
  if (topology.place_of(sides.earlier.thread).domain == topology.place_of(sides.later.thread).domain)
    return std::nullopt;
  const Event* release = synchronization_after(context, sides.earlier);
  const Event* acquire = synchronization_before(context, sides.later);
  if (release == nullptr || acquire == nullptr) return std::nullopt;
  if (scope_of(*release) == model::Scope::system && scope_of(*acquire) == model::Scope::system) return std::nullopt;
  return Cause{"narrow-scope",
               "the launches are in different memory synchronization domains, and only system scope orders accesses "
               "across domains",
               fmt::format("give system scope to the release after {} and to the acquire before {}",
                           context.line(sides.earlier.site), context.line(sides.later.site))};
}

}  // namespace

bool is_volatile_race(const Context& context, const Race& race) {
  const model::Scope apart = context.topology().common_scope(race.earlier.actor, race.later.thread);
  return race.later.scope && race.earlier.strong_bits == std::bit_width(race.later.size) &&
         race.earlier.usage.races_with(race.later.usage) &&
         model::morally_strong(race.earlier.scope, *race.later.scope, apart);
}

std::string_view warning_code(const Race& race) {
  return race.idiom == Idiom::none ? "missing-proxy-fence" : kIdioms.at(static_cast<std::size_t>(race.idiom) - 1).code;
}

std::optional<Cause> direct_cause(const Context& context, const Race& race, const RaceSides& sides) {
  const std::string earlier = context.line(sides.earlier.site);
  const std::string later = context.line(sides.later.site);
  if (race.idiom != Idiom::none) {
    const IdiomWording& wording = kIdioms.at(static_cast<std::size_t>(race.idiom) - 1);
    return Cause{std::string(wording.code), std::string(wording.reason), std::string(wording.fix)};
  }
  if (std::optional<Cause> cause = cause_with_host(context, race, sides)) return cause;
  if (race.precedes_wait) {
    return Cause{"read-only-load-before-wait",
                 "the load is read-only, so ptxas may move it ahead of the wait for the previous kernel",
                 fmt::format("drop `__ldg`, or the pointer's `const __restrict__`, at {}: they promise that nothing "
                             "writes the memory while this kernel runs",
                             later)};
  }
  if (race.lacks_only_proxy_fence) return missing_proxy_fence(context, race, sides);
  if (is_init(sides.earlier) || is_init(sides.later)) return unpublished_init(context, sides);
  const bool are_strong = sides.earlier.scope && sides.later.scope;
  if (are_strong && uses_async_proxy(sides.earlier.agent) != uses_async_proxy(sides.later.agent)) {
    return Cause{"unsynchronized",
                 "both are atomic, but a bulk reduction uses the async proxy, so they are not atomic with each other",
                 "update these bytes in one way only, or order the two with a wait, a release and an acquire, and a "
                 "proxy fence"};
  }
  if (sides.earlier.is_async() || sides.later.is_async()) return std::nullopt;
  if (std::optional<Cause> cause = cause_in_restricted_fence(context, sides)) return cause;
  for (const auto& [plain, strong] :
       {std::pair(&sides.earlier, &sides.later), std::pair(&sides.later, &sides.earlier)}) {
    if (!strong->scope || plain->scope || !plain->writes || !took_as_lock(context, *plain, race.address)) continue;
    return Cause{"plain-unlock", "one is atomic, but the other is a plain store, which signals nothing",
                 fmt::format("make the store at {} an `atomicExch` after a fence, or a release store",
                             context.line(plain->site))};
  }
  if (are_strong && (race.later.usage.rivals_at_flag() & race.earlier.usage.as_set()) != 0) {
    return Cause{"unsynchronized",
                 "each reads the old value and writes a new one, and `volatile` does not make that atomic",
                 "use an atomic, such as `atomicAdd`, for both"};
  }
  if (!are_strong || is_volatile_race(context, race)) return cause_between_domains(context, sides);
  const model::Scope needed = context.topology().common_scope(sides.earlier.thread, sides.later.thread);
  if (model::morally_strong(*sides.earlier.scope, *sides.later.scope, needed)) {
    return Cause{"mixed-size-atomics",
                 "both are atomic or volatile, but of different sizes, so they are not atomic with each other",
                 "access these bytes with one size only"};
  }
  const std::string narrow = *sides.earlier.scope < needed ? earlier : later;
  const bool both = *sides.earlier.scope < needed && *sides.later.scope < needed && earlier != later;
  return Cause{"narrow-scope",
               fmt::format("both are atomic or volatile, but only {} scope includes both threads", name_of(needed)),
               fmt::format("give {} scope to the operation at {}{}", name_of(needed), narrow,
                           both ? " and to that at " + later : "")};
}

Cause cause_without_chain(const Context& context, const RaceSides& sides) {
  const ActorId first = sides.earlier.thread;
  const ActorId second = sides.later.thread;
  const bool is_one_line = context.location(sides.earlier.site) == context.location(sides.later.site);
  const bool both_write = sides.earlier.writes && sides.later.writes;
  const bool needs_atomic = (is_one_line && both_write) || is_lost_update(context, sides);
  const auto [top, bottom] = in_source_order(context, sides);
  const std::string between =
      is_one_line
          ? fmt::format(
                "after each step at {}, and between its loads and its store if threads share elements within a step",
                context.line(sides.later.site))
          : fmt::format("between {} and {}", context.line(top), context.line(bottom));
  const std::string_view own_element = "give each thread its own element, or use an atomic";
  if (!context.run.history.complete && context.grid_index(first) == context.grid_index(second)) {
    return {"unsynchronized",
            "nothing orders them; the run is too long for gridlock to show which synchronization is missing",
            "check a smaller launch to see which link is broken"};
  }
  if (std::optional<Cause> cause = cause_in_phase(context, sides)) return *cause;
  if (context.grid_index(first) != context.grid_index(second)) {
    if (context.legend.is_graph_node(context.grid_index(first)) &&
        context.legend.is_graph_node(context.grid_index(second))) {
      return {"unordered-streams", "both are nodes of a graph, and no path of edges, stream or event orders the two",
              "add an edge between the nodes; in a capture, record an event after one and make the other's stream wait "
              "for it"};
    }
    return {"unordered-streams", "they are in different streams, and no event or wait on the host orders the two",
            "put both in one stream, or record an event after one and make the other's stream wait for it"};
  }
  const model::Scope scope = context.topology().common_scope(first, second);
  if (scope == model::Scope::cluster) {
    return {"missing-barrier",
            "the threads are in different blocks of one cluster, and no cluster barrier comes between them",
            needs_atomic ? std::string(own_element)
                         : fmt::format("put a cluster barrier {}; `__syncthreads` orders one block only", between)};
  }
  if (scope != model::Scope::block) {
    return {"unsynchronized",
            "the threads are in different blocks, and the second does not synchronize with anything that the first did "
            "after its access",
            needs_atomic ? std::string(own_element)
                         : fmt::format("{}, synchronize with a release and an acquire, or with a grid barrier; "
                                       "`__syncthreads` orders one block only",
                                       between)};
  }
  if (std::optional<Cause> cause = cause_in_one_lanes_arrival(context, sides.later, sides.earlier)) return *cause;
  if (std::optional<Cause> cause = cause_in_one_lanes_arrival(context, sides.earlier, sides.later)) return *cause;
  if (std::optional<Cause> cause = cause_among_barriers(context, sides)) return *cause;
  return {
      "missing-barrier",
      warp_of(first) == warp_of(second) ? "no barrier comes between them; a warp's lanes are not in lockstep, and "
                                          "shuffles and votes do not order memory accesses"
                                        : "no barrier comes between them",
      needs_atomic ? std::string(own_element) : fmt::format("put {} {}", barrier_for(context, first, second), between)};
}

}  // namespace gridlock::sim
