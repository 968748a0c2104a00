#include "sim/os/toolkit.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <sstream>
#include <vector>

#include "gridlock/vocabulary.hpp"
#include "sim/os/environment.hpp"
#include "sim/os/process.hpp"

namespace gridlock::sim {
namespace {

namespace fs = std::filesystem;

bool is_program(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
}

const char* nvcc_variable() {
  return environment_value("GRIDLOCK_NVCC") ? "GRIDLOCK_NVCC" : "CUDACXX";
}

}  // namespace

std::optional<fs::path> find_tool(const fs::path& name) {
  if (name.has_parent_path()) return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  std::vector<fs::path> folders;
  std::istringstream path(std::string(environment_value("PATH").value_or("")));
  for (std::string folder; std::getline(path, folder, ':');) {
    folders.emplace_back(folder);
  }
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto toolkit = environment_value(variable)) folders.push_back(fs::path(*toolkit) / "bin");
  }
  folders.emplace_back("/usr/local/cuda/bin");
  if (const auto home = environment_value("HOME")) {
    for (const char* toolkit : {"cuda13", "cuda12"}) {
      folders.push_back(fs::path(*home) / ".local/share/gridlock" / toolkit / "bin");
    }
  }
  for (const fs::path& folder : folders) {
    if (is_program(folder / name)) return fs::absolute(folder / name);
  }
  return std::nullopt;
}

std::optional<fs::path> nvcc_if_any() {
  return find_tool(environment_value(nvcc_variable()).value_or("nvcc"));
}

fs::path find_nvcc() {
  if (const std::optional<fs::path> nvcc = nvcc_if_any()) return *nvcc;
  if (const auto named = environment_value(nvcc_variable())) {
    throw InputError(fmt::format("nvcc was not found: {} names {}, which is not a program", nvcc_variable(), *named));
  }
  throw InputError(
      "nvcc was not found in PATH, CUDA_HOME, CUDA_PATH or /usr/local/cuda. Install the CUDA Toolkit, which needs no "
      "GPU, or set GRIDLOCK_NVCC to its nvcc. In gridlock's sources, `./dev nvcc` installs one");
}

std::optional<fs::path> find_ptxas() {
  const std::optional<fs::path> nvcc = nvcc_if_any();
  if (nvcc && is_program(nvcc->parent_path() / "ptxas")) return nvcc->parent_path() / "ptxas";
  return find_tool("ptxas");
}

std::string architecture_of(unsigned compute_capability) {
  return fmt::format("{}{}", compute_capability, compute_capability >= 90 ? "a" : "");
}

std::string how_to_add_release(unsigned release) {
  if (release != 12 && release != 13) return "gridlock supports CUDA 12 and 13";
  return fmt::format(
      "gridlock has a runtime for CUDA {0} if it is built after `./dev nvcc {0}`, or with -DGRIDLOCK_OTHER_NVCC=PATH",
      release);
}

std::string version_of_nvcc(const fs::path& nvcc) {
  const ProcessResult result = run_process({.command = {nvcc, "--version"}, .time_limit = std::chrono::minutes(1)});
  const std::string& text = result.output.text;
  const std::size_t at = text.find(", V");
  if (!result.succeeded() || at == std::string::npos) {
    throw InputError(fmt::format("{} is not nvcc, or is broken: its --version names no release", nvcc.string()));
  }
  return text.substr(at + 2, text.find('\n', at) - at - 2);
}

unsigned release_in(std::string_view version) {
  unsigned release = 0;
  std::istringstream(std::string(version.substr(1))) >> release;
  return release;
}

fs::path installed_root() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
}

fs::path find_stand_ins(std::optional<unsigned> release) {
  const fs::path all = installed_root() / "lib/gridlock";
  std::error_code error;
  if (!fs::exists(all / "default" / kRuntimeLibrary, error)) {
    throw InputError(fmt::format("{} is missing; gridlock builds it only where it finds the CUDA Toolkit",
                                 (installed_root() / "lib" / kRuntimeLibrary).string()));
  }
  fs::path folder = all / (release ? fs::path(fmt::format("cuda{}", *release)) : fs::read_symlink(all / "default"));
  if (!release || fs::exists(folder / kRuntimeLibrary, error)) return folder;
  throw InputError(fmt::format("this gridlock was built without a runtime for CUDA {}, whose structs differ. {}",
                               *release, how_to_add_release(*release)));
}

fs::path runtime_folder_of(const fs::path& stand_ins) {
  return fs::canonical(stand_ins / kRuntimeLibrary).parent_path();
}

}  // namespace gridlock::sim
