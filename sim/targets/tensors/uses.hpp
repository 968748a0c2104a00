// The uses of one storage that the host has yet to wait for.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/call_stack.hpp"
#include "sim/targets/tensors/byte_set.hpp"
#include "sim/targets/tensors/stream_order.hpp"

namespace gridlock::sim::tensors {

/// A kernel's name or an operator's, and the lines of Python that called it.
struct Call {
  std::string name{};
  CallStack lines{};

  [[nodiscard]] HostCall as_host_call() const {
    return {.function = name, .locate = [stack = lines] { return stack; }};
  }
};

/// A launch, one of torch's operators, or an access by the host.
struct User {
  Call call{};
  std::optional<Position> position{};  ///< The host has none.
  bool is_kernel = false;
  bool is_before_its_wait = false;  ///< It is the part of a dependent launch that may overlap the work before it.

  /// What it has accessed atomically, by the address of each storage.
  std::vector<std::pair<Pointer, ByteSet>> atomics{};

  /// Whether they could order their other accesses with a flag or a lock.
  [[nodiscard]] bool shares_an_atomic_with(const User& other) const;
};

struct Use {
  ByteSet bytes{};
  bool is_write = false;
  bool is_atomic = false;  ///< At a scope that includes the whole device.
  CallStack kernel_lines{};
  std::shared_ptr<const User> user{};
};

struct Clash {
  Use earlier{};
  std::uint64_t offset = 0;
};

class Uses {
 public:
  /// The earlier uses that conflict with `use`, and that nothing orders before it.
  [[nodiscard]] std::vector<Clash> clashes_with(const Use& use, const StreamOrder& order) const;
  void add(StreamId stream, Use use);

  void forget_those_that_the_host_follows(const StreamOrder& order);
  void forget_stream(StreamId stream) { by_stream_.erase(stream); }
  [[nodiscard]] bool all_precede(StreamId stream, const StreamOrder& order) const;

 private:
  std::map<StreamId, std::vector<Use>> by_stream_;  ///< Oldest first.
};

}  // namespace gridlock::sim::tensors
