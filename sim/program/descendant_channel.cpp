// Descendants open the file by its name under /proc, and each appends its records whole.
#include "sim/program/descendant_channel.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>

#include "sim/loader/variables.hpp"
#include "sim/os/process_facts.hpp"
#include "sim/search/run_fields.hpp"

namespace gridlock::sim {

GRIDLOCK_SERIALIZE(Descendant, id, start, command, executable, folder, is_fork)
GRIDLOCK_SERIALIZE(DescendantResult, process, stage, result)

namespace {

struct DescendantEnd {
  std::string file{};
  LiveState* live = nullptr;
  Descendant self{};
};

DescendantEnd& descendant_end() {
  static DescendantEnd end;
  return end;
}

/// Not open if the check is over.
Descriptor open_channel(const std::string& file) {
  const int number = open(file.c_str(), O_RDWR | O_APPEND | O_CLOEXEC);
  return number >= 0 ? Descriptor(number, "open") : Descriptor();
}

Descendant this_descendant(bool is_fork) {
  std::error_code error;
  return {.id = getpid(),
          .start = std::chrono::steady_clock::now().time_since_epoch().count(),
          .command = command_of(getpid()),
          .executable = std::filesystem::read_symlink("/proc/self/exe", error),
          .folder = std::filesystem::current_path(error),
          .is_fork = is_fork};
}

}  // namespace

std::optional<RunRequest> request_for_descendant() {
  DescendantEnd& end = descendant_end();
  end.file = value_here_or_in_ancestor(kDescendantsVariable).value_or("");
  const Descriptor channel = open_channel(end.file);
  if (!channel.is_open()) return std::nullopt;
  ReceivedRequest received = receive_request(channel.get());
  end.live = received.live;
  return std::move(received.request);
}

void send_as_descendant(const RunResult& result, ProcessStage stage, bool is_fork) {
  DescendantEnd& end = descendant_end();
  if (end.self.id != getpid()) end.self = this_descendant(is_fork);
  const Descriptor channel = open_channel(end.file);
  if (!channel.is_open()) return;
  append_record(channel.get(), encoded(DescendantResult{.process = end.self, .stage = stage, .result = result}));
  const bool is_explained = result.in_place && !result.in_place->explained.empty();
  if (stage != ProcessStage::running && (result.fails() || is_explained)) end.live->has_finding = true;
}

std::string DescendantChannel::environment_entry() const {
  return fmt::format("{}=/proc/{}/fd/{}", kDescendantsVariable, getpid(), file_.descriptor());
}

std::vector<DescendantResult> DescendantChannel::results() const {
  std::map<std::tuple<std::vector<std::string>, std::int64_t, pid_t>, DescendantResult> newest;
  for (const std::string& answer : file_.answers()) {
    auto sent = decoded<DescendantResult>(answer);
    DescendantResult& kept = newest[{sent.process.command, sent.process.start, sent.process.id}];
    kept = std::move(sent);
  }
  std::vector<DescendantResult> results;
  results.reserve(newest.size());
  for (auto& [key, each] : newest) {
    results.push_back(std::move(each));
  }
  return results;
}

}  // namespace gridlock::sim
