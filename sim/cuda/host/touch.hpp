// One access by the program's own code, to memory that the device may share.
#pragma once

#include <optional>

#include "sim/device/host_accesses.hpp"

namespace gridlock::sim::cuda {

struct Touch {
  ByteRange bytes{};
  AccessKind kind = AccessKind::read;
  Pointer code = 0;                     ///< The instruction that makes it, or the call.
  std::optional<model::Order> order{};  ///< Of an atomic.
  bool is_scalar = false;               ///< An ordinary instruction, which the source may have declared volatile.

  [[nodiscard]] Leave needs() const { return kind == AccessKind::read ? Leave::read : Leave::write; }
};

}  // namespace gridlock::sim::cuda
