// What is being checked: a kernel and its launch on a device, and any dependents, found to be valid.
#pragma once

#include <cstdint>
#include <vector>

#include "gridlock/detail/kernel_call.hpp"
#include "gridlock/options.hpp"
#include "model/device.hpp"
#include "sim/engine/state.hpp"

namespace gridlock::sim {

/// Throws InputError for a launch that the device refuses, or that is past the simulator's limits.
void require_valid(const Launch& launch, Device target);

/// The steps that a launch may take, unless the user says otherwise.
constexpr std::uint64_t default_max_steps(std::uint64_t threads) {
  return std::min(1'000'000 + (1000 * threads), kMaxSteps);
}

/// The simulator's own limit, in whole warps, where no device sets one.
constexpr unsigned kMaxResidentThreads = 300'000;

/// How many of a launch's blocks are resident at once on one device. Under ProgressModel::fair what the device holds
/// limits only a cooperative launch.
[[nodiscard]] unsigned blocks_at_once(const Launch& launch, const Options& options, unsigned device_holds);

/// Whether only `kMaxResidentThreads` keeps some blocks waiting. Then a hang shows nothing until all have started.
[[nodiscard]] bool holds_too_few(const Launch& launch, const Options& options, unsigned capacity);

struct Subject {
  /// Throws InputError for such a launch too, and for options out of range.
  Subject(const detail::KernelCall& kernel_call, const Launch& kernel_launch, const Options& search_options);

  const detail::KernelCall& call;
  const Launch& launch;
  const Options& options;
  model::DeviceLimits device;
  std::vector<Launch> launches;      ///< `launch`, and then each dependent's. A kernel's number is its index here.
  bool uses_only_ptx_rules = false;  ///< As in Machine.
  bool is_generated = false;         ///< It writes nothing of the host's, and its caller allows for load buffering.
  bool is_bad_input_if_it_writes_host = false;  ///< Otherwise that only makes the verdict inconclusive.

  [[nodiscard]] std::uint64_t threads() const;
  [[nodiscard]] std::uint64_t most_resident_threads() const;
  [[nodiscard]] std::uint64_t max_steps() const;

  /// How many of a kernel's blocks one device holds, if each has this much static shared memory.
  [[nodiscard]] unsigned capacity(std::uint64_t static_shared_bytes, unsigned kernel = 0) const;
  [[nodiscard]] Machine machine() const;
  [[nodiscard]] Grid grid(std::uint64_t static_shared_bytes, unsigned kernel) const;
};

}  // namespace gridlock::sim
