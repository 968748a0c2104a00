#include "sim/program/run_channel.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

#include "sim/os/environment.hpp"
#include "sim/search/run_fields.hpp"

namespace gridlock::sim {
namespace {

constexpr const char* kJobVariable = "GRIDLOCK_JOB";

pid_t process_with_request = 0;
LiveState* shared_with_parent = nullptr;

}  // namespace

std::optional<RunRequest> request_from_environment() {
  if (!environment_value(kJobVariable)) return std::nullopt;
  unsetenv(kJobVariable);  // NOLINT(concurrency-mt-unsafe): this is before `main`.
  // A program that loads the runtime late may have passed the variable on before that.
  if (fcntl(RunChannel::kChildDescriptor, F_SETFD, FD_CLOEXEC) != 0) return std::nullopt;
  ReceivedRequest received = receive_request(RunChannel::kChildDescriptor);
  if (received.live->is_taken.exchange(true)) return std::nullopt;
  process_with_request = getpid();
  shared_with_parent = received.live;
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  // The parent kills a child that it no longer wants.
  received.request.watch = [](const Coverage& coverage) {
    shared_with_parent->states = coverage.states;
    shared_with_parent->depth = coverage.depth;
    return false;
  };
  return std::move(received.request);
}

void send_result(const RunResult& result) {
  if (getpid() == process_with_request) append_record(RunChannel::kChildDescriptor, encoded(result));
}

void note_launch() {
  if (shared_with_parent != nullptr && getpid() == process_with_request) shared_with_parent->has_launched = true;
}

Coverage RunChannel::coverage() const {
  return {.states = file_.live().states, .depth = file_.live().depth};
}

std::string RunChannel::environment_entry() {
  return fmt::format("{}={}", kJobVariable, kChildDescriptor);
}

std::optional<RunResult> RunChannel::result() const {
  const std::vector<std::string> answers = file_.answers();
  return answers.empty() ? std::nullopt : std::optional(decoded<RunResult>(answers.back()));
}

}  // namespace gridlock::sim
