#include "sim/os/process_facts.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

#include "sim/base/files.hpp"
#include "sim/os/environment.hpp"

namespace gridlock::sim {
namespace {

struct ProcessStatus {
  char state = 'X';
  pid_t parent = 0;
};

std::string fact_of(pid_t process, const char* name) {
  return read_source_file(fmt::format("/proc/{}/{}", process, name)).value_or("");
}

/// From "12 (name) S 11 ...". The name may hold any character.
ProcessStatus status_of_process(pid_t process) {
  const std::string line = fact_of(process, "stat");
  ProcessStatus status;
  std::istringstream(line.substr(line.rfind(')') + 1)) >> status.state >> status.parent;
  return status;
}

std::vector<std::string> listed_facts_of(pid_t process, const char* name) {
  std::vector<std::string> items;
  std::istringstream list(fact_of(process, name));
  for (std::string item; std::getline(list, item, '\0');) {
    items.push_back(item);
  }
  return items;
}

}  // namespace

bool is_running(pid_t process) {
  const char state = status_of_process(process).state;
  return state != 'X' && state != 'Z';
}

std::vector<std::string> command_of(pid_t process) {
  return listed_facts_of(process, "cmdline");
}

std::optional<std::string> value_here_or_in_ancestor(const char* variable) {
  if (const auto value = environment_value(variable)) return std::string(*value);
  const std::string start = fmt::format("{}=", variable);
  for (pid_t process = getppid(); process > 1; process = status_of_process(process).parent) {
    for (const std::string& entry : listed_facts_of(process, "environ")) {
      if (entry.starts_with(start)) return entry.substr(start.size());
    }
  }
  return std::nullopt;
}

}  // namespace gridlock::sim
