#include "sim/report/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sim/report/race_chain.hpp"
#include "sim/report/race_sides.hpp"

namespace gridlock::sim {
namespace {

struct Cause {
  std::string code;
  std::string reason;
  std::string fix;
};

struct IdiomWording {
  std::string_view code;
  std::string_view reason;
  std::string_view fix;
};

// In the order of Idiom.
constexpr auto kIdioms = std::to_array<IdiomWording>({
    {"same-value-writes", "nothing orders them, but both store the same value, so a card's result is the same",
     "let one thread store it, or make the stores atomic"},
    {"relaxed-handoff",
     "only a barrier and relaxed accesses lie between them; that holds on cards, since the value read was already used",
     "make the store that hands over a release, and the load that sees it an acquire"},
    {"acquire-through-shuffle", "another lane acquired, and then shuffled what it read; a shuffle orders nothing",
     "put `__syncwarp();` after the acquire"},
    {"read-only-cache",
     "they are ordered, but the load goes through the read-only cache, which a store does not update",
     "drop `__ldg`, or the pointer's `const __restrict__`, for memory that the kernel writes"},
    {"plain-load-before-cas", "the load is plain, but it is only a guess, which the compare-and-swap after it checks",
     "make the load volatile, or a relaxed atomic load"},
    {"sub-word-atomic",
     "an atomic on one or two bytes is made of accesses to their whole word, which cards keep coherent",
     "give the atomic variable 32 bits; if the other access is plain and of the same byte, the race is real"},
    {"reserved-memory-race",
     "the bytes are scratch of cooperative groups, which relies on a warp's lanes keeping together",
     "a `sync()` of the group between two of its collectives orders them"},
    {"unread-stores", "nothing orders them, but nothing reads what they leave, as in a slot for discarded items",
     "skip the store where its value is not wanted"},
});

bool is_mbarrier(const Side& side, model::MbarrierOp op) {
  const auto* mbarrier = side.event != nullptr ? side.event->request.as<op::Mbarrier>() : nullptr;
  return mbarrier != nullptr && mbarrier->op == op;
}

bool took_as_lock(const Context& context, const Side& side, Address address) {
  return std::ranges::any_of(context.run.history.events, [&](const Event& event) {
    const auto* atomic = event.request.as<op::Atomic>();
    const bool swaps = atomic != nullptr &&
                       (atomic->op == model::AtomicOp::compare_and_swap || atomic->op == model::AtomicOp::exchange);
    return swaps && event.thread == side.thread && event.tick < side.tick && event.request.operands.address == address;
  });
}

/// Causes that no chain of synchronization explains better.
std::optional<Cause> direct_cause(const Context& context, const Race& race, const RaceSides& sides) {
  const std::string earlier = context.line(sides.earlier.site);
  const std::string later = context.line(sides.later.site);
  if (race.idiom != Idiom::none) {
    const IdiomWording& wording = kIdioms.at(static_cast<std::size_t>(race.idiom) - 1);
    return Cause{std::string(wording.code), std::string(wording.reason), std::string(wording.fix)};
  }
  if (race.lacks_only_proxy_fence) {
    return Cause{"missing-proxy-fence",
                 "they are ordered, but a copy uses the async proxy and no proxy fence lies between them",
                 fmt::format("add `fence_proxy_async();` on the way from {} to {}", earlier, later)};
  }
  if (sides.earlier.is_copy) {
    return Cause{
        "copy-not-awaited",
        "no wait that passed comes between the copy's completion and (2); no barrier or fence completes a copy",
        fmt::format("before {}, wait for the phase of the mbarrier that counts this copy's bytes", later)};
  }
  if (is_mbarrier(sides.earlier, model::MbarrierOp::init) || is_mbarrier(sides.later, model::MbarrierOp::init)) {
    return Cause{"mbarrier-init-not-published",
                 "`init` orders nothing by itself, and no barrier separates it from the other access",
                 "put `__syncthreads();` after `init`, and before it too if the memory was in use"};
  }
  for (const auto& [plain, strong] :
       {std::pair(&sides.earlier, &sides.later), std::pair(&sides.later, &sides.earlier)}) {
    if (!strong->scope || plain->scope || !plain->writes || !took_as_lock(context, *plain, race.address)) continue;
    return Cause{"plain-unlock", "one is atomic, but the other is a plain store, which signals nothing",
                 fmt::format("make the store at {} an `atomicExch` after a fence, or a release store",
                             context.line(plain->site))};
  }
  if (!sides.earlier.scope || !sides.later.scope) return std::nullopt;
  const model::Scope needed = context.topology().common_scope(sides.earlier.thread, sides.later.thread);
  if (model::morally_strong(*sides.earlier.scope, *sides.later.scope, needed)) {
    return Cause{"mixed-size-atomics",
                 "both are strong, but of different sizes, so they are not atomic with each other",
                 "access these bytes with one size only"};
  }
  const std::string narrow = *sides.earlier.scope < needed ? earlier : later;
  const bool both = *sides.earlier.scope < needed && *sides.later.scope < needed && earlier != later;
  return Cause{"narrow-scope", fmt::format("both are strong, but only {} scope holds both threads", name_of(needed)),
               fmt::format("give {} scope to the operation at {}{}", name_of(needed), narrow,
                           both ? " and to that at " + later : "")};
}

/// The mbarrier wait that `waiter` passed just before its access, if the other side arrives on that mbarrier.
const Event* misdirected_wait(const Context& context, const Side& waiter, const Side& other) {
  const auto is_mbarrier_event = [](const Event& event, bool (*is_kind)(model::MbarrierOp)) {
    const auto* mbarrier = event.request.as<op::Mbarrier>();
    return mbarrier != nullptr && is_kind(mbarrier->op);
  };
  const Event* wait = synchronization_before(context, waiter);
  if (wait == nullptr || !is_mbarrier_event(*wait, model::is_wait) || wait->result == 0) return nullptr;
  const bool other_arrives = std::ranges::any_of(context.run.history.events, [&](const Event& event) {
    return event.thread == other.thread && is_mbarrier_event(event, model::is_arrival) &&
           event.request.operands.address == wait->request.operands.address;
  });
  return other_arrives ? wait : nullptr;
}

const Event* barrier_event(const Event* event) {
  return event != nullptr && event->request.as<op::Barrier>() != nullptr ? event : nullptr;
}

/// For threads that already use barriers, "add one between these lines" would not help.
std::optional<Cause> cause_among_barriers(const Context& context, const RaceSides& sides) {
  const std::array near{barrier_event(synchronization_before(context, sides.earlier)),
                        barrier_event(synchronization_after(context, sides.earlier)),
                        barrier_event(synchronization_before(context, sides.later)),
                        barrier_event(synchronization_after(context, sides.later))};
  const Location earlier = context.location(sides.earlier.site);
  const Location later = context.location(sides.later.site);
  const auto [top, bottom] = earlier < later ? std::pair(sides.earlier.site, sides.later.site)
                                             : std::pair(sides.later.site, sides.earlier.site);
  for (const Event* barrier : near) {
    if (barrier == nullptr) continue;
    const std::string line = context.line(barrier->request.site);
    if (barrier->request.operands.extra != 0) {
      return Cause{"missing-barrier", "no named barrier is arrived at after one of them and awaited before the other",
                   fmt::format("check the order round {}: arrive only after the access, and give a buffer that is "
                               "reused a second barrier for handing it back",
                               line)};
    }
    const Location place = context.location(barrier->request.site);
    if (std::min(earlier, later) < place && place < std::max(earlier, later) && earlier.file == later.file) {
      return Cause{
          "missing-barrier",
          fmt::format(
              "they are in different passes through this code, and the barrier at {} orders only those of one pass",
              line),
          fmt::format("put a second barrier after {}, before the next pass reaches {}", context.line(bottom),
                      context.line(top))};
    }
  }
  return std::nullopt;
}

Cause cause_without_chain(const Context& context, const RaceSides& sides) {
  const ActorId first = sides.earlier.thread;
  const ActorId second = sides.later.thread;
  const std::string between =
      fmt::format("between {} and {}", context.line(sides.earlier.site), context.line(sides.later.site));
  const bool one_line = context.location(sides.earlier.site) == context.location(sides.later.site);
  const std::string_view own_element = "give each thread its own element, or use an atomic";
  if (!context.run.history.complete && context.grid_index(first) == context.grid_index(second)) {
    return {"unsynchronized", "nothing orders them; the run is too long to say what came closest",
            "check a smaller launch to see which link is broken"};
  }
  const Event* wait = misdirected_wait(context, sides.later, sides.earlier);
  if (wait == nullptr) wait = misdirected_wait(context, sides.earlier, sides.later);
  if (wait != nullptr) {
    return {"wrong-phase", "a wait passed, but on a phase that holds no arrival from after the other access",
            fmt::format("at {}, wait for the phase that the other thread arrives in after its access; check that the "
                        "parity flips with each phase, and that `init` counts every arrival",
                        context.line(wait->request.site))};
  }
  if (context.grid(second).awaited.seen.knows(first, sides.earlier.tick)) {
    return {"missing-dependency-wait",
            "a dependent launch may overlap the kernel before it, and has not yet waited for it",
            fmt::format("call `cudaGridDependencySynchronize();` before {}", context.line(sides.later.site))};
  }
  if (context.grid_index(first) != context.grid_index(second)) {
    return {"unordered-streams", "they are in different streams, and no event or wait on the host orders the two",
            "put both in one stream, or record an event after one and make the other's stream wait for it"};
  }
  if (block_of(first) != block_of(second)) {
    return {"unsynchronized",
            "the threads are in different blocks, and nothing that the first did afterwards reaches the second",
            one_line ? std::string(own_element)
                     : fmt::format("{}, hand over with a release and an acquire, or with a grid barrier; "
                                   "`__syncthreads` orders one block only",
                                   between)};
  }
  if (std::optional<Cause> cause = cause_among_barriers(context, sides)) return *cause;
  if (warp_of(first) == warp_of(second)) {
    const std::string_view barrier = context.grid(first).threads_per_block() > model::kWarpSize
                                         ? "`__syncwarp();`, or `__syncthreads();` if other warps take part,"
                                         : "`__syncwarp();`";
    return {"missing-barrier",
            "no barrier comes between them; a warp's lanes are not in lockstep, and shuffles and votes order nothing",
            one_line ? std::string(own_element) : fmt::format("put {} {}", barrier, between)};
  }
  return {"missing-barrier", "no barrier comes between them",
          one_line ? std::string(own_element) : fmt::format("put `__syncthreads();` {}", between)};
}

Finding with_cause(const Context& context, const RaceSides& sides, Finding finding, Cause cause) {
  Role earlier{.who = role_of(context, sides.earlier),
               .notes = {context.note(sides.earlier.site, "(1) " + sides.earlier.action)}};
  Role later{.who = role_of(context, sides.later),
             .notes = {context.note(sides.later.site, "(2) " + sides.later.action)}};
  if (const Event* next = synchronization_after(context, sides.earlier)) {
    earlier.notes.push_back(context.note(next->request.site, "next: " + context.event(*next)));
  }
  const auto add_last_before = [&](const Side& side, Role& role) {
    const Event* last = synchronization_before(context, side);
    if (last != nullptr)
      role.notes.insert(role.notes.begin(), context.note(last->request.site, "before: " + context.event(*last)));
  };
  add_last_before(sides.later, later);
  if (cause.code == "wrong-phase") add_last_before(sides.earlier, earlier);
  const bool cause_is_between_launches =
      context.grid_index(sides.earlier.thread) != context.grid_index(sides.later.thread);
  finding.code = std::move(cause.code);
  finding.fix = std::move(cause.fix);
  if (cause_is_between_launches) {
    for (const auto& [side, role] : {std::pair(&sides.earlier, &earlier), std::pair(&sides.later, &later)}) {
      const std::vector<Note> queued = context.legend.notes_on_grid(context.grid_index(side->thread));
      role->notes.insert(role->notes.begin(), queued.begin(), queued.end());
    }
  }
  finding.roles = {std::move(earlier), std::move(later)};
  finding.why = "one of them writes, so they must be ordered";
  finding.links = {{.from = 1, .to = 2, .holds = false, .reason = std::move(cause.reason)}};
  return finding;
}

struct Diagnosis {
  Finding finding;
  const Race* race = nullptr;
  SiteId culprit = 0;
};

Diagnosis diagnose(const Context& context, const Race& race) {
  const RaceSides sides = sides_of(context, race);
  const Finding heading = race_heading(context, race, sides);
  if (std::optional<Cause> cause = direct_cause(context, race, sides)) {
    return {.finding = with_cause(context, sides, heading, std::move(*cause)), .race = &race};
  }
  if (std::optional<ChainDiagnosis> chain = diagnose_by_chain(context, sides, heading)) {
    return {.finding = std::move(chain->finding), .race = &race, .culprit = chain->culprit};
  }
  return {.finding = with_cause(context, sides, heading, cause_without_chain(context, sides)), .race = &race};
}

/// The same broken link, or the same variable and an access in common.
bool has_same_cause(const Diagnosis& first, const Diagnosis& second) {
  const auto involves = [&](SiteId site) { return first.race->earlier.site == site || first.race->later.site == site; };
  const bool same_code = first.finding.code == second.finding.code;
  if (same_code && first.culprit != 0 && first.culprit == second.culprit) return true;
  // A flag whose scope is too narrow races itself, as well as failing to order its data.
  const auto is_flag_of = [](const Diagnosis& flag, const Diagnosis& data) {
    return flag.race->earlier.site == data.culprit || flag.race->later.site == data.culprit;
  };
  if (same_code && (is_flag_of(first, second) || is_flag_of(second, first))) return true;
  return first.race->address.region == second.race->address.region &&
         (involves(second.race->earlier.site) || involves(second.race->later.site));
}

void fold_into(const Context& context, Diagnosis& kept, const Race& race) {
  for (const SiteId site : {race.earlier.site, race.later.site}) {
    Finding& finding = kept.finding;
    if (std::ranges::find(finding.locations, context.location(site)) != finding.locations.end()) continue;
    if (finding.roles.back().who != "also") finding.roles.push_back({.who = "also"});
    finding.roles.back().notes.push_back(
        context.note(site, fmt::format("races on {} too", context.element(race.address))));
    finding.locations.push_back(context.location(site));
  }
}

std::vector<Finding> report_races(const Context& context, bool warnings) {
  std::vector<Diagnosis> kept;
  for (const Race& race : context.run.checker.races()) {
    if (race.is_warning() != warnings) continue;
    Diagnosis diagnosis = diagnose(context, race);
    diagnosis.finding = with_locations(std::move(diagnosis.finding));
    const auto same =
        std::ranges::find_if(kept, [&](const Diagnosis& each) { return has_same_cause(each, diagnosis); });
    if (same == kept.end()) {
      kept.push_back(std::move(diagnosis));
    } else {
      fold_into(context, *same, race);
    }
  }
  std::vector<Finding> findings(kept.size());
  std::ranges::transform(kept, findings.begin(), &Diagnosis::finding);
  return findings;
}

}  // namespace

std::string_view warning_code(const Race& race) {
  return race.idiom == Idiom::none ? "missing-proxy-fence" : kIdioms.at(static_cast<std::size_t>(race.idiom) - 1).code;
}

std::vector<Finding> race_findings(const Context& context) {
  return report_races(context, false);
}

std::vector<Finding> race_warnings(const Context& context) {
  return report_races(context, true);
}

}  // namespace gridlock::sim
