// Three of NVRTC's functions, in front of the real ones. A program that asks for a cubin gets the PTX of the same
// compilation, which the driver's loading functions take just as well.
#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "sim/cuda/generated.hpp"

namespace {

// nvrtc.h is not in every toolkit.
using NvrtcResult = int;
using NvrtcProgram = struct NvrtcProgramState*;

template <class... Arguments>
NvrtcResult call_nvrtc(const char* name, Arguments... arguments) {
  void* function = dlsym(RTLD_NEXT, name);
  // A library that was opened by hand, and what it needs, are not among those that come next.
  for (const char* const file : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
    void* const library = function == nullptr ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (library != nullptr) function = dlsym(library, name);
  }
  if (function == nullptr) gridlock::sim::cuda::refuse_function(name);
  return reinterpret_cast<NvrtcResult (*)(Arguments...)>(function)(arguments...);
}

bool gives_lines(const char* given) {
  const std::string_view option = given != nullptr ? given : "";
  return option == "-G" || option == "--device-debug" || option == "-lineinfo" || option == "--generate-line-info";
}

}  // namespace

extern "C" {

// Reports need the lines of the source.
NvrtcResult nvrtcCompileProgram(NvrtcProgram program, int count, const char* const* given) {
  if (count < 0 || (count > 0 && given == nullptr)) return call_nvrtc(__func__, program, count, given);
  std::vector<const char*> options(given, given + count);
  if (std::ranges::none_of(options, gives_lines)) options.push_back("-lineinfo");
  return call_nvrtc(__func__, program, static_cast<int>(options.size()), options.data());
}

NvrtcResult nvrtcGetCUBINSize(NvrtcProgram program, std::size_t* bytes) {
  const NvrtcResult result = call_nvrtc(__func__, program, bytes);
  // There is no cubin for a virtual architecture.
  return result != 0 || *bytes == 0 ? result : call_nvrtc("nvrtcGetPTXSize", program, bytes);
}

NvrtcResult nvrtcGetCUBIN(NvrtcProgram program, char* image) {
  std::size_t bytes = 0;
  const NvrtcResult result = nvrtcGetCUBINSize(program, &bytes);
  return result != 0 || bytes == 0 ? result : call_nvrtc("nvrtcGetPTX", program, image);
}

}  // extern "C"
