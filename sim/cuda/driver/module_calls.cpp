// Loading modules and libraries, and finding what is in them.
#include <filesystem>

#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/driver/modules.hpp"
#include "sim/cuda/process.hpp"

using namespace gridlock::sim::cuda;

namespace {

template <class Handle>
void load_into(Handle* result, DeviceCode code, const JitOptions& options, const Context* context) {
  require(result != nullptr);
  *result = reinterpret_cast<Handle>(&load_driver_module(std::move(code), options, context));
}

DeviceCode code_in_file(const char* path) {
  const std::string image = read_image_file(path);
  DeviceCode code = require_ptx(code_in_bytes(image, device().limits().compute_capability));
  if (code.ptx == image) code.file = std::filesystem::absolute(path).lexically_normal();
  return code;
}

template <class Handle>
void find_function(Handle* result, const void* module, const char* name) {
  require(result != nullptr);
  *result = reinterpret_cast<Handle>(&function_named(driver_module_at(module), name));
}

template <class Handle>
void list_functions(Handle* results, unsigned most, const void* module) {
  require(results != nullptr);
  for (auto& [name, function] : driver_module_at(module).functions) {
    if (most-- == 0) return;
    *results++ = reinterpret_cast<Handle>(&function);
  }
}

template <class Handle>
Handle owner_of(const void* function) {
  DriverModule* const module = module_of_function(function);
  if (module == nullptr && kernel_error(function) == cudaSuccess)
    device().refuse("asking for the module of a runtime's kernel");
  return reinterpret_cast<Handle>(&driver_module_at(module));
}

void find_global(CUdeviceptr* address, size_t* bytes, const void* module, const char* name, bool must_be_managed) {
  require(name != nullptr && (address != nullptr || bytes != nullptr));
  const auto base = device().find_variable(load_module(*driver_module_at(module).source), name);
  if (!base) fail(cudaErrorSymbolNotFound);
  const gridlock::sim::Allocation& variable = *device().allocation_at(*base);
  require(!must_be_managed || variable.kind == gridlock::sim::MemoryKind::managed, cudaErrorSymbolNotFound);
  if (address != nullptr) *address = *base;
  if (bytes != nullptr) *bytes = variable.bytes;
}

}  // namespace

extern "C" {

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return serve_driver(__func__, Needs::context, [&] { load_into(module, code_in_file(path), {}, current_context()); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return serve_driver(__func__, Needs::context, [&] { load_into(module, code_at(image), {}, current_context()); });
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return serve_driver(__func__, Needs::context, [&] { load_into(module, code_at(image), {}, current_context()); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  return serve_driver(__func__, Needs::context,
                      [&] { load_into(module, code_at(image), {count, options, values}, current_context()); });
}

CUresult cuModuleUnload(CUmodule module) {
  return serve_driver(__func__, Needs::initialisation, [&] { unload_driver_module(driver_module_at(module)); });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return serve_driver(__func__, Needs::initialisation, [&] { at(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve_driver(__func__, Needs::initialisation, [&] { find_function(function, module, name); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return serve_driver(__func__, Needs::initialisation,
                      [&] { at(count) = static_cast<unsigned>(driver_module_at(module).functions.size()); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned most, CUmodule module) {
  return serve_driver(__func__, Needs::initialisation, [&] { list_functions(functions, most, module); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return serve_driver(__func__, Needs::context,
                      [&] { find_global(address, bytes, module, name, /*must_be_managed=*/false); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return serve_driver(__func__, Needs::initialisation, [&] { at(module) = owner_of<CUmodule>(function); });
}

// A library's own options only let the driver save memory.

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* options, void** values, unsigned count,
                           CUlibraryOption* /*own_options*/, void** /*own_values*/, unsigned /*own_count*/) {
  return serve_driver(__func__, Needs::initialisation,
                      [&] { load_into(library, code_at(image), {count, options, values}, nullptr); });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* options, void** values,
                               unsigned count, CUlibraryOption* /*own_options*/, void** /*own_values*/,
                               unsigned /*own_count*/) {
  return serve_driver(__func__, Needs::initialisation,
                      [&] { load_into(library, code_in_file(path), {count, options, values}, nullptr); });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return serve_driver(__func__, Needs::initialisation, [&] { unload_driver_module(driver_module_at(library)); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return serve_driver(__func__, Needs::initialisation, [&] { find_function(kernel, library, name); });
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return serve_driver(__func__, Needs::initialisation,
                      [&] { at(count) = static_cast<unsigned>(driver_module_at(library).functions.size()); });
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned most, CUlibrary library) {
  return serve_driver(__func__, Needs::initialisation, [&] { list_functions(kernels, most, library); });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return serve_driver(__func__, Needs::context,
                      [&] { at(module) = reinterpret_cast<CUmodule>(&driver_module_at(library)); });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return serve_driver(__func__, Needs::context,
                      [&] { find_global(address, bytes, library, name, /*must_be_managed=*/false); });
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return serve_driver(__func__, Needs::initialisation,
                      [&] { find_global(address, bytes, library, name, /*must_be_managed=*/true); });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return serve_driver(__func__, Needs::initialisation, [&] { at(library) = owner_of<CUlibrary>(kernel); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return serve_driver(__func__, Needs::context, [&] {
    kernel_at(kernel);
    at(function) = reinterpret_cast<CUfunction>(kernel);
  });
}

// The runtime's forms of these.
#if CUDART_VERSION >= 12080

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption* options, void** values,
                                unsigned count, cudaLibraryOption* /*own_options*/, void** /*own_values*/,
                                unsigned /*own_count*/) {
  return remember(serve_call(DriverWord(__func__), [&] {
    load_into(library, code_at(image), {count, counterpart_at<CUjit_option>(options), values}, nullptr);
  }));
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* options, void** values,
                                    unsigned count, cudaLibraryOption* /*own_options*/, void** /*own_values*/,
                                    unsigned /*own_count*/) {
  return remember(serve_call(DriverWord(__func__), [&] {
    load_into(library, code_in_file(path), {count, counterpart_at<CUjit_option>(options), values}, nullptr);
  }));
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return remember(serve_call(DriverWord(__func__), [&] { unload_driver_module(driver_module_at(library)); }));
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return remember(serve_call(DriverWord(__func__), [&] { find_function(kernel, library, name); }));
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library, const char* name) {
  return remember(serve_call(DriverWord(__func__), [&] {
    find_global(counterpart_at<CUdeviceptr>(address), bytes, library, name, /*must_be_managed=*/false);
  }));
}

#endif

}  // extern "C"
