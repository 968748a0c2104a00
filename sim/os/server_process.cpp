#include "sim/os/server_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "sim/os/message_socket.hpp"

namespace gridlock::sim {

ServerProcess::ServerProcess(std::string program, std::string argument) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = Descriptor(ends[0], "socketpair");
  const Descriptor servers_end(ends[1], "socketpair");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, servers_end.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const std::array<char*, 3> words{program.data(), argument.data(), nullptr};
  const int error = posix_spawnp(&id_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw InputError(fmt::format("cannot run {}: {}", program, std::generic_category().message(error)));
}

ServerProcess::~ServerProcess() {
  kill(id_, SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<std::string> ServerProcess::ask(const std::string& question, const Deadline& deadline) {
  const MessageSocket socket(socket_.get(), [&] { return deadline.has_passed(); });
  return socket.send(question) ? socket.receive() : std::nullopt;
}

void answer_questions(const std::function<std::string(const std::string& question)>& answer) {
  const MessageSocket socket(STDIN_FILENO, {});
  while (const std::optional<std::string> question = socket.receive()) {
    if (!socket.send(answer(*question))) return;
  }
}

}  // namespace gridlock::sim
