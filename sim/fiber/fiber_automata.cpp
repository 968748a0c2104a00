#include "sim/fiber/fiber_automata.hpp"

#include <limits>

#include "sim/engine/engine.hpp"

namespace gridlock::sim {
namespace {

static_assert(kNotStarted == CallGraph::kStart);

/// Every thread that has ended is the same.
constexpr LocalState kEnded = std::numeric_limits<LocalState>::max();

/// The others leave a thread with the result of an earlier operation, which it never sees.
bool has_result(const Request& request) {
  return is_any_of<op::Load, op::Atomic, op::Barrier, op::Collective, op::ActiveMask, op::Mbarrier>(
      request.instruction);
}

}  // namespace

Advance FiberAutomata::advance(Engine& engine, Slot slot, ActorId thread, LocalState from, std::uint64_t result) {
  Advance advance{.operation = {.lanes = model::lane_bit(lane_of(thread))}};
  std::optional<std::uint64_t> answer = has_result(graph_.call(from).request) ? result : 0;
  if (from == kNotStarted) answer = engine.state().block_at(slot).grid;
  unsigned calls = 0;
  for (CallId node = from;;) {
    if (++calls > AsksTooOften::kLimit) throw AsksTooOften{};
    node = folded_.next(node, *answer);
    const CallGraph::Call& call = graph_.call(node);
    if (call.kind == LoneCall::Kind::thread_place) {
      advance.asked_thread_index = true;
      answer = rank_of(thread);
    } else if (call.kind == LoneCall::Kind::block_place) {
      advance.asked_block_index = true;
      answer = block_of(thread);
    } else {
      answer = call.kind == LoneCall::Kind::operation ? std::nullopt : access(engine, slot, call);
    }
    if (answer) continue;
    const bool has_halted = call.kind != LoneCall::Kind::operation;
    advance.operation.instruction = has_halted ? op::Halted{} : call.request.instruction;
    advance.operation.site = call.request.site;
    advance.operation.operands = {&call.request.operands, 1};
    advance.next = has_halted || call.is_last() ? kEnded : node;
    return advance;
  }
}

std::optional<Variable> FiberAutomata::shared_variable(RegionId region) const {
  return front_end_.shared_variable(region);
}

/// The answer to a plain access, unless the engine has halted the thread.
std::optional<std::uint64_t> FiberAutomata::access(Engine& engine, Slot slot, const CallGraph::Call& call) {
  const Operands& operands = call.request.operands;
  bytes_.resize(call.size);
  if (call.kind == LoneCall::Kind::load) {
    if (!engine.load(slot, call.request.site, operands.address, bytes_, operands.extra)) return std::nullopt;
    return graph_.pack(bytes_);
  }
  graph_.unpack(operands.value, bytes_);
  if (!engine.store(slot, call.request.site, operands.address, bytes_, operands.extra)) return std::nullopt;
  return 0;
}

}  // namespace gridlock::sim
