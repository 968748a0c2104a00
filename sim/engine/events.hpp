// What the engine announces. An observer cannot steer the run.
#pragma once

#include <cstdint>
#include <optional>

#include "model/mbarrier.hpp"
#include "model/violation.hpp"
#include "sim/engine/clock.hpp"
#include "sim/engine/ids.hpp"
#include "sim/engine/operation.hpp"

namespace gridlock::sim {

enum class AccessKind : std::uint8_t { read, write, update };

struct Access {
  ActorId thread = 0;
  Tick tick = 0;
  SiteId site = 0;
  AccessKind kind = AccessKind::read;
  std::optional<model::Scope> scope{};  ///< Empty for a weak access.
  std::optional<ActorId> copy{};        ///< Set if a bulk copy that `thread` issued makes the access.
  Address address{};
  std::uint32_t size = 0;
  unsigned place = 0;  ///< Which resident block's shared memory is meant.
};

/// A broken rule. Unless it is a warning, its thread goes no further.
struct Fault {
  model::Violation violation{};
  bool warning = false;
  ActorId thread = 0;
  Tick tick = 0;
  SiteId site = 0;
  std::optional<Address> address{};
  std::uint64_t value = 0;  ///< A size, a count, a mask or a lane: whatever the rule is about.
  const char* text = nullptr;
  std::optional<model::Mbarrier> mbarrier{};

  struct Party {
    ActorId thread = 0;
    SiteId site = 0;
  };
  std::optional<Party> other{};
};

struct Event {
  enum class Stage : std::uint8_t {
    performed,  ///< For a barrier or a collective: the thread has arrived.
    released,   ///< The barrier or collective is over.
    accessed,   ///< A plain load or store. Its size is `request.operands.extra`.
    landed,     ///< The copy that `request` issued.
  };

  Stage stage = Stage::performed;
  ActorId thread = 0;
  Tick tick = 0;
  Request request{};
  std::uint64_t result = 0;  ///< For a bulk copy, its number.
  std::optional<std::uint64_t> stored{};
  std::optional<model::Mbarrier> mbarrier{};  ///< Afterwards.
  bool completed_phase = false;
  bool parked = false;
};

class Observer {
 public:
  virtual ~Observer() = default;

  /// `clock` is what the thread knows, besides its own past.
  virtual void on_access(const Access& access, const Clock& clock) = 0;

  /// An access that a copy announced when it was issued is over at `now`.
  virtual void on_access_finished(const Access& access, Tick now) = 0;

  virtual void on_fault(const Fault& fault) = 0;
  virtual void on_block_exit(unsigned place) = 0;

  /// Events cost time and only reports need them, so they are built only if this is true at the start of a run.
  [[nodiscard]] virtual bool wants_events() const = 0;
  virtual void on_event(const Event& event) = 0;
};

}  // namespace gridlock::sim
