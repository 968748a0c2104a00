// Finding the driver's functions by name. One that gridlock lacks is found too, and ends the run if it is called.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/driver/tables.hpp"

using namespace gridlock::sim::cuda;

namespace {

void* own_function(const std::string& symbol) {
  static void* const library = [] {
    Dl_info own{};
    dladdr(reinterpret_cast<const void*>(&driver_revisions), &own);
    return dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  return dlsym(library, symbol.c_str());
}

struct EntryPoint {
  void* address = nullptr;
  CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
};

/// A function's second revision is exported with _v2 after its name, and so on.
EntryPoint find_entry_point(const char* name, int version, unsigned long long flags, bool is_per_thread_by_default) {
  require(name != nullptr && version <= CUDA_VERSION + 999 && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  const auto is_named = [&](const Revision& each) { return std::string_view(each.function) == name; };
  if (std::ranges::none_of(driver_revisions(), is_named)) return {};
  const auto revision = std::ranges::count_if(
      driver_revisions(), [&](const Revision& each) { return is_named(each) && each.version <= version; });
  if (revision == 0) return {.status = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT};
  const std::string symbol = revision == 1 ? name : fmt::format("{}_v{}", name, revision);
  const bool is_per_thread =
      flags == 0 ? is_per_thread_by_default : flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  for (const char* const suffix : {"_ptsz", "_ptds", ""}) {
    void* const address = is_per_thread || *suffix == '\0' ? own_function(symbol + suffix) : nullptr;
    if (address != nullptr) return {.address = address, .status = CU_GET_PROC_ADDRESS_SUCCESS};
  }
  return {};
}

cudaError_t give_entry_point(HostWord function, const char* name, void** address, int version, unsigned long long flags,
                             cudaDriverEntryPointQueryResult* status, bool is_per_thread_by_default) {
  return serve(function, [&] {
    const EntryPoint found = find_entry_point(name, version, flags, is_per_thread_by_default);
    at(address) = found.address;
    if (status != nullptr) *status = counterpart<cudaDriverEntryPointQueryResult>(found.status);
  });
}

}  // namespace

#undef cuGetProcAddress

extern "C" {

CUresult cuGetProcAddress_v2(const char* name, void** address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  return serve_driver(__func__, Needs::nothing, [&] {
    const EntryPoint found = find_entry_point(name, version, flags, /*is_per_thread_by_default=*/false);
    at(address) = found.address;
    if (status != nullptr) *status = found.status;
  });
}

CUresult cuGetProcAddress(const char* name, void** address, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress_v2(name, address, version, flags, nullptr);
  return result == CUDA_SUCCESS && *address == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** address, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return give_entry_point(__func__, name, address, CUDART_VERSION, flags, status, /*is_per_thread_by_default=*/false);
}

cudaError_t cudaGetDriverEntryPoint_ptsz(const char* name, void** address, unsigned long long flags,
                                         cudaDriverEntryPointQueryResult* status) {
  return give_entry_point(__func__, name, address, CUDART_VERSION, flags, status, /*is_per_thread_by_default=*/true);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return give_entry_point(__func__, name, address, static_cast<int>(version), flags, status,
                          /*is_per_thread_by_default=*/false);
}

cudaError_t cudaGetDriverEntryPointByVersion_ptsz(const char* name, void** address, unsigned version,
                                                  unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return give_entry_point(__func__, name, address, static_cast<int>(version), flags, status,
                          /*is_per_thread_by_default=*/true);
}

}  // extern "C"
