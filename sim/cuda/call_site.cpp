#include "sim/cuda/call_site.hpp"

#include <dlfcn.h>
#include <unwind.h>
#include GRIDLOCK_BACKTRACE_HEADER

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/call_stack.hpp"
#include "sim/cuda/in_process/body.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/os/libraries.hpp"

namespace gridlock::sim::cuda {
namespace {

// Thrust puts about 30 frames between the program's line and the runtime, when it is not optimised.
constexpr std::size_t kMostFrames = 64;
constexpr std::size_t kMostLines = 4;

thread_local std::optional<CallStack> given_lines;

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  Frames& frames = *static_cast<Frames*>(data);
  int is_interrupted = 0;
  if (is_beyond_body(_Unwind_GetCFA(context))) return _URC_END_OF_STACK;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
  // A return address may belong to the line after the call.
  frames.push_back(is_interrupted != 0 ? address : address - 1);
  return frames.size() < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

bool is_in_programs_binary(std::uintptr_t address) {
  Dl_info ours{};
  Dl_info theirs{};
  dladdr(&kMostFrames, &ours);
  if (dladdr(reinterpret_cast<void*>(address), &theirs) == 0) return false;  // NOLINT(performance-no-int-to-ptr)
  return theirs.dli_fbase != ours.dli_fbase && !is_system_file(theirs.dli_fname);
}

bool is_programs_source(std::string_view file) {
  const auto holds = [&](std::string_view mark) { return file.find(mark) != std::string_view::npos; };
  return !is_in_system_header({.file = std::string(file)}) && !holds(GRIDLOCK_CUDA_HEADERS) && !holds("tmpxft_") &&
         !holds(".stub.c");
}

int add_line(void* data, std::uintptr_t /*address*/, const char* file, int line, const char* /*function*/) {
  auto& lines = *static_cast<std::vector<Location>*>(data);
  if (file == nullptr || line <= 0 || !is_programs_source(file)) return 0;
  const Location location{.file = file, .line = static_cast<unsigned>(line)};
  if (lines.size() < kMostLines && std::ranges::find(lines, location) == lines.end()) lines.push_back(location);
  return 0;
}

/// A program without debug information has no lines, which is no error.
void ignore_failure(void* /*data*/, const char* /*message*/, int /*number*/) {}

std::vector<Location> lines_of(const Frames& frames) {
  static backtrace_state* const debug_information = backtrace_create_state(nullptr, 0, ignore_failure, nullptr);
  std::vector<Location> lines;
  for (const std::uintptr_t address : frames) {
    if (is_in_programs_binary(address)) backtrace_pcinfo(debug_information, address, add_line, ignore_failure, &lines);
  }
  return lines;
}

}  // namespace

Frames frames_from_here() {
  Frames frames;
  _Unwind_Backtrace(add_frame, &frames);
  return frames;
}

HostCall call_at(Frames frames, std::string function) {
  if (given_lines) return {.function = std::move(function), .locate = [lines = *given_lines] { return lines; }};
  return {.function = std::move(function), .locate = [frames = std::move(frames)] { return lines_of(frames); }};
}

HostCall call_from_here(std::string function) {
  return call_at(frames_from_here(), std::move(function));
}

void set_lines_of_calls(CallStack lines) {
  given_lines = std::move(lines);
}

HostCall this_call() {
  return call_from_here(std::string(current_function()));
}

// The linker sends libbacktrace's opening of files here. Where the system's libraries have their debug information
// installed, reading it takes longer than most schedules do, and no line of theirs is ever shown.
extern "C" int __real_backtrace_open(const char* file, backtrace_error_callback on_error, void* data, int* is_missing);

extern "C" int __wrap_backtrace_open(const char* file, backtrace_error_callback on_error, void* data, int* is_missing) {
  if (is_missing == nullptr || !is_system_file(file)) return __real_backtrace_open(file, on_error, data, is_missing);
  *is_missing = 1;
  return -1;
}

}  // namespace gridlock::sim::cuda
