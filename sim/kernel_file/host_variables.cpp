#include "sim/kernel_file/host_variables.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <sstream>

#include "gridlock/vocabulary.hpp"
#include "sim/toolchain/process.hpp"

namespace gridlock::sim {

// nm's lines are such as "0000000000004030 0000000000000004 b count".
HostVariables::HostVariables(const std::filesystem::path& library, const void* inside) {
  constexpr std::string_view kWritableKinds = "bBdDuV";
  constexpr std::string_view kGuard = "guard variable for ";
  const ProcessResult listed = run_process({.command = {"nm", "--defined-only", "--print-size", "--demangle", library},
                                            .time_limit = std::chrono::minutes(1)});
  Dl_info loaded{};
  if (!listed.succeeded() || dladdr(inside, &loaded) == 0) throw InputError("nm failed: " + listed.errors.text);
  std::vector<std::string> set_on_first_use;
  std::istringstream lines(listed.output.text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::size_t offset = 0;
    std::size_t size = 0;
    std::string kind;
    std::string name;
    if (!std::getline(fields >> std::hex >> offset >> size >> kind >> std::ws, name)) continue;
    if (name.starts_with(kGuard)) set_on_first_use.push_back(name.substr(kGuard.size()));
    if (kind.size() != 1 || kWritableKinds.find(kind) == std::string_view::npos || name.starts_with(kGuard)) continue;
    const std::string_view memory(static_cast<const char*>(loaded.dli_fbase) + offset, size);
    variables_.push_back({.name = name, .memory = memory, .contents = std::string(memory)});
  }
  // As a GL_SHARED array's handle is.
  std::erase_if(variables_, [&](const Noted& each) { return std::ranges::count(set_on_first_use, each.name) != 0; });
}

std::optional<std::string> HostVariables::one_that_changed() const {
  const auto changed = std::ranges::find_if(variables_, [](const Noted& each) { return each.memory != each.contents; });
  return changed == variables_.end() ? std::nullopt : std::optional(changed->name);
}

}  // namespace gridlock::sim
