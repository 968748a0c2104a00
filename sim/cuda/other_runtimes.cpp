#include "sim/cuda/other_runtimes.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <span>

#include "sim/cuda/process.hpp"
#include "sim/os/libraries.hpp"
#include "sim/os/toolkit.hpp"

namespace gridlock::sim::cuda {
namespace {

constexpr unsigned kOwnRelease = CUDART_VERSION / 1000;

[[noreturn]] void refuse_release(unsigned release) {
  throw InputError(fmt::format(
      "the program was built with CUDA {0}, but runs on gridlock's runtime for CUDA {1}; build it and check "
      "it with the same nvcc, named by GRIDLOCK_NVCC. {2}",
      release, kOwnRelease, how_to_add_release(release)));
}

/// The outermost function on this thread's stack that `library` exports.
const char* function_called_in(const Dl_info& library) {
  std::array<void*, 128> frames{};
  const char* name = nullptr;
  for (const void* frame : std::span(frames).first(backtrace(frames.data(), frames.size()))) {
    Dl_info place{};
    if (dladdr(frame, &place) != 0 && place.dli_fbase == library.dli_fbase) name = place.dli_sname;
  }
  return name;
}

/// NVIDIA's compilers ask too, and work without an answer.
bool is_a_compiler(std::string_view file) {
  return file.starts_with("libnvrtc") || file.starts_with("libnvJitLink") || file.starts_with("libnvvm");
}

}  // namespace

// CUDA 12 writes PTX 8, and CUDA 13 writes PTX 9.
void require_same_toolkit(unsigned ptx_major) {
  constexpr unsigned kReleaseAboveItsPtx = 4;
  if (ptx_major + kReleaseAboveItsPtx != kOwnRelease) refuse_release(ptx_major + kReleaseAboveItsPtx);
}

}  // namespace gridlock::sim::cuda

using namespace gridlock::sim::cuda;

/// The stand-in for another release's libcudart.so calls this when it is loaded.
extern "C" void __cudaRefuseRelease(unsigned release) {
  const std::scoped_lock lock(runtime_lock());
  try {
    refuse_release(release);
  } catch (...) {
    stop_run_by_exception();
  }
}

// These tables are private to NVIDIA, and its own runtime cannot start without them.
extern "C" CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  Dl_info caller{};
  const bool is_known = dladdr(__builtin_return_address(0), &caller) != 0;
  const std::string file = std::filesystem::path(is_known ? caller.dli_fname : "").filename();
  if (is_a_compiler(file)) return CUDA_ERROR_NOT_SUPPORTED;
  const std::scoped_lock lock(runtime_lock());
  const char* const function = file.starts_with("lib") ? function_called_in(caller) : nullptr;
  stop_run(fmt::format("{}{} has NVIDIA's own runtime built in, which needs a real GPU. If it is yours, {}",
                       function != nullptr ? fmt::format("{} is not supported: ", function) : "", file,
                       gridlock::sim::kHowToRelink));
  return CUDA_ERROR_NOT_SUPPORTED;
}
