#include "sim/os/libraries.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "gridlock/vocabulary.hpp"
#include "sim/base/files.hpp"
#include "sim/loader/variables.hpp"
#include "sim/os/environment.hpp"
#include "sim/os/needed_libraries.hpp"
#include "sim/os/process.hpp"
#include "sim/os/toolkit.hpp"

namespace gridlock::sim {
namespace {

namespace fs = std::filesystem;

struct LoadedLibrary {
  std::string name;  ///< As the executable asks for it.
  fs::path file;     ///< Empty if it was not found.
};

/// `ldd` runs it too, but starts a dozen other processes first.
std::string dynamic_loader() {
  Dl_info loader{};
  dladdr(reinterpret_cast<const void*>(getauxval(AT_BASE)), &loader);  // NOLINT(performance-no-int-to-ptr)
  return loader.dli_fname;
}

/// From the loader's lines, such as "\tlibm.so.6 => /lib/libm.so.6 (0x00007f00)". It does not run the executable.
std::vector<LoadedLibrary> libraries_loaded_by(const fs::path& executable, const fs::path& stand_ins) {
  constexpr std::string_view kArrow = " => ";
  const ProcessResult listed =
      run_process({.command = {dynamic_loader(), fs::absolute(executable)},
                   .environment = {with_item_first("LD_LIBRARY_PATH", stand_ins), "LD_TRACE_LOADED_OBJECTS=1"},
                   .time_limit = std::chrono::minutes(1)});
  std::vector<LoadedLibrary> libraries;
  std::istringstream lines(listed.output.text);
  for (std::string line; std::getline(lines >> std::ws, line);) {
    const std::size_t arrow = line.find(kArrow);
    if (arrow == std::string::npos) continue;
    const std::string place = line.substr(arrow + kArrow.size());
    const std::size_t address = place.rfind(" (0x");
    libraries.push_back({line.substr(0, arrow), address == std::string::npos ? "" : place.substr(0, address)});
  }
  return libraries;
}

bool holds_text(std::string_view contents, std::string_view text) {
  return contents.find(text) != std::string_view::npos;
}

bool opens_the_driver(std::string_view contents) {
  return holds_text(contents, "libcuda.so");
}

/// NVIDIA's static runtime leaves no trace among the libraries, but it has these names in it.
bool has_static_runtime(std::string_view contents) {
  return opens_the_driver(contents) && holds_text(contents, "cuGetExportTable") &&
         holds_text(contents, "cudaErrorCudartUnloading");
}

/// As most programs do. To ask the loader would cost a process, which shows in a short check.
bool needs_only_our_runtime(std::string_view contents) {
  constexpr std::array<std::string_view, 5> kOfTheLanguage{"libatomic.so.1", "libc.so.6", "libm.so.6", "libstdc++.so.6",
                                                           "libgcc_s.so.1"};
  std::vector<std::string> names = needed_libraries(contents);
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(kOfTheLanguage, name) != 0; });
  return names.size() == 1 && names.front() == kRuntimeLibrary;
}

/// By the name of NVIDIA's runtime, or by the folder of ours that it was linked in.
std::optional<unsigned> release_named_in(std::string_view contents) {
  const std::vector<std::string> needed = needed_libraries(contents);
  for (const unsigned release : {13, 12}) {
    if (std::ranges::count(needed, fmt::format("libcudart.so.{}", release)) != 0 ||
        holds_text(contents, fmt::format("/lib/gridlock/cuda{}", release)))
      return release;
  }
  return std::nullopt;
}

}  // namespace

bool is_cuda_runtime(std::string_view name) {
  return name == "cudart" || name == "cudart_static" || name == "cudadevrt";
}

bool has_stand_in(const fs::path& stand_ins, std::string_view name) {
  std::error_code error;
  return fs::exists(stand_ins / fmt::format("lib{}.so", name.substr(0, name.find("_static"))), error);
}

bool is_system_file(const fs::path& file) {
  constexpr std::array<std::string_view, 4> kPrefixes{"/usr/include/", "/usr/lib", "/lib/", "/lib64/"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return file.native().starts_with(prefix); });
}

Linkage require_checkable(const fs::path& executable) {
  const std::string contents = read_source_file(executable).value_or("");
  if (has_static_runtime(contents)) {
    throw InputError(
        fmt::format("{} was not run, because it has NVIDIA's static runtime built in, which needs a real GPU; {}",
                    executable.string(), kHowToRelink));
  }
  std::optional<unsigned> release = release_named_in(contents);
  Linkage linkage{.stand_ins = find_stand_ins(release)};
  if (needs_only_our_runtime(contents)) return linkage;
  bool uses_cuda = opens_the_driver(contents);
  for (const auto& [name, file] : libraries_loaded_by(executable, linkage.stand_ins)) {
    const std::string stem = name.substr(0, name.find('.')).erase(0, std::string_view("lib").size());
    const bool is_ours = has_stand_in(linkage.stand_ins, stem);
    uses_cuda |= is_ours;
    if (is_ours || is_system_file(file) || stem.starts_with("nvrtc")) continue;
    if (file.empty()) throw InputError(fmt::format("{} needs {}, which was not found", executable.string(), name));
    linkage.own.push_back(file);
    const std::string library = read_source_file(file).value_or("");
    uses_cuda |= opens_the_driver(library);
    if (!release) release = release_named_in(library);
  }
  if (!uses_cuda) {
    throw InputError(
        fmt::format("{} was not run, because it is not linked against {}, CUDA's shared runtime or its driver. To "
                    "check the programs "
                    "that it starts, use `gridlock exec -- COMMAND`",
                    executable.string(), kRuntimeLibrary));
  }
  linkage.stand_ins = find_stand_ins(release);
  return linkage;
}

std::vector<std::string> environment_for(const fs::path& stand_ins) {
  // With a hook, the loader sets aside the static thread-local storage before it knows how much the libraries need.
  constexpr const char* kRoomForThreadLocals = "glibc.rtld.optional_static_tls=16384";
  const std::string hook = stand_ins.parent_path() / kHookLibrary;
  const bool has_hook = holds_text(environment_value("LD_AUDIT").value_or(""), hook);
  std::vector<std::string> entries{with_item_first("LD_LIBRARY_PATH", stand_ins),
                                   with_item_first("GLIBC_TUNABLES", kRoomForThreadLocals),
                                   fmt::format("{}={}", kStandInsVariable, stand_ins.string()),
                                   fmt::format("NUMBA_CUDA_DRIVER={}", (stand_ins / "libcuda.so.1").string())};
  if (!has_hook) entries.push_back(with_item_first("LD_AUDIT", hook));
  return entries;
}

}  // namespace gridlock::sim
