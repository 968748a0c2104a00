#include "sim/os/orphans.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <sstream>

#include "sim/os/process_facts.hpp"

namespace gridlock::sim {
namespace {

bool is_own_child(idtype_t kind, pid_t process) {
  siginfo_t status{};
  return waitid(kind, process, &status, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  if (!is_own_child(P_ALL, 0)) return children;
  std::error_code error;
  for (const std::filesystem::path& entry : std::filesystem::directory_iterator("/proc", error)) {
    pid_t process = 0;
    if (std::istringstream(entry.filename()) >> process && is_own_child(P_PID, process)) children.push_back(process);
  }
  return children;
}

}  // namespace

OrphanSweep::OrphanSweep() : inherited_(own_children()) {
  prctl(PR_GET_CHILD_SUBREAPER, &was_adopting_);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

std::vector<pid_t> OrphanSweep::running() const {
  std::vector<pid_t> children = own_children();
  std::erase_if(children,
                [this](pid_t child) { return std::ranges::count(inherited_, child) != 0 || !is_running(child); });
  return children;
}

OrphanSweep::~OrphanSweep() {
  // The death of one makes orphans of its own children.
  for (bool has_ended_one = true; has_ended_one;) {
    has_ended_one = false;
    for (const pid_t child : own_children()) {
      if (std::ranges::count(inherited_, child) != 0 || kill(child, SIGKILL) != 0) continue;
      waitpid(child, nullptr, 0);
      has_ended_one = true;
    }
  }
  prctl(PR_SET_CHILD_SUBREAPER, was_adopting_);
}

}  // namespace gridlock::sim
