// What a front end asks of the engine. Every Operation is a point where threads can be switched.
#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "gridlock/detail/opcodes.hpp"
#include "model/atomic.hpp"
#include "model/geometry.hpp"
#include "model/violation.hpp"
#include "sim/engine/ids.hpp"
#include "sim/engine/undefined.hpp"

namespace gridlock::sim {
namespace op {

/// A thread that has not run yet.
struct Start {};

/// The thread's last operation is over, and its result awaits it.
struct Continue {};

/// Lets others run during a long stretch of plain accesses. Uses `address`.
struct Pause {};

struct Exit {};

/// The front end has found a fault in this thread.
struct Fail {
  model::Violation violation;
  const char* text = nullptr;
};

/// The engine has already stopped this thread, at a plain access.
struct Halted {};

/// `count` elements of `size` bytes: at most 16 bytes in all.
struct Load {
  std::uint8_t size;
  model::Order order;
  model::Scope scope;
  std::uint8_t count = 1;
};

/// `value` holds the first 8 bytes, and `extra` the rest.
struct Store {
  std::uint8_t size;
  model::Order order;
  model::Scope scope;
  std::uint8_t count = 1;
};

/// `value` is the operand, and `extra` what a compare-and-swap expects.
struct Atomic {
  model::AtomicOp op;
  model::ValueType type;
  model::Order order;
  model::Scope scope;
  bool is_reduction = false;  ///< `red` returns nothing, so it never acquires.
};

struct Fence {
  model::Order order;
  model::Scope scope;
};

struct ProxyFence {
  bool covers_global = true;
  bool covers_shared = true;
};

/// Acquires all that the launches did which this one was allowed to overlap.
struct WaitForGrids {};

/// `value` is the barrier's number, and `extra` its count of threads.
struct Barrier {
  model::BarrierOp op;
  bool aligned;
  bool vote;
};

/// A shuffle's `extra` holds its selector, its control above that, and perhaps `kShufflesAcquiredValue`.
struct Collective {
  model::CollectiveOp op;
  model::ValueType type;
  model::LaneMask mask;

  bool operator==(const Collective&) const = default;
};

/// In a shuffle's `extra`: the value comes from an acquiring load or atomic.
constexpr std::uint64_t kShufflesAcquiredValue = std::uint64_t{1} << 63;

struct ActiveMask {};

/// `value` is a count, a number of bytes, a token or a parity.
struct Mbarrier {
  model::MbarrierOp op;
  bool is_relaxed = false;
};

/// Copies `value` bytes from `source` to `address`, and completes them on `barrier`.
struct BulkCopy {};

}  // namespace op

using Instruction = std::variant<op::Start, op::Continue, op::Pause, op::Exit, op::Fail, op::Halted, op::Load,
                                 op::Store, op::Atomic, op::Fence, op::ProxyFence, op::Barrier, op::Collective,
                                 op::ActiveMask, op::Mbarrier, op::BulkCopy, op::WaitForGrids>;

struct Operands {
  Address address{};
  std::uint64_t value = 0;
  std::uint64_t extra = 0;
  Address source{};
  Address barrier{};
};

inline model::AtomicUpdate update_of(const op::Atomic& atomic, const Operands& operands) {
  return {.op = atomic.op,
          .type = atomic.type,
          .space = operands.address.is_shared() ? model::Space::shared : model::Space::global,
          .operand = operands.value,
          .expected = operands.extra};
}

/// One instruction, issued for some lanes of the resumed thread's warp. A fiber names its own lane. A front end that
/// runs warps names any of the ready lanes, or none. The spans are valid until the next resume.
struct Operation {
  Instruction instruction{};
  SiteId site = 0;
  model::LaneMask lanes = 0;
  std::span<const Operands> operands{};  ///< One for each lane, lowest first, or one for all.
  std::span<const WideTaint> taints{};   ///< Of each lane's value. Empty if all are defined.
};

/// One lane's share of an Operation.
struct Request {
  Instruction instruction{};
  SiteId site = 0;
  Operands operands{};

  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&instruction);
  }

  [[nodiscard]] std::uint64_t hash() const;
};

/// Nothing that another thread does can change the outcome of these, so they need no step of their own. A counted
/// barrier does: which warps make up its count depends on the order of arrival.
inline bool is_immediate(const Request& request) {
  if (request.as<op::Barrier>() != nullptr) return request.operands.extra == 0;
  return request.as<op::Collective>() != nullptr || request.as<op::Exit>() != nullptr ||
         request.as<op::Fail>() != nullptr || request.as<op::ProxyFence>() != nullptr ||
         request.as<op::WaitForGrids>() != nullptr;
}

}  // namespace gridlock::sim
