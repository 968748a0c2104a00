// Operations and events in words.
#include <fmt/core.h>

#include <array>

#include "model/atomic.hpp"
#include "model/collective.hpp"
#include "sim/report/context.hpp"

namespace gridlock::sim {
namespace {

// In the order of the enumerations.
constexpr std::array kOrders{"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
constexpr std::array kAtomics{"atomicAdd", "atomicMin", "atomicMax", "atomicInc",  "atomicDec",
                              "atomicAnd", "atomicOr",  "atomicXor", "atomicExch", "atomicCAS"};
constexpr std::array kCollectives{"__syncwarp",        "__shfl_sync",       "__shfl_up_sync",
                                  "__shfl_down_sync",  "__shfl_xor_sync",   "__ballot_sync",
                                  "__all_sync",        "__any_sync",        "__uni_sync",
                                  "__match_any_sync",  "__match_all_sync",  "__reduce_add_sync",
                                  "__reduce_min_sync", "__reduce_max_sync", "__reduce_and_sync",
                                  "__reduce_or_sync",  "__reduce_xor_sync", "an aligned instruction"};
constexpr std::array kMbarrierOps{"init",
                                  "inval",
                                  "arrive",
                                  "arrive.noComplete",
                                  "arrive_drop",
                                  "arrive_drop.noComplete",
                                  "arrive.expect_tx",
                                  "expect_tx",
                                  "complete_tx",
                                  "test_wait",
                                  "test_wait",
                                  "try_wait",
                                  "try_wait"};

template <class Names, class Enum>
const char* name_in(const Names& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

std::string semantics(model::Order order, model::Scope scope) {
  return fmt::format("{}, {} scope", name_in(kOrders, order), name_of(scope));
}

std::string mbarrier_operand(model::MbarrierOp op, std::uint64_t operand) {
  using model::MbarrierOp;
  if (model::waits_on_parity(op)) return fmt::format(" for parity {}", operand);
  if (model::is_wait(op)) {
    const auto token = model::decode_token(operand);
    return token.ok() ? fmt::format(" for phase {}", token.value().phase) : "";
  }
  if (op == MbarrierOp::arrive_expect_tx || op == MbarrierOp::expect_tx || op == MbarrierOp::complete_tx) {
    return fmt::format(" of {} bytes", operand);
  }
  return op == MbarrierOp::init || operand > 1 ? fmt::format(" with count {}", operand) : "";
}

struct OperationWords {
  const Context& context;
  const Operands& operands;

  [[nodiscard]] std::string target() const { return context.element(operands.address); }

  std::string operator()(op::Start /*instruction*/) const { return "starts"; }
  std::string operator()(op::Continue /*instruction*/) const { return "goes on"; }
  std::string operator()(op::Exit /*instruction*/) const { return "exits"; }
  std::string operator()(op::Fail /*instruction*/) const { return "fails"; }
  std::string operator()(op::Halted /*instruction*/) const { return "fails"; }
  std::string operator()(op::ProxyFence /*instruction*/) const { return "proxy fence"; }
  std::string operator()(op::WaitForGrids /*instruction*/) const { return "waits for the launch before"; }
  std::string operator()(op::ActiveMask /*instruction*/) const { return "__activemask"; }

  std::string operator()(op::Pause /*instruction*/) const {
    return operands.address.region == kNullRegion ? "a long loop" : "a loop of plain accesses to " + target();
  }

  std::string operator()(op::Load load) const {
    return fmt::format("load of {} ({})", target(), semantics(load.order, load.scope));
  }

  std::string operator()(op::Store store) const {
    return fmt::format("store to {} ({})", target(), semantics(store.order, store.scope));
  }

  std::string operator()(op::Atomic atomic) const {
    const bool is_default = atomic.order == model::Order::relaxed && atomic.scope == model::Scope::device;
    const std::string detail = is_default ? "" : fmt::format(" ({})", semantics(atomic.order, atomic.scope));
    return fmt::format("{} on {}{}", name_in(kAtomics, atomic.op), target(), detail);
  }

  std::string operator()(op::Fence fence) const {
    return fmt::format("fence ({})", semantics(fence.order, fence.scope));
  }

  std::string operator()(op::Barrier barrier) const {
    if (operands.value == 0 && operands.extra == 0) return "the block barrier";
    const std::string count = operands.extra != 0 ? fmt::format(" for {} threads", operands.extra) : "";
    return fmt::format("barrier {}{}{}", operands.value, count,
                       barrier.op == model::BarrierOp::arrive ? ", without waiting" : "");
  }

  std::string operator()(op::Collective collective) const {
    return fmt::format("{} with mask {:#010x}", name_in(kCollectives, collective.op), collective.mask);
  }

  std::string operator()(op::Mbarrier mbarrier) const {
    return fmt::format("{}{} on {}", name_in(kMbarrierOps, mbarrier.op), mbarrier_operand(mbarrier.op, operands.value),
                       target());
  }

  template <class Other>
  std::string operator()(Other /*instruction*/) const {
    return "an asynchronous operation";
  }

  std::string operator()(op::Copy /*instruction*/) const {
    return fmt::format("bulk copy of {} bytes from {} to {}", operands.value, context.element(operands.source),
                       target());
  }
};

std::string memory_result(const Context& context, const Event& event) {
  const Address address = event.request.operands.address;
  const auto value = [&](unsigned size, std::uint64_t bits) { return context.value(address, size, bits); };
  if (const auto* load = event.request.as<op::Load>()) return " reads " + value(load->size, event.result);
  if (const auto* store = event.request.as<op::Store>())
    return " writes " + value(store->size, event.request.operands.value);
  const auto* atomic = event.request.as<op::Atomic>();
  if (atomic == nullptr) return {};
  const unsigned size = model::size_of(atomic->type);
  if (!event.stored) return " fails on " + value(size, event.result);
  return fmt::format(" returns {} and leaves {}", value(size, event.result), value(size, *event.stored));
}

std::string mbarrier_result(const Event& event) {
  if (!event.mbarrier) return {};
  const auto* mbarrier = event.request.as<op::Mbarrier>();
  std::string_view verb;
  if (mbarrier != nullptr && model::is_wait(mbarrier->op)) verb = event.result != 0 ? " passes" : " fails";
  if (event.completed_phase) verb = " completes the phase";
  return fmt::format("{}: {}", verb, describe(*event.mbarrier));
}

std::string meeting_result(const Event& event) {
  const auto* barrier = event.request.as<op::Barrier>();
  const auto* collective = event.request.as<op::Collective>();
  if (barrier != nullptr) return barrier->op >= model::BarrierOp::count ? fmt::format(", with {}", event.result) : "";
  return collective != nullptr && model::orders_memory(collective->op) ? "" : fmt::format(", with {:#x}", event.result);
}

}  // namespace

std::string Context::operation(const Request& request) const {
  return std::visit(OperationWords{*this, request.operands}, request.instruction);
}

std::string Context::event(const Event& event) const {
  const Request& request = event.request;
  switch (event.stage) {
    case Event::Stage::accessed:
      return fmt::format("{} {} {} {}", event.stored ? "writes" : "reads",
                         value(request.operands.address, request.operands.extra, event.result),
                         event.stored ? "to" : "from", element(request.operands.address));
    case Event::Stage::released: return fmt::format("leaves {}{}", operation(request), meeting_result(event));
    case Event::Stage::landed:
      return fmt::format("copy {} lands on {}{}", event.result, element(request.operands.barrier),
                         mbarrier_result(event));
    case Event::Stage::performed: break;
    case Event::Stage::multiplied: return "issues a wgmma";
  }
  if (request.as<op::Barrier>() != nullptr || request.as<op::Collective>() != nullptr ||
      request.as<op::ActiveMask>() != nullptr) {
    return "arrives at " + operation(request);
  }
  if (request.as<op::Copy>() != nullptr) return fmt::format("issues copy {}, a {}", event.result, operation(request));
  return operation(request) + memory_result(*this, event) + mbarrier_result(event);
}

}  // namespace gridlock::sim
