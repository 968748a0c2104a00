#include "sim/os/file_use.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "sim/base/files.hpp"
#include "sim/os/needed_libraries.hpp"

namespace gridlock::sim {
namespace {

bool is_basic_library(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"ld-linux", "libatomic.", "libc.", "libcublas", "libcuda",
                                                           "libdl.", "libgcc_s.", "libgomp.", "libgridlock_cudart.",
                                                           "libm.", "libpthread.", "librt.", "libstdc++."});
  return std::ranges::any_of(kNames, [&](std::string_view start) { return name.starts_with(start); });
}

bool can_reach_a_file(std::string_view symbol) {
  constexpr auto kParts =
      std::to_array<std::string_view>({"open", "fstream", "filebuf", "filesystem", "link", "truncate"});
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"bind",        "chmod",  "clone",  "daemon", "fork",   "vfork",  "connect", "creat",
       "dlsym",       "exec",   "mkd",    "mkfifo", "mknod",  "mkos",   "mks",     "msgget",
       "posix_spawn", "remove", "rename", "rmdir",  "semget", "shmget", "syscall", "system"});
  return std::ranges::any_of(kParts,
                             [&](std::string_view part) { return symbol.find(part) != std::string_view::npos; }) ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return symbol.starts_with(start); });
}

}  // namespace

bool may_use_files(const std::filesystem::path& executable) {
  const std::string elf = read_source_file(executable).value_or("");
  const std::vector<std::string> symbols = imported_symbols(elf);
  return symbols.empty() || std::ranges::any_of(symbols, can_reach_a_file) ||
         !std::ranges::all_of(needed_libraries(elf), is_basic_library);
}

}  // namespace gridlock::sim
