// The host's own accesses to the memory that it shares with the device.
//
// To the race check, each actor of the host is a launch of one thread, on a device of its own.
#pragma once

#include <optional>

#include "model/usage.hpp"
#include "sim/device/work.hpp"
#include "sim/engine/events.hpp"

namespace gridlock::sim {

struct DeviceContext;

struct ByteRange {
  Pointer first = 0;
  Pointer end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - first; }
  [[nodiscard]] bool empty() const { return end <= first; }
  [[nodiscard]] bool holds(Pointer pointer) const { return first <= pointer && pointer < end; }
  [[nodiscard]] bool holds(ByteRange other) const { return first <= other.first && other.end <= end; }
  [[nodiscard]] ByteRange within(ByteRange other) const {
    return {std::max(first, other.first), std::min(end, other.end)};
  }
  [[nodiscard]] bool overlaps(ByteRange other) const { return !within(other).empty(); }
};

struct HostAccess {
  ByteRange bytes{};  ///< Inside one allocation.
  AccessKind kind = AccessKind::read;
  SiteId site = 0;

  /// For one that is atomic, or could be volatile. It is then aligned, and of at most 8 bytes.
  std::optional<model::Order> order{};
  model::Usage usage{};
};

/// What the host may do to some bytes with no risk of a race.
enum class Leave : std::uint8_t { nothing, read, write };

class HostAccesses {
 public:
  explicit HostAccesses(DeviceContext& device) : device_(device) {}

  /// By the actor that calls the device, just before it is made.
  void check(const HostAccess& access);

  SiteId add_site(const HostCall& place);

  /// Whether the host can do anything at all: one actor runs, and it follows all that was ever queued.
  [[nodiscard]] bool is_quiet() const;

  /// As far as the work that has run goes. The bytes lie inside one allocation.
  [[nodiscard]] Leave leave_after_finished_work(ByteRange bytes) const;

  /// The most of `bounds`, round `bytes`, that no unfinished copy or fill touches. Empty if one touches `bytes`.
  [[nodiscard]] std::optional<ByteRange> clear_of_transfers(ByteRange bytes, ByteRange bounds) const;

  /// Whether there is unfinished work that may touch anything, such as a kernel or a host function.
  [[nodiscard]] bool has_unfinished_code() const;
  [[nodiscard]] std::size_t unfinished_work() const;
  [[nodiscard]] bool has_unfinished_work() const { return unfinished_work() != 0; }
  [[nodiscard]] bool has_running_kernel() const;

 private:
  ActorId number_of_caller();
  void synchronize(const HostAccess& access, const Access& announced, model::Order order);

  DeviceContext& device_;
};

}  // namespace gridlock::sim
