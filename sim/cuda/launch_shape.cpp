#include "sim/cuda/launch_shape.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>
#include <algorithm>
#include <span>

#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

/// Returns the attribute's name.
HostWord apply(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value, LaunchShape& shape) {
  switch (id) {
    case cudaLaunchAttributeCooperative:
      shape.cooperative = value.cooperative != 0;
      return "cudaLaunchAttributeCooperative";
    case cudaLaunchAttributeClusterDimension:
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      return "cudaLaunchAttributeClusterDimension";
    case cudaLaunchAttributeProgrammaticStreamSerialization:
      shape.is_dependent = value.programmaticStreamSerializationAllowed != 0;
      return "cudaLaunchAttributeProgrammaticStreamSerialization";
    case cudaLaunchAttributeMemSyncDomain:
      shape.sync_domain = value.memSyncDomain;
      return "cudaLaunchAttributeMemSyncDomain";
    case cudaLaunchAttributeMemSyncDomainMap:
      require(std::max(value.memSyncDomainMap.default_, value.memSyncDomainMap.remote) <
              device().limits().sync_domains);
      shape.domain_map = value.memSyncDomainMap;
      return "cudaLaunchAttributeMemSyncDomainMap";
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      if (value.sharedMemCarveout <= cudaSharedmemCarveoutMaxShared) shape.carveout = value.sharedMemCarveout;
      return "cudaLaunchAttributePreferredSharedMemoryCarveout";
    case cudaLaunchAttributeIgnore: return "cudaLaunchAttributeIgnore";
    case cudaLaunchAttributeAccessPolicyWindow:
      require(value.accessPolicyWindow.hitRatio >= 0 && value.accessPolicyWindow.hitRatio <= 1);
      return "cudaLaunchAttributeAccessPolicyWindow";
    case cudaLaunchAttributeSynchronizationPolicy: return "cudaLaunchAttributeSynchronizationPolicy";
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
      return "cudaLaunchAttributeClusterSchedulingPolicyPreference";
    case cudaLaunchAttributePreferredClusterDimension: return "cudaLaunchAttributePreferredClusterDimension";
    case cudaLaunchAttributePriority: return "cudaLaunchAttributePriority";
#if CUDART_VERSION >= 13000
    case cudaLaunchAttributeNvlinkUtilCentricScheduling: return "cudaLaunchAttributeNvlinkUtilCentricScheduling";
#endif
    case cudaLaunchAttributeProgrammaticEvent: device().refuse("cudaLaunchAttributeProgrammaticEvent");
    case cudaLaunchAttributeLaunchCompletionEvent: device().refuse("cudaLaunchAttributeLaunchCompletionEvent");
    default: device().refuse(fmt::format("launch attribute {}", static_cast<int>(id)));
  }
}

}  // namespace

LaunchShape shape_of(const cudaLaunchConfig_t& config) {
  require(config.numAttrs == 0 || config.attrs != nullptr);
  LaunchShape shape{config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream};
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    set_launch_attribute(shape, attribute.id, attribute.val);
  }
  return shape;
}

void set_launch_attribute(LaunchShape& shape, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  device().note(apply(id, value, shape).cover);
  cudaLaunchAttributeValue& kept = shape.attributes[id] = value;
  if (id == cudaLaunchAttributePriority) kept.priority = std::clamp(value.priority, kGreatestPriority, kLeastPriority);
}

cudaLaunchAttributeValue launch_attribute(const LaunchShape& shape, cudaLaunchAttributeID id) {
  if (const auto given = shape.attributes.find(id); given != shape.attributes.end()) return given->second;
  cudaLaunchAttributeValue value{};
  if (id == cudaLaunchAttributeCooperative) value.cooperative = shape.cooperative ? 1 : 0;
  if (id == cudaLaunchAttributeMemSyncDomainMap) value.memSyncDomainMap = shape.domain_map;
  if (id == cudaLaunchAttributeSynchronizationPolicy) value.syncPolicy = cudaSyncPolicyAuto;
  return value;
}

}  // namespace gridlock::sim::cuda
