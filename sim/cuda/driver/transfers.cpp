#include "sim/cuda/driver/transfers.hpp"

#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/memory.hpp"

namespace gridlock::sim::cuda {
namespace {

void* end_of_copy(const CUmemorytype& type, const void* on_host, CUdeviceptr on_device) {
  if (number_of(type) == CU_MEMORYTYPE_HOST) return const_cast<void*>(on_host);
  const bool is_linear = number_of(type) == CU_MEMORYTYPE_DEVICE || number_of(type) == CU_MEMORYTYPE_UNIFIED;
  return is_linear ? address_of(on_device) : nullptr;
}

cudaMemcpyKind direction_of(const CUmemorytype& target, const CUmemorytype& source) {
  const bool is_to_device = number_of(target) == CU_MEMORYTYPE_DEVICE;
  if (number_of(source) == CU_MEMORYTYPE_DEVICE)
    return is_to_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
  return is_to_device ? cudaMemcpyHostToDevice : cudaMemcpyDefault;
}

template <class Copy>
cudaMemcpy3DParms first_slice_of(const Copy& copy) {
  // A single row needs no pitch.
  const auto pitch = [&](size_t given) { return given == 0 && copy.Height == 1 ? copy.WidthInBytes : given; };
  cudaMemcpy3DParms same{};
  same.srcPtr = {end_of_copy(copy.srcMemoryType, copy.srcHost, copy.srcDevice), pitch(copy.srcPitch), copy.WidthInBytes,
                 copy.srcY + copy.Height};
  same.dstPtr = {end_of_copy(copy.dstMemoryType, copy.dstHost, copy.dstDevice), pitch(copy.dstPitch), copy.WidthInBytes,
                 copy.dstY + copy.Height};
  same.srcPos = {copy.srcXInBytes, copy.srcY, 0};
  same.dstPos = {copy.dstXInBytes, copy.dstY, 0};
  same.extent = {copy.WidthInBytes, copy.Height, 1};
  same.kind = direction_of(copy.dstMemoryType, copy.srcMemoryType);
  return same;
}

}  // namespace

cudaMemcpy3DParms runtime_copy(const CUDA_MEMCPY2D& copy) {
  return first_slice_of(copy);
}

cudaMemcpy3DParms runtime_copy(const CUDA_MEMCPY3D& copy) {
  cudaMemcpy3DParms same = first_slice_of(copy);
  if (copy.srcHeight != 0) same.srcPtr.ysize = copy.srcHeight;
  if (copy.dstHeight != 0) same.dstPtr.ysize = copy.dstHeight;
  same.srcPos.z = copy.srcZ;
  same.dstPos.z = copy.dstZ;
  same.extent.depth = copy.Depth;
  return same;
}

}  // namespace gridlock::sim::cuda
