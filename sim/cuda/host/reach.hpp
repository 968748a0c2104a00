// Lets the runtime, or one instruction of the program, get at bytes whose pages are closed.
#pragma once

#include "sim/device/host_accesses.hpp"

namespace gridlock::sim::cuda {

/// It needs the runtime's lock for as long as it lasts.
class Reach {
 public:
  enum class Where : std::uint8_t { anywhere, at_own_address };

  explicit Reach(ByteRange bytes, Where where = Where::anywhere);
  Reach(const Reach&) = delete;
  Reach& operator=(const Reach&) = delete;
  ~Reach();

  [[nodiscard]] void* start() const;

  /// How far that is from their own address.
  [[nodiscard]] std::uint64_t shift() const { return shift_; }

 private:
  ByteRange bytes_;
  std::uint64_t shift_ = 0;
};

}  // namespace gridlock::sim::cuda
