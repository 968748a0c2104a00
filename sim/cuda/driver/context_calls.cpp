// Making, ending and choosing contexts, and their settings.
#include <bit>
#include <utility>

#include "sim/cuda/driver/contexts.hpp"
#include "sim/cuda/driver/on_device.hpp"
#include "sim/cuda/process.hpp"

using namespace gridlock::sim::cuda;

namespace {

unsigned checked_context_flags(unsigned flags) {
  constexpr unsigned kSynchronousMemoryOperations = 0x80;
  require(flags <= 0xff && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
  if ((flags & kSynchronousMemoryOperations) != 0) device().refuse("CU_CTX_SYNC_MEMOPS");
  return flags;
}

/// `choose` returns the context to end, or null.
template <class Choose>
cudaError_t end_chosen_context(const Choose& choose) {
  Remains remains = Remains::nothing;
  int ordinal = 0;
  const cudaError_t error = prepare([&] {
    Context* const context = choose();
    if (context == nullptr) return;
    ordinal = static_cast<int>(context->device);
    remains = end_context(*context);
  });
  if (error != cudaSuccess || remains == Remains::nothing) return error;
  return on_device(ordinal, remains == Remains::reset_device ? cudaDeviceReset : cudaDeviceSynchronize);
}

/// Null stands for the current one. So does a value that was never a handle: Numba calls any `_v2` function that it
/// finds with the arguments of the older one, so the register holds anything.
Context& given_or_current(CUcontext handle) {
  if (find_context(handle) != nullptr) return context_at(handle);
  Context* const current = current_context();
  if (current == nullptr) fail(cudaErrorDeviceUninitialized);
  return *current;
}

template <class Call>
cudaError_t with_peer(CUcontext peer, const Call& call) {
  int ordinal = 0;
  if (const cudaError_t error = prepare([&] { ordinal = static_cast<int>(context_at(peer).device); })) return error;
  return call(ordinal);
}

}  // namespace

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice ordinal) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    Context& primary = primary_context(ordinal);
    at(handle) = handle_of(primary);
    primary.is_active = true;
    ++primary.retains;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) {
  return forward(__func__, Needs::initialisation, [&] {
    return end_chosen_context([&] {
      Context& primary = primary_context(ordinal);
      if (primary.retains == 0) {
        require(std::exchange(primary.is_held_by_runtime, false), cudaErrorDeviceUninitialized);
      } else {
        --primary.retains;
      }
      return primary.retains == 0 && !primary.is_held_by_runtime ? &primary : nullptr;
    });
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice ordinal) {
  return forward(__func__, Needs::initialisation,
                 [&] { return end_chosen_context([&] { return &primary_context(ordinal); }); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice ordinal, unsigned flags) {
  return serve_driver(__func__, Needs::initialisation,
                      [&] { primary_context(ordinal).flags = checked_context_flags(flags); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* is_active) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    current_context();
    const Context& primary = primary_context(ordinal);
    at(flags) = primary.flags;
    at(is_active) = primary.is_active ? 1 : 0;
  });
}

CUresult cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice ordinal) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    require(handle != nullptr);
    Context& context = create_context(ordinal, checked_context_flags(flags));
    push_context(context);
    *handle = handle_of(context);
  });
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags, CUdevice ordinal) {
  if (parameters == nullptr || (parameters->numExecAffinityParams == 0 && parameters->cigParams == nullptr)) {
    return cuCtxCreate_v2(handle, flags, ordinal);
  }
  return serve_driver(__func__, Needs::initialisation, [] { device().refuse("a context on a part of a device"); });
}
#endif

CUresult cuCtxDestroy(CUcontext handle) {
  return forward(__func__, Needs::initialisation, [&] {
    return end_chosen_context([&] {
      require(handle != nullptr);
      Context& context = context_at(handle);
      require(!context.is_primary, cudaErrorDeviceUninitialized);
      if (current_context() == &context) pop_context();
      return &context;
    });
  });
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    require(handle != nullptr);
    push_context(context_at(handle));
  });
}

CUresult cuCtxPopCurrent(CUcontext* handle) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    Context& popped = pop_context();
    if (handle != nullptr) *handle = handle_of(popped);
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    Context* const next = handle != nullptr ? &context_at(handle) : nullptr;
    if (current_context() != nullptr) pop_context();
    if (next != nullptr) push_context(*next);
  });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    Context* const current = current_context();
    at(handle) = current != nullptr ? handle_of(*current) : nullptr;
  });
}

CUresult cuCtxGetDevice_v2(CUdevice* ordinal, CUcontext handle) {
  return serve_driver(__func__, Needs::initialisation,
                      [&] { at(ordinal) = static_cast<CUdevice>(given_or_current(handle).device); });
}

CUresult cuCtxGetDevice(CUdevice* ordinal) {
  return cuCtxGetDevice_v2(ordinal, nullptr);
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return serve_driver(__func__, Needs::initialisation, [&] { at(id) = given_or_current(handle).id; });
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    constexpr unsigned kLastChange = 3020;
    given_or_current(handle);
    at(version) = kLastChange;
  });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return serve_driver(__func__, Needs::context, [&] { at(flags) = given_or_current(nullptr).flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return serve_driver(__func__, Needs::context,
                      [&] { given_or_current(nullptr).flags = checked_context_flags(flags); });
}

CUresult cuCtxSynchronize() {
  return forward(__func__, Needs::context, [&] { return cudaDeviceSynchronize(); });
}

CUresult cuCtxSynchronize_v2(CUcontext handle) {
  const CUresult pushed =
      serve_driver(__func__, Needs::initialisation, [&] { push_context(given_or_current(handle)); });
  if (pushed != CUDA_SUCCESS) return pushed;
  const CUresult result = cuCtxSynchronize();
  cuCtxPopCurrent(nullptr);
  return result;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return forward(__func__, Needs::context, [&] { return cudaDeviceSetLimit(counterpart<cudaLimit>(limit), value); });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return forward(__func__, Needs::context, [&] { return cudaDeviceGetLimit(value, counterpart<cudaLimit>(limit)); });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache cache) {
  return forward(__func__, Needs::context, [&] { return cudaDeviceSetCacheConfig(counterpart<cudaFuncCache>(cache)); });
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* cache) {
  return forward(__func__, Needs::context,
                 [&] { return cudaDeviceGetCacheConfig(counterpart_at<cudaFuncCache>(cache)); });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return forward(__func__, Needs::context, [&] { return cudaDeviceGetStreamPriorityRange(least, greatest); });
}

CUresult cuCtxResetPersistingL2Cache() {
  return forward(__func__, Needs::context, [&] { return cudaCtxResetPersistingL2Cache(); });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return forward(__func__, Needs::context, [&] {
    return with_peer(peer, [&](int ordinal) { return cudaDeviceEnablePeerAccess(ordinal, flags); });
  });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return forward(__func__, Needs::context, [&] { return with_peer(peer, cudaDeviceDisablePeerAccess); });
}

}  // extern "C"
