// Which functions of the runtime a proof covers. A new one does not compile until it is added here.
#pragma once

#include "sim/engine/proof_cover.hpp"

namespace gridlock::sim::cuda {

/// The functions of the runtime, and the attributes of a launch.
inline constexpr auto kRuntimeCalls = std::to_array<Declaration>({
    {kFixed,
     "<<<>>> __cudaInitModule cudaLaunchKernel cudaLaunchCooperativeKernel cudaLaunchKernelExC cudaGetKernel "
     "cudaFuncGetName cudaFuncGetAttributes cudaFuncSetAttribute cudaFuncSetCacheConfig cudaFuncSetSharedMemConfig "
     "cudaOccupancyMaxActiveBlocksPerMultiprocessor cudaOccupancyMaxActiveClusters "
     "cudaOccupancyMaxPotentialClusterSize cudaOccupancyAvailableDynamicSMemPerBlock "
     "cudaStreamCreateWithPriority cudaStreamDestroy cudaDeviceGetStreamPriorityRange cudaStreamSynchronize "
     "cudaStreamWaitEvent cudaStreamGetFlags cudaStreamGetPriority cudaStreamGetId cudaStreamGetDevice "
     "cudaStreamIsCapturing cudaThreadExchangeStreamCaptureMode "
     "cudaEventCreateWithFlags cudaEventDestroy cudaEventRecord cudaEventRecordWithFlags cudaEventSynchronize "
     "cudaMalloc cudaMallocPitch cudaMalloc3D cudaFree cudaFreeAsync cudaFreeHost cudaHostUnregister "
     "cudaHostGetDevicePointer "
     "cudaHostGetFlags cudaPointerGetAttributes cudaMemAdvise cudaMemPrefetchAsync cudaStreamAttachMemAsync "
     "cudaGetSymbolAddress cudaGetSymbolSize "
     "cudaMemcpy cudaMemcpyAsync cudaMemcpy2D cudaMemcpy2DAsync cudaMemcpyToSymbol cudaMemcpyToSymbolAsync "
     "cudaMemcpyFromSymbol cudaMemcpyFromSymbolAsync cudaMemcpyPeer cudaMemcpyPeerAsync "
     "cudaMemcpy3D cudaMemcpy3DAsync cudaMemset cudaMemsetAsync cudaMemset2D cudaMemset2DAsync cudaMemset3D "
     "cudaMemset3DAsync "
     "cudaDriverGetVersion cudaRuntimeGetVersion cudaGetDeviceCount cudaGetDevice cudaSetDevice cudaInitDevice "
     "cudaChooseDevice cudaGetDeviceProperties cudaDeviceGetAttribute cudaSetDeviceFlags cudaGetDeviceFlags "
     "cudaDeviceSetLimit cudaDeviceGetLimit cudaDeviceSetCacheConfig cudaDeviceGetCacheConfig "
     "cudaDeviceSetSharedMemConfig cudaDeviceGetSharedMemConfig cudaDeviceCanAccessPeer cudaDeviceEnablePeerAccess "
     "cudaDeviceDisablePeerAccess cudaDeviceSynchronize cudaDeviceReset cudaCtxResetPersistingL2Cache "
     "cudaProfilerStart cudaProfilerStop cudaGetDriverEntryPoint cudaGetDriverEntryPointByVersion"},

    // One that may find its work unfinished makes the run vary, and ends an exhaustive search.
    {kFixed, "cudaStreamQuery cudaEventQuery"},

    // The host's accesses to this memory, and a host function's, are in the race check.
    {kFixed, "cudaMallocHost cudaHostAlloc cudaHostRegister cudaMallocManaged"},

    // The device notes a host function when it is queued, and so also a host node and a user object's destructor.
    {kFixed, "cudaLaunchHostFunc cudaStreamAddCallback cudaUserObjectCreate"},
    {approximated("the host asks how long work took, and time is simulated here"), "cudaEventElapsedTime"},
    {approximated("the host asks how much memory is free, which differs on a GPU"), "cudaMemGetInfo"},
    {approximated("the host asks about a memory pool, whose figures can differ on a GPU"),
     "cudaMemPoolGetAttribute cudaDeviceGetGraphMemAttribute"},

    {kFixed,
     "cudaGraph* cudaStreamBeginCapture cudaStreamBeginCaptureToGraph cudaStreamEndCapture cudaStreamGetCaptureInfo "
     "cudaStreamUpdateCaptureDependencies cudaUserObjectRetain cudaUserObjectRelease"},
    {kFixed,
     "cudaMallocAsync cudaMallocFromPoolAsync cudaMemPoolCreate cudaMemPoolDestroy cudaMemPoolSetAttribute "
     "cudaMemPoolTrimTo cudaMemPoolSetAccess cudaMemPoolGetAccess cudaDeviceGetDefaultMemPool cudaDeviceGetMemPool "
     "cudaDeviceSetMemPool cudaMemGetDefaultMemPool cudaMemGetMemPool cudaMemSetMemPool "
     "cudaDeviceSetGraphMemAttribute cudaDeviceGraphMemTrim"},
    {kFixed,
     "cudaMemcpy3DPeer cudaMemcpy3DPeerAsync cudaMemcpyBatchAsync cudaMemcpy3DBatchAsync cudaMemPrefetchBatchAsync "
     "cudaMemRangeGetAttribute cudaMemRangeGetAttributes cudaStreamGetAttribute cudaStreamSetAttribute "
     "cudaStreamCopyAttributes cudaSetValidDevices cudaDeviceGetPCIBusId cudaDeviceGetByPCIBusId "
     "cudaDeviceGetP2PAttribute cudaGetFuncBySymbol cudaFuncGetParamInfo cudaKernelSetAttributeForDevice "
     "cudaDeviceGetP2PAtomicCapabilities cudaMemDiscardBatchAsync cudaDeviceRegisterAsyncNotification "
     "cudaDeviceUnregisterAsyncNotification"},

    {kFixed,
     "cudaLaunchAttributeCooperative cudaLaunchAttributeClusterDimension cudaLaunchAttributeMemSyncDomain "
     "cudaLaunchAttributeMemSyncDomainMap cudaLaunchAttributePreferredSharedMemoryCarveout "
     "cudaLaunchAttributeProgrammaticStreamSerialization"},

    // These change only speed, or an order that CUDA does not promise in any case.
    {kFixed,
     "cudaLaunchAttributeIgnore cudaLaunchAttributeAccessPolicyWindow cudaLaunchAttributeSynchronizationPolicy "
     "cudaLaunchAttributeClusterSchedulingPolicyPreference cudaLaunchAttributePriority "
     "cudaLaunchAttributeNvlinkUtilCentricScheduling"},
    {approximated("a launch has a preferred cluster size, and only its regular one is tried"),
     "cudaLaunchAttributePreferredClusterDimension"},
});

using HostWord = Declared<kRuntimeCalls>;

}  // namespace gridlock::sim::cuda
