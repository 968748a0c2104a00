// All that a launch gives besides its kernel and arguments.
#pragma once

#include <driver_types.h>
#include <cstddef>
#include <map>
#include <optional>

namespace gridlock::sim::cuda {

/// Of a launch, a stream or a kernel's node, as the program gave them.
using Attributes = std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue>;

struct LaunchShape {
  dim3 grid{};
  dim3 block{};
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  bool cooperative = false;
  bool is_dependent = false;
  dim3 cluster{0, 0, 0};
  std::optional<unsigned> carveout{};
  cudaLaunchMemSyncDomain sync_domain = cudaLaunchMemSyncDomainDefault;
  cudaLaunchMemSyncDomainMap domain_map{.default_ = 0, .remote = 1};
  Attributes attributes{};
};

constexpr int kLeastPriority = 0;
constexpr int kGreatestPriority = -5;

/// The shape, with what the attributes add to it. Those that gridlock lacks end the run.
LaunchShape shape_of(const cudaLaunchConfig_t& config);

/// Fails the call for a value that is not valid.
void set_launch_attribute(LaunchShape& shape, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);
cudaLaunchAttributeValue launch_attribute(const LaunchShape& shape, cudaLaunchAttributeID id);

}  // namespace gridlock::sim::cuda
