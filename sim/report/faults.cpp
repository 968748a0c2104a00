#include "sim/report/faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/report/async_faults.hpp"
#include "sim/report/languages.hpp"

namespace gridlock::sim {
namespace {

using model::Violation;
using Class = FindingClass;

/// The texts may use {element}, {extent}, {value}, {text}, {counts}, {lane} and {work}. {rule} and {at} give the text
/// and the element only if there is one.
struct FaultWording {
  Violation violation;
  Class kind;
  std::string_view code;
  std::string_view message;
  std::string_view fix;
  std::string_view other{};  ///< What the fault's other party did.
};

constexpr auto kFaults = std::to_array<FaultWording>({
    {Violation::null_pointer, Class::memory, "null-pointer", "access through a null or invalid pointer",
     "point it into a buffer or a shared variable"},
    {Violation::out_of_bounds, Class::memory, "out-of-bounds",
     "access of {value} bytes at {element}, outside its {extent}{rule}",
     "check the index against the size, or make the array larger"},
    {Violation::misaligned, Class::memory, "misaligned", "access at {element} is not aligned to {value} bytes",
     "start it at a multiple of {value} bytes, and declare any shared or constant array that is accessed this way with "
     "`alignas({value})`"},
    {Violation::local_out_of_bounds, Class::memory, "out-of-bounds",
     "access of {value} bytes outside the thread's local variables",
     "check the index against the size of the local array, and do not use a pointer to it after its function has "
     "returned"},
    {Violation::use_after_free, Class::memory, "use-after-free", "access at {element}, which has been freed",
     "free it only after the work that uses it, and do not use the pointer afterwards"},
    {Violation::invalid_free, Class::memory, "invalid-free",
     "`free` of {value:#x}, which `malloc` did not return, or which was already freed",
     "free each result of a kernel's `malloc` once"},
    {Violation::invalid_address, Class::memory, "invalid-address", "access at {value:#x}, which is {text}",
     "check the index; give kernels only memory that comes from cudaMalloc, cudaMallocManaged or cudaMallocHost"},
    {Violation::read_only_memory, Class::memory, "read-only-memory", "a store to {text}, which is read-only",
     "copy it to a variable, or declare it `__device__`"},
    {Violation::no_peer_access, Class::memory, "no-peer-access",
     "access at {element} from device {value}, which has not been given access to that memory",
     "call `cudaDeviceEnablePeerAccess` on the kernel's device first (for a pool's memory, `cudaMemPoolSetAccess`), or "
     "copy the data with `cudaMemcpyPeer`"},
    {Violation::invalid_call, Class::memory, "invalid-call", "{text}",
     "take a function's address in device code, and call it with its own signature"},
    {Violation::call_stack_overflow, Class::memory, "stack-overflow",
     "a thread's calls take more than {value} bytes of stack",
     "limit the recursion's depth, or shrink the local arrays"},
    {Violation::stack_limit_exceeded, Class::memory, "stack-overflow",
     "a recursion needs more stack than the {value} bytes of cudaLimitStackSize",
     "raise it with `cudaDeviceSetLimit(cudaLimitStackSize, bytes)` before the launch, or limit the recursion's depth"},
    {Violation::undefined_value_used, Class::memory, "uninitialised-read",
     "{element} is read before anything writes it, and the value {text}",
     "write it first, with a barrier in between if another thread does; only `__device__` variables start zeroed",
     "reads it"},
    {Violation::undefined_shuffle_used, Class::memory, "shuffle-from-missing-lane",
     "a shuffle reads lane {value}, which does not exist, has exited or is not in the mask, and the value {text}",
     "make every source lane take part in the shuffle, or do not use the value when the source lane is missing",
     "shuffles"},
    {Violation::uninitialised_read, Class::memory, "uninitialised-read", "{element} is read before anything writes it",
     "write it first, with a barrier in between if another thread does; neither shared memory nor memory from "
     "`cudaMalloc` starts zeroed"},
    {Violation::exchange_of_uninitialised, Class::memory, "uninitialised-exchange",
     "an exchange returns {element} before anything writes it", "write it first, if the result is used"},
    {Violation::stack_overflow, Class::memory, "stack-overflow", "a thread overflows its stack",
     "limit the recursion's depth or shrink the local arrays; if the kernel really needs more, raise "
     "`Options::stack_bytes`"},
    {Violation::host_crash, Class::memory, "crash", "a thread {text}",
     "look for it in the kernel's own code, or run the test in a debugger; only accesses through a Ptr can be located "
     "exactly"},

    {Violation::failed_assertion, Class::assertion, "failed-assertion", "assertion `{text}` fails",
     "step through the failing schedule, as a picture (`--html`) or as text (`--steps`), to see how it gets here"},
    {Violation::trap, Class::assertion, "trap", "a thread traps{text}, which ends the whole launch",
     "step through the failing schedule, as a picture (`--html`) or as text (`--steps`), to see how it gets here"},

    {Violation::not_a_cooperative_launch, Class::misuse, "not-cooperative",
     "a grid barrier in a launch that is not cooperative",
     "launch it cooperatively, so that all blocks are resident at once"},
    {Violation::needs_sm80, Class::misuse, "needs-sm80", "this operation needs sm_80, but the device is sm_{value}",
     "on sm_75, use neither mbarriers, `cp.async` nor `__reduce_*_sync`"},
    {Violation::needs_sm90, Class::misuse, "needs-sm90", "this operation needs sm_90, but the device is sm_{value}",
     "on sm_80, arrive one at a time, poll with `test_wait`, copy with `cp.async`, and use neither byte counts nor "
     "clusters"},

    {Violation::invalid_memory_order, Class::misuse, "invalid-memory-order",
     "a load cannot release, and a store cannot acquire",
     "give a load relaxed, acquire or seq_cst order, and a store relaxed, release or seq_cst"},

    {Violation::barrier_id_out_of_range, Class::misuse, "barrier-id", "a block has no barrier {value}",
     "use a barrier from 0 to 15"},
    {Violation::barrier_count_invalid, Class::misuse, "barrier-count",
     "{value} is not a valid thread count for a barrier",
     "use a thread count that is a multiple of 32; an arrival that does not wait needs a count above 0"},
    {Violation::barrier_counts_differ, Class::misuse, "barrier-counts-differ",
     "warps meet at barrier {value} with different counts",
     "give every warp the same count, and use different barriers for unrelated groups of warps", "arrived first"},
    {Violation::barrier_reduction_mixed, Class::misuse, "barrier-reduction-mixed",
     "some warps use barrier {value} with a reduction, and others without one",
     "use the reduction in every warp, or in none", "arrived first"},
    {Violation::barrier_arrived_twice, Class::misuse, "barrier-arrived-twice",
     "a warp arrives at barrier {value} again before it completes",
     "make the warp wait, on a second barrier, until the first has completed", "arrived first"},
    {Violation::barrier_divergent, Class::misuse, "divergent-barrier",
     "lanes of one warp are at different barrier instructions",
     "move the barrier out of the branch, or use the unaligned `barrier_sync` in both places", "waits here"},

    {Violation::barriers_differ, Class::misuse, "different-syncthreads",
     "warps of one block meet at different calls of `__syncthreads`, which CUDA leaves undefined",
     "move the barrier out of the branch; if the warps have different jobs, use a barrier with a thread count, such as "
     "`bar.sync 1, n`",
     "waits here"},
    {Violation::waits_for_unstarted_block, Class::misuse, "waits-for-unstarted-block",
     "a thread waits for a block that has not started, so the kernel relies on {text}, which CUDA does not guarantee",
     "launch it with `cudaLaunchCooperativeKernel`; or let each block take a ticket number with `atomicAdd`, and wait "
     "only for blocks with lower tickets",
     "ends the wait"},
    {Violation::vector_atomic_not_global, Class::misuse, "vector-atomic-not-global",
     "a vector atomic is used on {element}, but such atomics exist only for global memory",
     "update each element with an atomic of its own"},
    {Violation::miscompiled_atomic, Class::misuse, "miscompiled-atomic",
     "ptxas 13.0 miscompiles this atomic on {element}{rule}",
     "use 32-bit integer or f32 atomics there, or a loop of `atomicCAS`, or keep the variable in global memory"},
    {Violation::async_store_without_cluster, Class::misuse, "async-store-without-cluster",
     "`st.async` or `red.async` writes {element} in a cluster of one block, where it is undefined",
     "launch clusters of at least two blocks, or use an ordinary store and `mbarrier.complete_tx`"},

    {Violation::lane_not_in_mask, Class::misuse, "lane-not-in-mask",
     "lane {lane} calls a collective with mask {value:#010x}, which does not include that lane",
     "include the calling lane in the mask, or do not let that lane make the call"},
    {Violation::shuffle_width_invalid, Class::misuse, "shuffle-width", "a shuffle has width {value}",
     "use a power of two up to 32"},
    {Violation::shuffle_from_missing_lane, Class::memory, "shuffle-from-missing-lane",
     "lane {lane} shuffles from lane {value}, which does not exist, has exited or is not in the mask, so the value is "
     "undefined",
     "include every source lane in the mask (`__activemask()` may leave some out), and let those lanes call the "
     "shuffle too; in a partial warp, choose a width that reaches only lanes that exist"},

    {Violation::mbarrier_not_in_shared_memory, Class::misuse, "mbarrier-not-shared",
     "mbarrier {element} is in global memory", "declare it in shared memory"},
    {Violation::mbarrier_not_initialised, Class::misuse, "mbarrier-not-initialised",
     "mbarrier {element} is used before its `init`", "let one thread `init` it, then `__syncthreads();`"},
    {Violation::mbarrier_invalidated, Class::misuse, "mbarrier-use-after-inval",
     "mbarrier {element} is used after its `inval`",
     "`inval` it only once every thread is done with it, or `init` it again"},
    {Violation::mbarrier_count_out_of_range, Class::misuse, "mbarrier-count",
     "mbarrier {element} is given a count of {value}", "use a count from 1 to 1048575"},
    {Violation::mbarrier_too_many_arrivals, Class::misuse, "mbarrier-too-many-arrivals",
     "an arrival with count {value} exceeds the pending count of mbarrier {element} ({counts})",
     "pass `init` the number of arrivals in one phase, and wait for a phase before arriving in the next"},
    {Violation::mbarrier_bytes_out_of_range, Class::misuse, "mbarrier-bytes",
     "{value} bytes take the byte count of mbarrier {element} out of range ({counts})",
     "use at most 1048575 bytes in one phase"},
    {Violation::mbarrier_no_complete_completes, Class::misuse, "mbarrier-no-complete",
     "a `.noComplete` arrival completes mbarrier {element} ({counts})",
     "do not use `.noComplete` for the last arrival of a phase"},
    {Violation::mbarrier_parity_out_of_range, Class::misuse, "mbarrier-parity",
     "a wait on mbarrier {element} is given parity {value}{rule}", "pass `phase & 1`"},
    {Violation::mbarrier_token_has_no_count, Class::misuse, "mbarrier-pending-count",
     "`pending_count` of a token that contains no count", "take the token from a `.noComplete` arrival"},
    {Violation::mbarrier_token_invalid, Class::misuse, "mbarrier-token",
     "{value:#x} is not a token that an arrival returned", "pass the result of an arrival, or wait on a parity"},
    {Violation::mbarrier_ordinary_access, Class::misuse, "mbarrier-ordinary-access",
     "an ordinary access to {element}, which is in use as an mbarrier",
     "`inval` the mbarrier before its memory is used for anything else"},
    {Violation::spare_mbarrier_overwritten, Class::misuse, "mbarrier-ordinary-access",
     "data overwrites mbarrier {element}, which was initialised but never used",
     "do not initialise that mbarrier, or `inval` it before its memory is used for anything else"},
    {Violation::overwritten_mbarrier_used, Class::misuse, "mbarrier-ordinary-access",
     "mbarrier {element} is used after data has overwritten it", "give the mbarrier bytes of its own", "overwrites it"},
    {Violation::mbarrier_retired_under_copy, Class::misuse, "mbarrier-retired-under-copy",
     "mbarrier {element} is invalidated or initialised again while a copy will still signal it",
     "wait for the copy's phase first", "issued the copy"},
    {Violation::mbarrier_reinitialised, Class::misuse, "mbarrier-reinitialised",
     "mbarrier {element} is initialised again without `inval`",
     "`inval` it first; this works on current GPUs, but the PTX ISA leaves it undefined"},
    {Violation::mbarrier_phase_never_tested, Class::misuse, "mbarrier-phase-never-tested",
     "an arrival on mbarrier {element} ({counts}) comes before any wait has seen the last phase complete",
     "wait for each phase before arriving in the next; otherwise a slow waiter can miss a whole phase"},
    {Violation::mbarrier_token_too_old, Class::misuse, "mbarrier-token-too-old",
     "a wait on mbarrier {element} ({counts}) passes on a token from three or more phases ago, only because its parity "
     "fits",
     "wait on a token before the next phase can complete"},

    {Violation::mbarrier_in_another_block, Class::misuse, "mbarrier-in-another-block",
     "mbarrier {element} belongs to another block, so only byte counts and arrivals that return no token are allowed "
     "on it",
     "let its own block `init`, `inval` and wait on it; to wait for another block, let that block arrive on an "
     "mbarrier of this block"},

    {Violation::copy_operands_invalid, Class::misuse, "copy-operands", "a copy is invalid{rule}",
     "make its operands follow that rule, or skip the copy where they cannot"},
    {Violation::copy_misaligned, Class::memory, "misaligned", "a copy is misaligned{at}{rule}",
     "align the arrays with `alignas`, and start the copy at offsets that follow that rule"},
    {Violation::copy_mask_invalid, Class::misuse, "copy-mask-invalid",
     "a multicast has mask {value:#x}, which is empty or names a rank that does not exist in its cluster",
     "set one bit for each target, by its rank in the cluster and not by its `blockIdx`"},
    {Violation::copy_to_own_block, Class::misuse, "copy-to-own-block",
     "a bulk copy goes from a block's shared memory to its own {element}",
     "copy that part with ordinary loads and stores; the PTX ISA allows only another block as the target"},
    {Violation::copy_outlives_block, Class::misuse, "copy-outlives-block",
     "a block exits while a {work} may still be using {element}",
     "before the block exits, let one of its threads wait for the {work}'s phase or group; if it completes in another "
     "block, wait there, and then end the kernel with a cluster barrier",
     "is the last of its block to exit"},
    {Violation::tensor_map_invalid, Class::misuse, "invalid-tensor-map", "a tensor copy's map is invalid{rule}",
     "use a map of the instruction's rank, in global memory or passed as `const __grid_constant__`; make it with "
     "`cuTensorMapEncodeTiled` and check the result, or set every field with `tensormap.replace`"},

    {Violation::cluster_rank_invalid, Class::misuse, "cluster-rank-invalid",
     "an access to {element} names rank {value}, which does not exist in its cluster",
     "map addresses only to ranks below `%cluster_nctarank`; a plain launch has clusters of one block"},
    {Violation::cluster_arrived_twice, Class::misuse, "cluster-arrived-twice",
     "a warp arrives at the cluster barrier again without having waited",
     "follow each arrival with a `barrier.cluster.wait`"},
    {Violation::peer_not_started, Class::memory, "peer-not-started",
     "an access to {element} is not ordered after that block's start",
     "pass a cluster barrier before the first access to another block; it may be relaxed only if that block has "
     "prepared nothing for the access"},
    {Violation::peer_has_exited, Class::memory, "peer-has-exited",
     "an access to {element} comes after that block's exit",
     "keep each block running until the other blocks of its cluster are done with its shared memory: end the kernel "
     "with a cluster barrier"},
    {Violation::peer_access_outlives_block, Class::memory, "peer-access-outlives-block",
     "nothing keeps a block from exiting before another block's access to {element}",
     "keep each block running until the other blocks of its cluster are done with its shared memory: end the kernel "
     "with a cluster barrier",
     "is the last of its block to exit, and is not ordered after the access"},

    {Violation::warpgroup_divergent, Class::misuse, "warpgroup-divergent",
     "a wgmma is not run by a whole warpgroup{rule}",
     "run each wgmma in four consecutive warps, the first a multiple of four", "issues this one"},
    {Violation::warp_incomplete, Class::misuse, "warp-incomplete",
     "an instruction needs all 32 lanes of a warp, but some are missing{rule}",
     "launch whole warps, and let no lane exit or branch around it"},
    {Violation::wgmma_without_fence, Class::misuse, "wgmma-without-fence",
     "a wgmma has no `wgmma.fence` before it{rule}",
     "run `wgmma.fence` before the first wgmma, and after any other access to its accumulator or A registers",
     "last uses its registers"},
    {Violation::wgmma_register_in_use, Class::misuse, "wgmma-register-in-use",
     "a register is used while a wgmma in flight owns it{rule}",
     "commit the wgmma, and wait for its group with `wgmma.wait_group`, before its accumulator or A registers are "
     "touched",
     "issues the wgmma"},
    {Violation::miscompiled_dot, Class::misuse, "miscompiled-dot",
     "Triton's compiler does not wait long enough for a `tl.dot`, so the result on a GPU may be wrong{rule}",
     "the fault is the compiler's, not your kernel's; to avoid it, launch the kernel with `num_stages=1`",
     "issues the wgmma"},
    {Violation::wgmma_descriptor_invalid, Class::misuse, "wgmma-descriptor-invalid",
     "a wgmma's matrix descriptor is invalid{rule}",
     "build it from the operand's shared address, its two strides in units of 16 bytes, and its swizzle"},
    {Violation::register_count_invalid, Class::misuse, "register-count-invalid",
     "`setmaxnreg` cannot change a warp's registers to {value}{rule}",
     "ask for a multiple of 8 from 24 to 256: with `.dec` no more than the warp has, and with `.inc` no fewer"},
});

static_assert(kFaults.size() == static_cast<std::size_t>(Violation::count), "each Violation needs a row in kFaults");

const FaultWording& wording_of(Violation violation) {
  return kFaults.at(std::ranges::find(kFaults, violation, &FaultWording::violation) - kFaults.begin());
}

std::string fill_in(std::string_view text, const Context& context, const Fault& fault) {
  const Address address = fault.address.value_or(Address{});
  Variable variable = context.variable(address.region);
  // Each kernel of a chain has its own.
  if (address.region == kDynamicShared) variable.bytes = context.grid(fault.thread).launch.shared_bytes;
  const std::string extent = variable.element.size > 1 ? counted(variable.bytes / variable.element.size, "element")
                                                       : counted(variable.bytes, "byte");
  const std::string element = fault.block && context.grid(fault.thread).cluster_size() > 1
                                  ? fmt::format("{} in {}", context.element(address), context.block(*fault.block))
                                  : context.element(address);
  const std::string rule = fault.text != nullptr ? fmt::format(": {}", fault.text) : "";
  const bool is_of_wgmma = fault.copy && context.topology().agent_of(*fault.copy) == Agent::wgmma;
  return fmt::format(fmt::runtime(text), fmt::arg("element", element), fmt::arg("rule", rule),
                     fmt::arg("at", fault.address ? " at " + element : ""), fmt::arg("extent", extent),
                     fmt::arg("value", fault.value), fmt::arg("text", fault.text != nullptr ? fault.text : ""),
                     fmt::arg("counts", describe(fault.mbarrier.value_or(model::Mbarrier{}))),
                     fmt::arg("lane", lane_of(fault.thread)), fmt::arg("work", is_of_wgmma ? "wgmma" : "copy"));
}

/// The earlier event that made the operation wrong.
const Event* origin_of(const Context& context, const Fault& fault) {
  const Timeline timeline = context.timeline();
  const Spot spot{.block = fault.block.value_or(block_of(fault.thread)), .address = fault.address.value_or(Address{})};
  const Tick end = fault.tick + 1;
  switch (fault.violation) {
    case Violation::mbarrier_invalidated:
      return timeline.last(0, end, [&](const Event& event) { return timeline.mbarrier_of(event) == spot; });
    case Violation::mbarrier_too_many_arrivals: return timeline.last_init(spot, end);
    case Violation::mbarrier_ordinary_access:
    case Violation::spare_mbarrier_overwritten:
      return timeline.last_init(
          {spot.block, spot.address.at(spot.address.offset / model::kMbarrierBytes * model::kMbarrierBytes)}, end);
    case Violation::cluster_arrived_twice:
      return timeline.last(
          0, fault.tick, [&](const Event& event) { return event.thread == fault.thread && is_cluster_arrival(event); });
    case Violation::peer_has_exited:
      return timeline.last(0, end,
                           [&](const Event& event) { return block_of(event.thread) == spot.block && is_exit(event); });
    default: return nullptr;
  }
}

}  // namespace

std::string_view code_of(Violation violation) {
  return wording_of(violation).code;
}

FindingClass class_of(Violation violation) {
  return wording_of(violation).kind;
}

Finding fault_finding(const Context& context, const Fault& fault) {
  const FaultWording& wording = wording_of(fault.violation);
  // A crash happens in the kernel's own code, so only the last line that called in is known.
  const bool is_placed = fault.violation != Violation::stack_overflow && fault.violation != Violation::host_crash;
  Finding finding{.kind = wording.kind,
                  .code = std::string(wording.code),
                  .message = fill_in(wording.message, context, fault),
                  .fix = fill_in(wording.fix, context, fault)};
  if (fault.site != 0) {
    finding.message += fmt::format(", {} {}", is_placed ? "at" : "after", context.call(fault.site));
    finding.locations = {context.location(fault.site)};
  }
  if (std::vector<Note> notes = context.legend.notes_on_region(fault.address.value_or(Address{}).region);
      !notes.empty()) {
    finding.roles.push_back({.who = "its allocation", .notes = std::move(notes)});
  }
  if (fault.other) {
    const bool is_of_undefined_value =
        fault.violation == Violation::undefined_value_used || fault.violation == Violation::undefined_shuffle_used;
    Role& role =
        finding.roles.emplace_back(Role{.who = is_of_undefined_value ? "origin" : context.thread(fault.other->thread)});
    if (fault.other->site != 0) {
      role.notes.push_back(context.note(fault.other->site, std::string(wording.other)));
    } else {
      role.who += fmt::format(", which {}", wording.other);
    }
  }
  if (const Event* origin = origin_of(context, fault)) {
    Role& role = finding.roles.emplace_back(Role{.who = context.thread(origin->thread)});
    if (origin->request.site != 0) role.notes.push_back(context.note(origin->request.site, context.event(*origin)));
  }
  Role& culprit = finding.roles.emplace_back(Role{.who = context.thread(fault.thread)});
  const Event* issue = issue_behind(context, fault);
  const std::string action = issue != nullptr && fault.copy ? context.event(*issue) : "";
  if (fault.site != 0) culprit.notes.push_back(context.note(fault.site, action, is_placed ? "here" : "last seen here"));
  if (issue != nullptr) explain_pending_group(context, fault, *issue, finding);
  explain_generated_code(context.legend, fault, finding);
  context.identify(finding, symptom_of(context.legend, fault), {fault.thread});
  return with_locations(std::move(finding));
}

}  // namespace gridlock::sim
