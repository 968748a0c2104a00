// For a file NAME.kernel.cpp, which `gridlock run` builds with the system's compiler, and for a lesson's launch.
#pragma once

#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "gridlock/check.hpp"

namespace gridlock {

struct Setup {
  Launch launch{};
  Invariant invariant{};
  MachineOptions machine{};  ///< An option on the command line replaces its part of this, unless it is the default.
};

/// A kernel with all that it takes to check it. The arguments are as for `check`.
class Experiment {
 public:
  template <class Kernel, class... Args>
  Experiment(const Kernel& kernel, Setup setup, const Args&... args)
      : call_(detail::bind_kernel(kernel, args...)), setup_(std::move(setup)) {}

  /// The chain has launches of its own.
  explicit Experiment(const Chain& chain, Invariant invariant = {}, const MachineOptions& machine = {})
      : call_(chain.call()), setup_{chain.first_launch(), std::move(invariant), machine} {}

  [[nodiscard]] const detail::KernelCall& call() const { return call_; }
  [[nodiscard]] const Setup& setup() const { return setup_; }

 private:
  detail::KernelCall call_;
  Setup setup_;
};

/// For an invariant: says where a buffer of numbers first differs from `expected`, or returns an empty string.
template <class T>
std::string difference(const Outcome& results, const Buffer<T>& buffer,
                       const std::type_identity_t<std::vector<T>>& expected) {
  const std::vector<T> values = results[buffer];
  if (values.size() != expected.size()) {
    throw InputError("`" + buffer.name() + "` has another size than what is expected of it");
  }
  const auto [value, wanted] = std::mismatch(values.begin(), values.end(), expected.begin());
  if (value == values.end()) return {};
  const std::string index = values.size() == 1 ? "" : "[" + std::to_string(value - values.begin()) + "]";
  return "`" + buffer.name() + index + "` is " + std::to_string(*value) + ", and should be " + std::to_string(*wanted);
}

}  // namespace gridlock

/// The file defines this. Unlike most names in it, this one is visible to gridlock.
[[gnu::visibility("default")]] gridlock::Experiment experiment() asm("gridlock_experiment_1");
