#include "sim/base/call_stack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <map>
#include <string_view>

namespace gridlock::sim {
namespace {

struct Project {
  std::filesystem::path root;
  bool is_marked = false;  ///< Otherwise `root` is merely the file's folder.
};

Project find_project(const std::filesystem::path& file) {
  constexpr auto kFoldersOfLibraries = std::to_array<std::string_view>(
      {"third_party", "thirdparty", "3rdparty", "_deps", "extern", "external", "vendor"});
  Project by_layout{.root = file.parent_path()};
  for (std::filesystem::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    std::error_code error;
    const bool is_library = std::ranges::count(kFoldersOfLibraries, folder.parent_path().filename().string()) != 0;
    if (is_library || std::filesystem::exists(folder / ".git", error)) return {.root = folder, .is_marked = true};
    if (!by_layout.is_marked && (folder.filename() == "include" || folder.filename() == "src")) {
      by_layout = {.root = folder.parent_path(), .is_marked = true};
    }
  }
  return by_layout;
}

const Project& project_of(const std::string& file) {
  // It takes no lock, so a fork can use it.
  thread_local std::map<std::string, Project> known;
  const auto [entry, is_new] = known.try_emplace(file);
  if (is_new) entry->second = find_project(file);
  return entry->second;
}

bool are_of_one_project(const std::string& first_file, const std::string& second_file) {
  const auto is_part_of = [](const Project& part, const Project& whole) {
    return !part.is_marked && std::ranges::mismatch(whole.root, part.root).in1 == whole.root.end();
  };
  if (first_file == second_file) return true;
  const Project& first = project_of(first_file);
  const Project& second = project_of(second_file);
  return first.root == second.root || is_part_of(first, second) || is_part_of(second, first);
}

}  // namespace

// nvcc reaches the toolkit's headers from its own folder, by way of "bin/..".
bool is_in_system_header(const Location& location) {
  constexpr auto kMarks = std::to_array<std::string_view>({"/bin/../", "/usr/include/", "/usr/lib/", "/usr/local/cuda",
                                                           "/usr/local/include/", "-linux/include/", "/include/cccl/",
                                                           "/include/crt/", "gridlock/detail/", "gridlock/cuda.hpp",
                                                           "gridlock/on_cuda/", "/triton/language/"});
  return std::ranges::any_of(kMarks,
                             [&](std::string_view mark) { return location.file.find(mark) != std::string::npos; });
}

CallStack own_lines(const CallStack& stack) {
  CallStack own = stack;
  std::erase_if(own, is_in_system_header);
  if (own.empty()) return stack;
  const std::string kernels_file = own.back().file;
  std::erase_if(own, [&](const Location& line) { return !are_of_one_project(line.file, kernels_file); });
  return own;
}

void drop_common_callers(CallStack& first, CallStack& second) {
  while (first.size() > 1 && second.size() > 1 && first.back() == second.back()) {
    first.pop_back();
    second.pop_back();
  }
}

std::string on_one_line(const std::string& path) {
  return boost::replace_all_copy(path, "\n", "\\x0a");
}

std::string short_form(const Location& location) {
  if (location.file.empty()) return "an unknown line";
  return fmt::format("{}:{}", on_one_line(location.file.substr(location.file.rfind('/') + 1)), location.line);
}

}  // namespace gridlock::sim
