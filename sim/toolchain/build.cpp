// The cache holds, for each recipe, the list of files that its last build read, and each program under the hash of the
// recipe and of those files' contents.
#include "sim/toolchain/build.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "sim/report/files.hpp"
#include "sim/report/sources.hpp"
#include "sim/toolchain/cache.hpp"
#include "sim/toolchain/libraries.hpp"
#include "sim/toolchain/nvcc.hpp"

namespace gridlock::sim {
namespace {

namespace fs = std::filesystem;

using Files = std::vector<fs::path>;

bool is_inside(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && file.native().starts_with((folder / "").native());
}

/// CUDA's headers are those beside cuda_runtime.h, which every .cu file includes.
Files own_files_among(const Files& inputs) {
  const auto runtime = std::ranges::find(inputs, "cuda_runtime.h", &fs::path::filename);
  const fs::path toolkit = runtime != inputs.end() ? runtime->parent_path() : "";
  Files own;
  std::set<std::string> seen;
  for (const fs::path& file : inputs) {
    if (!is_system_file(file) && !is_inside(file, toolkit) && seen.insert(file).second) own.push_back(file);
  }
  return own;
}

/// The inputs, the libraries, and the places where a new header would be found before one of the inputs.
std::set<std::string> files_to_watch(const Nvcc& nvcc, const BuildRequest& request, const Files& inputs) {
  std::set<std::string> watched(inputs.begin(), inputs.end());
  std::vector<std::string> searched = values_of(nvcc.flags(), "include-path");
  for (const fs::path source : request.sources) {
    searched.push_back(source.parent_path());
  }
  for (const fs::path& file : own_files_among(inputs)) {
    for (const std::string& found_in : searched) {
      if (!is_inside(file, found_in)) continue;
      for (const fs::path folder : searched) {
        watched.insert(folder / file.lexically_relative(found_in));
      }
    }
  }
  for (const fs::path folder : values_of(nvcc.flags(), "library-path")) {
    for (const std::string& library : values_of(nvcc.flags(), "library")) {
      watched.insert({folder / fmt::format("lib{}.a", library), folder / fmt::format("lib{}.so", library)});
    }
  }
  return watched;
}

std::string program_entry(const Nvcc& nvcc, const BuildRequest& request, const Files& inputs) {
  std::string state = nvcc.recipe();
  for (const std::string& file : files_to_watch(nvcc, request, inputs)) {
    const std::optional<std::string> content = read_source_file(file);
    state += fmt::format("\n{} {}", file, content ? quick_hash(*content) : "absent");
  }
  return quick_hash(state) + ".program";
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

std::string extension_of(const fs::path& file) {
  std::string extension = file.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char each) { return std::tolower(each); });
  return extension;
}

bool is_build_input(const fs::path& file) {
  constexpr std::array<std::string_view, 7> kExtensions{".cu", ".cpp", ".cc", ".cxx", ".c", ".o", ".a"};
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
    if (const std::optional<fs::path> program = cache.find(program_entry(nvcc, request, inputs))) {
      return {.executable = *program, .compiler = nvcc.release(), .own_files = own_files_among(inputs)};
    }
  }

  auto folder = std::make_unique<TemporaryFolder>();
  const auto start = time_of_change(folder->path());
  Nvcc::Output output = nvcc.build(folder->path());
  const std::string entry = program_entry(nvcc, request, output.inputs);
  // What was saved while nvcc ran may not be what nvcc read.
  const auto is_as_it_was_read = [&](const fs::path& file) {
    const auto change = time_of_change(file);
    return change && change <= start;
  };
  if (std::ranges::all_of(output.inputs, is_as_it_was_read)) {
    const std::vector<std::string> names(output.inputs.begin(), output.inputs.end());
    write_file(folder->path() / list_entry, fmt::format("{}\n", fmt::join(names, "\n")));
    cache.store(entry, output.executable);
    cache.store(list_entry, folder->path() / list_entry);
  }
  return {.executable = output.executable,
          .compiler = nvcc.release(),
          .own_files = own_files_among(output.inputs),
          .warnings = std::move(output.warnings),
          .folder = std::move(folder)};
}

}  // namespace gridlock::sim
