#include "sim/os/libraries.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "gridlock/vocabulary.hpp"
#include "sim/base/files.hpp"
#include "sim/base/unsupported.hpp"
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
std::vector<LoadedLibrary> libraries_loaded_by(const fs::path& executable) {
  constexpr std::string_view kArrow = " => ";
  const ProcessResult listed = run_process({.command = {dynamic_loader(), fs::absolute(executable)},
                                            .environment = {runtime_environment_entry(), "LD_TRACE_LOADED_OBJECTS=1"},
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

/// NVIDIA's static runtime leaves no trace among the libraries, but it opens the driver by this name.
bool names_the_driver(std::string_view contents) {
  return contents.find("libcuda.so.1") != std::string_view::npos;
}

bool opens_the_driver(const fs::path& file) {
  return names_the_driver(read_source_file(file).value_or(""));
}

/// As most programs do. To ask the loader would cost a process, which shows in a short check.
bool needs_only_our_runtime(std::string_view contents) {
  constexpr std::array<std::string_view, 5> kOfTheLanguage{"libatomic.so.1", "libc.so.6", "libm.so.6", "libstdc++.so.6",
                                                           "libgcc_s.so.1"};
  std::vector<std::string> names = needed_libraries(contents);
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(kOfTheLanguage, name) != 0; });
  return names.size() == 1 && names.front() == kRuntimeLibrary && !names_the_driver(contents);
}

}  // namespace

bool is_cuda_runtime(std::string_view name) {
  return name == "cudart" || name == "cudart_static" || name == "cudadevrt";
}

bool has_stand_in(std::string_view name) {
  return is_cuda_runtime(name) || name == "cuda" || name.starts_with("cublas");
}

bool is_system_file(const fs::path& file) {
  constexpr std::array<std::string_view, 4> kPrefixes{"/usr/include/", "/usr/lib", "/lib/", "/lib64/"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return file.native().starts_with(prefix); });
}

std::vector<fs::path> require_linked_for_simulator(const fs::path& executable) {
  const auto refusal = [&](std::string_view reason) {
    return InputError(fmt::format(
        "{} was not run, because {}. Make it with `gridlock build`, or as docs/guides/check-a-program.md shows",
        executable.string(), reason));
  };
  if (needs_only_our_runtime(read_source_file(executable).value_or(""))) return {};
  const std::vector<LoadedLibrary> libraries = libraries_loaded_by(executable);
  if (std::ranges::find(libraries, kRuntimeLibrary, &LoadedLibrary::name) == libraries.end()) {
    throw refusal(fmt::format("it is not linked against {} and so might use a real GPU", kRuntimeLibrary));
  }
  std::vector<fs::path> own;
  for (const auto& [name, file] : libraries) {
    const std::string stem = name.substr(0, name.find('.')).erase(0, std::string_view("lib").size());
    if (has_stand_in(stem)) throw refusal(fmt::format("it also loads {}, and so might use a real GPU", name));
    if (file.empty()) throw InputError(fmt::format("{} needs {}, which was not found", executable.string(), name));
    if (name != kRuntimeLibrary && !is_system_file(file)) own.push_back(file);
  }
  if (opens_the_driver(executable) || std::ranges::any_of(own, opens_the_driver)) {
    throw refusal("it also has NVIDIA's own runtime built in, and so might use a real GPU");
  }
  return own;
}

std::string runtime_environment_entry() {
  return with_item_first("LD_LIBRARY_PATH", find_runtime_folder());
}

}  // namespace gridlock::sim
