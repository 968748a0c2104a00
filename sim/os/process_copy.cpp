#include "sim/os/process_copy.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "sim/os/message_socket.hpp"

namespace gridlock::sim {
namespace {

// `_exit`, because the original's exit handlers and buffers are not the copy's to run and flush.
[[noreturn]] void answer_and_exit(int socket, const ProcessCopy::Answer& answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The original's handlers are for its own faults and children.
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGCHLD, SIGINT, SIGTERM}) {
    std::signal(signal, SIG_DFL);
  }
  try {
    const MessageSocket own_end(socket, {});
    if (const std::optional<std::string> question = own_end.receive()) std::ignore = own_end.send(answer(*question));
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

ProcessCopy::ProcessCopy(const Answer& answer) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = Descriptor(ends[0], "socketpair");
  const Descriptor copys_end(ends[1], "socketpair");
  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ != 0) return;
  socket_.close();
  answer_and_exit(copys_end.get(), answer);
}

ProcessCopy::~ProcessCopy() {
  kill(id_, SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<std::string> ProcessCopy::ask(const std::string& question, const StopCondition& should_stop) {
  const MessageSocket socket(socket_.get(), should_stop);
  return socket.send(question) ? socket.receive() : std::nullopt;
}

}  // namespace gridlock::sim
