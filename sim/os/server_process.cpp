#include "sim/os/server_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <span>

namespace gridlock::sim {
namespace {

/// One end of a socket, on which each message follows its length.
class MessageSocket {
 public:
  MessageSocket(int socket, StopCondition should_stop) : socket_(socket), should_stop_(std::move(should_stop)) {}

  [[nodiscard]] bool send(std::string_view message) const {
    const std::uint64_t length = message.size();
    return send_all({reinterpret_cast<const char*>(&length), sizeof length}) && send_all(message);
  }

  [[nodiscard]] std::optional<std::string> receive() const {
    std::uint64_t length = 0;
    if (!receive_all({reinterpret_cast<char*>(&length), sizeof length})) return std::nullopt;
    std::string message(length, '\0');
    if (!receive_all(message)) return std::nullopt;
    return message;
  }

 private:
  [[nodiscard]] bool wait_for(short events) const {
    constexpr int kTickMilliseconds = 20;
    pollfd awaited{.fd = socket_, .events = events, .revents = 0};
    while (poll(&awaited, 1, should_stop_ ? kTickMilliseconds : -1) <= 0) {
      if (should_stop_ && should_stop_()) return false;
    }
    return true;
  }

  [[nodiscard]] bool send_all(std::string_view left) const {
    while (!left.empty() && wait_for(POLLOUT)) {
      const ssize_t count = ::send(socket_, left.data(), left.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count < 0 && errno != EINTR && errno != EAGAIN) break;
      if (count > 0) left.remove_prefix(count);
    }
    return left.empty();
  }

  [[nodiscard]] bool receive_all(std::span<char> left) const {
    while (!left.empty() && wait_for(POLLIN)) {
      const ssize_t count = recv(socket_, left.data(), left.size(), 0);
      if (count == 0 || (count < 0 && errno != EINTR)) break;
      if (count > 0) left = left.subspan(count);
    }
    return left.empty();
  }

  int socket_;
  StopCondition should_stop_;
};

}  // namespace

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
