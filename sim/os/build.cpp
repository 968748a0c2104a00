// The cache holds, for each recipe, the list of files that its last build read, and each program under the hash of the
// recipe and of those files' contents.
#include "sim/os/build.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "sim/base/files.hpp"
#include "sim/os/cache.hpp"
#include "sim/os/nvcc.hpp"
#include "sim/os/watched_files.hpp"

namespace gridlock::sim {
namespace {

namespace fs = std::filesystem;

/// Empty if the build cannot be cached.
std::optional<std::string> program_entry(const Nvcc& nvcc, const Files& inputs) {
  const std::optional<std::string> state = state_of_files(nvcc.flags(), inputs);
  return state ? std::optional(quick_hash(nvcc.recipe() + *state) + ".program") : std::nullopt;
}

std::optional<std::chrono::nanoseconds> time_of_change(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return std::nullopt;
  return std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
}

Files files_in_list(const std::string& list) {
  Files files;
  std::istringstream lines(list);
  for (std::string line; std::getline(lines, line);) {
    files.emplace_back(line);
  }
  return files;
}

}  // namespace

bool is_build_input(const fs::path& file) {
  constexpr std::array<std::string_view, 8> kExtensions{".cu", ".hip", ".cpp", ".cc", ".cxx", ".c", ".o", ".a"};
  return std::ranges::count(kExtensions, extension_of(file)) != 0;
}

std::vector<std::string> command_line(const Build& build, const std::vector<std::string>& arguments) {
  std::vector<std::string> words{build.executable};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

Build build_program(const BuildRequest& request) {
  const Nvcc nvcc(request);
  const Cache cache;
  const std::string list_entry = quick_hash(nvcc.recipe()) + ".inputs";
  if (const std::optional<std::string> list = cache.read(list_entry)) {
    const Files inputs = files_in_list(*list);
    const std::optional<std::string> entry = program_entry(nvcc, inputs);
    if (const std::optional<fs::path> program = entry ? cache.find(*entry) : std::nullopt) {
      return {.executable = *program,
              .architecture = nvcc.architecture(),
              .stand_ins = nvcc.stand_ins(),
              .compiler = nvcc.release(),
              .own_files = own_files_among(inputs)};
    }
  }

  auto folder = std::make_unique<TemporaryFolder>();
  const auto start = time_of_change(folder->path());
  Nvcc::Output output = nvcc.build(folder->path());
  const std::optional<std::string> entry = program_entry(nvcc, output.inputs);
  // What was saved while nvcc ran may not be what nvcc read.
  const auto is_as_it_was_read = [&](const fs::path& file) {
    const auto change = time_of_change(file);
    return change && change <= start;
  };
  if (entry && std::ranges::all_of(output.inputs, is_as_it_was_read)) {
    const std::vector<std::string> names(output.inputs.begin(), output.inputs.end());
    write_file(folder->path() / list_entry, fmt::format("{}\n", fmt::join(names, "\n")));
    cache.store(*entry, output.executable);
    cache.store(list_entry, folder->path() / list_entry);
  }
  return {.executable = output.executable,
          .architecture = nvcc.architecture(),
          .stand_ins = nvcc.stand_ins(),
          .compiler = nvcc.release(),
          .own_files = own_files_among(output.inputs),
          .warnings = std::move(output.warnings),
          .folder = std::move(folder)};
}

}  // namespace gridlock::sim
