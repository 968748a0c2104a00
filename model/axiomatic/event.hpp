// One read, write or fence of an execution. PTX ISA, "Operation types".
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "model/axiomatic/program.hpp"

namespace gridlock::axiomatic {

/// An atomic operation is two events: its read, and next in program order its write, unless it is a `cas` that fails.
struct Event {
  enum class Kind : std::uint8_t { initial_write, read, write, fence, proxy_fence, alias_fence };

  Kind kind = Kind::initial_write;
  std::size_t location = 0;
  std::optional<Value> value{};  ///< Of a write, once every read that it depends on has one.

  // An initial write has none of these.
  const Thread* thread = nullptr;
  const Instruction* instruction = nullptr;
  std::size_t position = 0;  ///< It rises along program order.

  [[nodiscard]] bool is_initial() const { return kind == Kind::initial_write; }
  [[nodiscard]] bool is_read() const { return kind == Kind::read; }
  [[nodiscard]] bool is_write() const { return kind == Kind::write || is_initial(); }
  [[nodiscard]] bool is_access() const { return is_read() || is_write(); }
  [[nodiscard]] bool is_fence() const { return kind == Kind::fence; }

  [[nodiscard]] Semantics semantics() const { return is_initial() ? Semantics::weak : instruction->semantics; }
  [[nodiscard]] Proxy proxy() const { return is_initial() ? Proxy::generic : instruction->proxy; }
  [[nodiscard]] bool is_strong() const { return semantics() != Semantics::weak; }
  [[nodiscard]] bool is_fence_sc() const { return semantics() == Semantics::sc; }

  [[nodiscard]] bool releases() const {
    return !is_read() && (semantics() == Semantics::release || semantics() == Semantics::acq_rel || is_fence_sc());
  }

  [[nodiscard]] bool acquires() const {
    return !is_write() && (semantics() == Semantics::acquire || semantics() == Semantics::acq_rel || is_fence_sc());
  }
};

}  // namespace gridlock::axiomatic
