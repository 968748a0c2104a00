// The Target for one launch over storages, or for a few that may overlap. Each run starts from the same contents.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "sim/program/program_target.hpp"
#include "sim/program/virtual_device.hpp"
#include "sim/targets/tensors/kernel_launch.hpp"
#include "sim/targets/tensors/storage.hpp"

namespace gridlock::sim::tensors {

struct BufferEffects {
  std::vector<Use> uses{};
  std::optional<Contents> contents{};  ///< If they have changed.
};

/// Of schedule 0.
struct LaunchEffects {
  std::vector<BufferEffects> buffers{};
  std::uint64_t work = 0;
};

class LaunchTarget final : public ProgramTarget {
 public:
  /// Each launch after the first is a dependent launch. A kernel's `printf` goes to `output`, in schedule 0 only.
  LaunchTarget(std::span<const KernelLaunch> launches, std::span<const Buffer> buffers, const Options& options,
               std::FILE* output);

  [[nodiscard]] Budget budget() const override;

  /// Empty if schedule 0 did not come to its end.
  [[nodiscard]] std::optional<LaunchEffects> take_effects() { return std::move(effects_); }

 private:
  RunResult run_launches(const RunRequest& request);
  void queue_launches(VirtualDevice& device, const Options& options) const;
  [[nodiscard]] std::optional<KernelResources> resources_of(const ModuleText& module) const;
  [[nodiscard]] LaunchEffects effects_in(const DeviceContext& device) const;

  std::span<const KernelLaunch> launches_;
  std::span<const Buffer> buffers_;
  std::atomic<std::FILE*> output_;
  std::optional<LaunchEffects> effects_;
};

}  // namespace gridlock::sim::tensors
