// The channel is a file in memory, so neither end ever waits for the other. It holds CBOR records, each after its
// length: the version, the job, and then the results. Between the last two is the coverage of a search, as plain bytes
// that the child overwrites.
#include "sim/toolchain/job_channel.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <tuple>

#include "sim/toolchain/environment.hpp"

namespace gridlock::sim {
namespace {

using Encoded = nlohmann::ordered_json;

constexpr int kChannelVersion = 3;
constexpr const char* kJobVariable = "GRIDLOCK_JOB";

pid_t process_with_job = 0;

// The fields that cross. The bindings stop compiling when a struct gains one, so none is lost unnoticed.
auto fields_of(Location& location) {
  auto& [file, line] = location;
  return std::tie(file, line);
}

auto fields_of(Note& note) {
  auto& [location, source, text, remark, caller_line, caller_source] = note;
  return std::tie(location, source, text, remark, caller_line, caller_source);
}

auto fields_of(Role& role) {
  auto& [who, notes] = role;
  return std::tie(who, notes);
}

auto fields_of(Link& link) {
  auto& [from, to, holds, reason] = link;
  return std::tie(from, to, holds, reason);
}

auto fields_of(Finding& finding) {
  auto& [kind, code, message, fix, locations, roles, why, links, relies_on] = finding;
  return std::tie(kind, code, message, fix, locations, roles, why, links, relies_on);
}

auto fields_of(Picture::Source& source) {
  auto& [file, text] = source;
  return std::tie(file, text);
}

auto fields_of(Picture& picture) {
  auto& [scene, sources] = picture;
  return std::tie(scene, sources);
}

auto fields_of(Suppression& suppression) {
  auto& [kind, file, line] = suppression;
  return std::tie(kind, file, line);
}

auto fields_of(Focus& focus) {
  auto& [epoch, sites] = focus;
  return std::tie(epoch, sites);
}

auto fields_of(Options& options) {
  return std::tie(options.seed, options.strategy, options.schedule, options.max_steps, options.timeout, options.device,
                  options.resident_blocks, options.steps, options.deny_warnings, options.suppressions, options.memory,
                  options.progress, options.block_order, options.exhaustive, options.symmetry, options.max_memory_bytes,
                  options.picture);
}

auto fields_of(Coverage& coverage) {
  auto& [states, depth] = coverage;
  return std::tie(states, depth);
}

auto fields_of(Search& search) {
  auto& [max_states] = search;
  return std::tie(max_states);
}

auto fields_of(SearchedLaunch& launch) {
  auto& [outcomes, warned] = launch;
  return std::tie(outcomes, warned);
}

auto fields_of(Job& job) {
  auto& [options, index, expected_steps, logs_schedule, explains_staleness, focus, search, watch] = job;
  return std::tie(options, index, expected_steps, logs_schedule, explains_staleness, focus, search);
}

auto fields_of(JobResult& result) {
  auto& [findings, warnings, assumptions, inconclusive_reason, bad_input, out_of_time, is_unsupported, launches, steps,
         work, suppressed, is_deterministic, trusts_host, focus, schedule, followed, preemptions, operations,
         stale_accesses, staleness, step_lines, picture, events_drawn, searched, coverage, why_unproved, out_of_memory,
         is_shortest] = result;
  return std::tie(findings, warnings, assumptions, inconclusive_reason, bad_input, out_of_time, is_unsupported,
                  launches, steps, work, suppressed, is_deterministic, trusts_host, focus, schedule, followed,
                  preemptions, operations, stale_accesses, staleness, step_lines, picture, events_drawn, searched,
                  coverage, why_unproved, out_of_memory, is_shortest);
}

/// A struct is an array of its fields, and an optional value an array of at most one.
struct Codec {
  template <class Value>
  static Encoded encode(Value& value) {
    if constexpr (requires { fields_of(value); }) {
      return std::apply([](auto&... fields) { return Encoded::array({encode(fields)...}); }, fields_of(value));
    } else {
      return value;
    }
  }

  template <class Value>
  static void decode(const Encoded& record, Value& value) {
    if constexpr (requires { fields_of(value); }) {
      std::size_t index = 0;
      std::apply([&](auto&... fields) { (decode(record.at(index++), fields), ...); }, fields_of(value));
    } else {
      value = record.get<Value>();
    }
  }

  template <class Item>
  static Encoded encode(std::vector<Item>& items) {
    Encoded record = Encoded::array();
    for (Item& item : items) {
      record.push_back(encode(item));
    }
    return record;
  }

  template <class Item>
  static void decode(const Encoded& record, std::vector<Item>& items) {
    for (const Encoded& item : record) {
      decode(item, items.emplace_back());
    }
  }

  template <class Value>
  static Encoded encode(std::optional<Value>& value) {
    return value ? Encoded::array({encode(*value)}) : Encoded::array();
  }

  template <class Value>
  static void decode(const Encoded& record, std::optional<Value>& value) {
    if (!record.empty()) decode(record.front(), value.emplace());
  }

  static Encoded encode(Schedule& schedule) { return Encoded::array({to_string(schedule), schedule.lenient}); }

  static void decode(const Encoded& record, Schedule& schedule) {
    schedule = Schedule::parse(record.at(0).get<std::string>());
    schedule.lenient = record.at(1);
  }

  static Encoded encode(std::chrono::duration<double>& time) { return time.count(); }

  static void decode(const Encoded& record, std::chrono::duration<double>& time) {
    time = std::chrono::duration<double>(record.get<double>());
  }
};

void append_bytes(int descriptor, std::string bytes) {
  const std::uint64_t length = bytes.size();
  write_all(descriptor, bytes.insert(0, reinterpret_cast<const char*>(&length), sizeof length));
}

template <class Value>
void append_record(int descriptor, Value value) {
  std::string bytes;
  Encoded::to_cbor(Codec::encode(value), bytes);
  append_bytes(descriptor, std::move(bytes));
}

template <class Value>
Value decode_record(const std::string& bytes) {
  Value value{};
  Codec::decode(Encoded::from_cbor(bytes), value);
  return value;
}

/// The records that were written whole.
std::vector<std::string> read_records(int descriptor) {
  std::vector<std::string> records;
  const off_t end = lseek(descriptor, 0, SEEK_END);
  std::uint64_t length = 0;
  for (off_t at = 0; pread(descriptor, &length, sizeof length, at) == sizeof length; at += static_cast<off_t>(length)) {
    at += sizeof length;
    if (length > static_cast<std::uint64_t>(end - at)) break;
    std::string bytes(length, '\0');
    if (pread(descriptor, bytes.data(), length, at) != static_cast<ssize_t>(length)) break;
    records.push_back(std::move(bytes));
  }
  return records;
}

constexpr std::size_t kRecordsBeforeResults = 3;

/// Until there is a result, the coverage is last.
off_t place_of_coverage(int descriptor) {
  return lseek(descriptor, 0, SEEK_END) - static_cast<off_t>(sizeof(Coverage));
}

}  // namespace

std::optional<Job> job_from_environment() {
  if (!environment_value(kJobVariable)) return std::nullopt;
  unsetenv(kJobVariable);  // NOLINT(concurrency-mt-unsafe): this is before `main`.
  fcntl(JobChannel::kChildDescriptor, F_SETFD, FD_CLOEXEC);
  const std::vector<std::string> records = read_records(JobChannel::kChildDescriptor);
  if (records.size() < kRecordsBeforeResults || decode_record<int>(records[0]) != kChannelVersion) {
    throw InputError("this program's libgridlock_cudart.so is not of the gridlock that started it");
  }
  process_with_job = getpid();
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  Job job = decode_record<Job>(records[1]);
  // The parent kills a child that it no longer wants. Only a channel that is gone ends the search from here.
  job.watch = [place = place_of_coverage(JobChannel::kChildDescriptor)](const Coverage& coverage) {
    return pwrite(JobChannel::kChildDescriptor, &coverage, sizeof coverage, place) < 0;
  };
  return job;
}

void send_result(const JobResult& result) {
  if (getpid() == process_with_job) append_record(JobChannel::kChildDescriptor, result);
}

JobChannel::JobChannel(const Job& job) : file_(memfd_create("gridlock-job", MFD_CLOEXEC), "memfd_create") {
  append_record(file_.get(), kChannelVersion);
  append_record(file_.get(), job);
  append_bytes(file_.get(), std::string(sizeof(Coverage), '\0'));
  coverage_at_ = place_of_coverage(file_.get());
}

Coverage JobChannel::coverage() const {
  Coverage coverage;
  return pread(file_.get(), &coverage, sizeof coverage, coverage_at_) == sizeof coverage ? coverage : Coverage{};
}

std::string JobChannel::environment_entry() {
  return fmt::format("{}={}", kJobVariable, kChildDescriptor);
}

std::optional<JobResult> JobChannel::result() const {
  const std::vector<std::string> records = read_records(file_.get());
  if (records.size() <= kRecordsBeforeResults) return std::nullopt;
  return decode_record<JobResult>(records.back());
}

}  // namespace gridlock::sim
