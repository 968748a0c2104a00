// How a program that has loaded the runtime as its driver, and goes on after a finding, gets its reports.
//
// Its calls are checked in stretches. One ends when the host has waited for all the work, or at a finding, and the next
// starts from the memory that it left. Both sides must come from one build.
#pragma once

#include <optional>

#include "sim/base/call_stack.hpp"
#include "sim/search/target.hpp"

namespace gridlock::sim {

struct Stretch {
  SearchReport report{};
  std::uint64_t launches = 0;
  std::optional<std::string> bad_input{};
};

class EmbeddedCheck {
 public:
  /// Ends the stretch that there is, with no report. The timeout is for each call.
  virtual void use(const Options& options) = 0;

  // Around each call of the driver. `lines` are those of the program that make it.
  virtual void begin_call(const CallStack& lines) = 0;
  virtual std::optional<Stretch> end_call() = 0;

  /// Waits for all the work. Empty if nothing has happened since the last stretch.
  virtual std::optional<Stretch> end_stretch() = 0;

 protected:
  ~EmbeddedCheck() = default;
};

/// The runtime exports a function of this name, which takes nothing and returns a pointer to its one EmbeddedCheck.
constexpr const char* kEmbeddedCheckSymbol = "gridlock_embedded_check";

}  // namespace gridlock::sim
