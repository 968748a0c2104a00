// Which functions of the driver a proof covers. A new one does not compile until it is added here, unless it only
// forwards to the runtime.
#pragma once

#include "sim/engine/proof_cover.hpp"

namespace gridlock::sim::cuda {

inline constexpr auto kDriverCalls = std::to_array<Declaration>({
    {kFixed, "cudaLibraryLoadData cudaLibraryLoadFromFile cudaLibraryUnload cudaLibraryGetKernel cudaLibraryGetGlobal"},
    {kFixed,
     "cuInit cuDeviceGet cuProfilerStart cuProfilerStop cuDevicePrimaryCtxRetain cuDevicePrimaryCtxSetFlags "
     "cuDevicePrimaryCtxGetState cuCtxCreate cuCtxPushCurrent cuCtxPopCurrent cuCtxSetCurrent cuCtxGetCurrent "
     "cuCtxGetDevice cuCtxGetId cuCtxGetApiVersion cuCtxGetFlags cuCtxSetFlags cuCtxSynchronize cuModuleLoad "
     "cuModuleLoadData cuModuleLoadFatBinary cuModuleLoadDataEx cuModuleUnload cuModuleGetLoadingMode "
     "cuModuleGetFunction cuModuleGetFunctionCount cuModuleEnumerateFunctions cuModuleGetGlobal cuFuncGetModule "
     "cuLibraryLoadData cuLibraryLoadFromFile cuLibraryUnload cuLibraryGetKernel cuLibraryGetKernelCount "
     "cuLibraryEnumerateKernels cuLibraryGetModule cuLibraryGetGlobal cuLibraryGetManaged cuKernelGetLibrary "
     "cuKernelGetFunction cuLinkCreate cuLinkAddData cuLinkAddFile cuLinkComplete cuLinkDestroy "
     "cuFuncSetSharedMemConfig cuFuncLoad "
     "cuMemsetD8 cuMemsetD2D8 cuMemsetD8Async cuMemsetD2D8Async cuMemsetD16 cuMemsetD2D16 cuMemsetD16Async "
     "cuMemsetD2D16Async cuMemsetD32 cuMemsetD2D32 cuMemsetD32Async cuMemsetD2D32Async cuMemGetAddressRange "
     "cuPointerGetAttribute cuPointerGetAttributes cuMemGetAllocationGranularity cuMemAddressReserve "
     "cuMemAddressFree cuMemCreate cuMemRelease cuMemRetainAllocationHandle cuMemGetAllocationPropertiesFromHandle "
     "cuMemMap cuMemSetAccess cuMemGetAccess cuMemUnmap cuGetProcAddress cuTensorMapEncodeTiled "
     "cuTensorMapReplaceAddress"},
});

using DriverWord = Declared<kDriverCalls>;

}  // namespace gridlock::sim::cuda
