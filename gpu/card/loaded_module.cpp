#include "gpu/card/loaded_module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "gridlock/options.hpp"

namespace gridlock::gpu {

int first_device() {
  constexpr int kFirstCard = 0;
  const cu::Result started = try_driver("cuInit", 0U);
  if (started == cu::kNotInitialized)
    throw CardError("this process has used CUDA itself; call `diff` before it does, or from another");
  require_success(started, "cuInit");
  int device = 0;
  call_driver("cuDeviceGet", &device, kFirstCard);
  return device;
}

LoadedModule::LoadedModule(std::string_view image) {
  cu::Handle context = nullptr;
  call_driver("cuDevicePrimaryCtxRetain", &context, first_device());
  call_driver("cuCtxSetCurrent", context);
  const std::string code(image);  // The copy is aligned and terminated, as the driver needs.
  call_driver("cuModuleLoadData", &module_, static_cast<const void*>(code.data()));
}

cu::Handle LoadedModule::kernel(const std::string& name) const {
  cu::Handle function = nullptr;
  const cu::Result found = try_driver("cuModuleGetFunction", &function, module_, name.c_str());
  if (found == cu::kNotFound)
    throw InputError(fmt::format("the card image has no `extern \"C\"` kernel named `{}`", name));
  require_success(found, "cuModuleGetFunction");
  return function;
}

cu::DevicePointer LoadedModule::variable(const char* name) const {
  cu::DevicePointer address = 0;
  call_driver("cuModuleGetGlobal_v2", &address, static_cast<std::size_t*>(nullptr), module_, name);
  return address;
}

cu::DevicePointer allocate_on_card(std::size_t bytes) {
  cu::DevicePointer address = 0;
  call_driver("cuMemAlloc_v2", &address, std::max<std::size_t>(bytes, 1));
  return address;
}

cu::Result wait_for_card(std::chrono::steady_clock::time_point deadline) {
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(20))) {
    const cu::Result result = try_driver("cuStreamQuery", cu::kDefaultStream);
    if (result != cu::kNotReady || std::chrono::steady_clock::now() > deadline) return result;
  }
}

}  // namespace gridlock::gpu
