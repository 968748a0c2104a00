#include "sim/os/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "gridlock/vocabulary.hpp"
#include "sim/os/descriptor.hpp"

namespace gridlock::sim {
namespace {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{-1, -1};
    reader = Descriptor(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, "pipe");
    writer = Descriptor(ends[1], "pipe");
  }

  Descriptor reader;
  Descriptor writer;
};

/// Gives a child its standard input. The reading end stays open here too, so that no write raises SIGPIPE.
class Feeder {
 public:
  explicit Feeder(InputSpool* spool) : spool_(spool) { fcntl(pipe_.writer.get(), F_SETFL, O_NONBLOCK); }

  [[nodiscard]] int childs_end() const { return pipe_.reader.get(); }

  /// Writes what fits, and returns what to poll for.
  pollfd feed() {
    while (pipe_.writer.is_open()) {
      const std::optional<std::string> chunk = spool_ != nullptr ? spool_->read_from(offset_) : std::nullopt;
      if (!chunk) {
        pipe_.writer.close();
      } else if (chunk->empty()) {
        break;
      } else if (const ssize_t count = write(pipe_.writer.get(), chunk->data(), chunk->size()); count > 0) {
        offset_ += count;
      } else {
        return {.fd = pipe_.writer.get(), .events = POLLOUT, .revents = 0};
      }
    }
    return {.fd = -1, .events = 0, .revents = 0};
  }

 private:
  InputSpool* spool_;
  Pipe pipe_;
  std::size_t offset_ = 0;
};

/// Takes in one of a child's output streams.
class Collector {
 public:
  explicit Collector(std::optional<int> echo) : echo_(echo) { fcntl(pipe_.reader.get(), F_SETFL, O_NONBLOCK); }

  [[nodiscard]] int childs_end() const { return pipe_.writer.get(); }
  void close_childs_end() { pipe_.writer.close(); }
  [[nodiscard]] pollfd awaited() const { return {.fd = pipe_.reader.get(), .events = POLLIN, .revents = 0}; }

  /// Reads once, all that there is.
  void collect() {
    if (!pipe_.reader.is_open()) return;
    int waiting = 0;
    ioctl(pipe_.reader.get(), FIONREAD, &waiting);
    // Only a read shows the end.
    chunk_.resize(std::max(waiting, 1));
    const ssize_t count = read(pipe_.reader.get(), chunk_.data(), chunk_.size());
    if (count == 0) pipe_.reader.close();
    if (count <= 0) return;
    const std::string_view text(chunk_.data(), count);
    if (echo_) write_all(*echo_, text);
    printed_.text += text;
    if (printed_.text.size() <= Printed::kMostBytes) return;
    printed_.text.erase(0, Printed::kMostBytes / 2);
    printed_.is_cut = true;
  }

  Printed take() { return std::move(printed_); }

 private:
  std::optional<int> echo_;
  Pipe pipe_;
  std::string chunk_;
  Printed printed_;
};

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size());
  std::ranges::transform(words, pointers.begin(), [](const auto& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

std::vector<char*> environment_with(const std::vector<std::string>& entries) {
  std::vector<char*> pointers = pointers_to(entries);
  for (char** ours = environ; *ours != nullptr; ++ours) {
    const std::string_view name(*ours, std::strcspn(*ours, "=") + 1);
    if (std::ranges::none_of(entries, [&](const auto& entry) { return entry.starts_with(name); })) {
      pointers.push_back(*ours);
    }
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// Has the kernel kill a process group when this process ends, however it does: whichever of two connected sockets is
/// closed first, the other sends its owner a signal.
class Tether {
 public:
  explicit Tether(pid_t group) {
    std::array<int, 2> numbers{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, numbers.data());
    ends_ = {Descriptor(numbers[0], "socketpair"), Descriptor(numbers[1], "socketpair")};
    for (const int end : numbers) {
      fcntl(end, F_SETOWN, -group);
      fcntl(end, F_SETSIG, SIGKILL);
      fcntl(end, F_SETFL, O_ASYNC);
    }
  }

 private:
  std::array<Descriptor, 2> ends_;
};

/// A child that leads a process group of its own.
class Child {
 public:
  Child(const Process& process, const std::array<int, 3>& standard_streams) {
    std::vector<char*> words = pointers_to(process.command);
    words.push_back(nullptr);
    const std::vector<char*> environment = environment_with(process.environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
      posix_spawn_file_actions_adddup2(&actions, standard_streams.at(stream), stream);
    }
    if (process.inherited) {
      posix_spawn_file_actions_adddup2(&actions, process.inherited->ours, process.inherited->theirs);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawnp(&id_, words[0], &actions, &attributes, words.data(), environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
      throw InputError(fmt::format("cannot run {}: {}", words[0], std::generic_category().message(error)));
    }
    handle_ = static_cast<int>(syscall(SYS_pidfd_open, id_, 0));
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // It is reaped last, so that its number is never another process's while we use it.
  ~Child() {
    close(handle_);
    kill(-id_, SIGKILL);
    while (waitpid(-id_, nullptr, 0) > 0 || errno == EINTR) {
    }
  }

  [[nodiscard]] pid_t group() const { return id_; }

  /// Readable once it has ended. Where the kernel has no such thing, `poll` ignores it.
  [[nodiscard]] pollfd awaited() const { return {.fd = handle_, .events = POLLIN, .revents = 0}; }

  [[nodiscard]] std::optional<ProcessResult> ending() const {
    siginfo_t status{};
    if (waitid(P_PID, id_, &status, WEXITED | WNOHANG | WNOWAIT) != 0) {
      throw std::system_error(errno, std::generic_category(), "waitid");
    }
    if (status.si_pid == 0) return std::nullopt;
    using Ending = ProcessResult::Ending;
    return ProcessResult{.ending = status.si_code == CLD_EXITED ? Ending::exited : Ending::signalled,
                         .code = status.si_status};
  }

 private:
  pid_t id_ = 0;
  int handle_ = -1;
};

}  // namespace

ProcessResult run_process(const Process& process) {
  // Nothing wakes the loop for more input, or when it should stop.
  constexpr int kTickMilliseconds = 10;
  const auto start = std::chrono::steady_clock::now();
  Feeder input(process.input);
  Collector output(process.echo_output);
  Collector errors(process.echo_errors);
  const Child child(process, {input.childs_end(), output.childs_end(), errors.childs_end()});
  output.close_childs_end();
  errors.close_childs_end();
  const Tether tether(child.group());

  std::optional<ProcessResult> result;
  for (bool goes_on = true; goes_on;) {
    std::array awaited{input.feed(), output.awaited(), errors.awaited(), child.awaited()};
    poll(awaited.data(), awaited.size() - (result ? 1 : 0), kTickMilliseconds);
    result = child.ending();
    goes_on = !result || (process.waits_for_others && process.waits_for_others());
    const bool is_late = std::chrono::steady_clock::now() - start > process.time_limit;
    if (goes_on && (is_late || (process.should_stop && process.should_stop()))) goes_on = false;
    output.collect();
    errors.collect();
  }
  if (!result) result = ProcessResult{.ending = ProcessResult::Ending::out_of_time};
  result->output = output.take();
  result->errors = errors.take();
  return *std::move(result);
}

std::string describe_ending(const ProcessResult& result) {
  if (result.ending == ProcessResult::Ending::out_of_time) return "ran out of time";
  if (result.ending == ProcessResult::Ending::exited) return fmt::format("exited with status {}", result.code);
  const char* name = sigabbrev_np(result.code);
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", result.code);
}

}  // namespace gridlock::sim
