#include "sim/cuda/process.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <new>

#include "sim/base/files.hpp"
#include "sim/cuda/crash.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/launch.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/program/ptxas.hpp"
#include "sim/program/run_channel.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/sources.hpp"
#include "sim/report/text.hpp"
#include "sim/search/sampling.hpp"

namespace gridlock::sim::cuda {
namespace {

enum ExitStatus : std::uint8_t { kClean = 0, kFindings = 1, kBadInput = 2, kInconclusive = 3 };

struct Process {
  std::recursive_mutex lock{};
  RunRequest request{.options = {.fail_fast = false}, .in_place = {{.is_the_only_run = true}}};
  bool has_parent = false;  ///< `gridlock run` waits for the result.
  bool is_fork_of_device_user = false;
  bool is_exiting = false;
  std::unique_ptr<VirtualDevice> device{};
};

Process& process() {
  static Process the_process;
  return the_process;
}

RunResult result_so_far() {
  try {
    return has_device() ? device().finish() : RunResult{};
  } catch (const std::exception& error) {
    return {.inconclusive_reason = fmt::format("the run's result could not be gathered: {}", error.what())};
  }
}

/// With no `gridlock run` to repeat it, the findings are those that its snapshots have explained, and then the others.
Report report_of(RunResult result) {
  const SearchedInPlace searched = std::move(result.in_place).value_or(SearchedInPlace{});
  Report report{.schedules = std::max<std::uint64_t>(searched.schedules, 1),
                .seed = run_options().seed,
                .warnings = std::move(result.warnings),
                .assumptions = std::move(result.assumptions),
                .inconclusive_reason = std::move(result.inconclusive_reason),
                .target = program_invocation_name,
                .unchecked = std::move(result.unchecked)};
  std::ranges::transform(searched.explained, std::back_inserter(report.findings), &Explained::finding);
  if (!searched.explained.empty()) describe_run(searched.explained.front().log, report);
  for (Finding& finding : result.findings) {
    const auto is_explained = [&](const Symptom& each) {
      return shows(finding, each) && searched.keys.contains(each.key);
    };
    if (std::ranges::none_of(result.symptoms, is_explained)) report.findings.push_back(std::move(finding));
  }
  drop_warnings_that_findings_account_for(report);
  settle_verdict(report);
  quote_sources(report, read_source_file);
  shorten_paths(report);
  return report;
}

ExitStatus print_report(const RunResult& result) {
  if (result.bad_input) {
    std::fputs(fmt::format("gridlock: {}\n", printable(*result.bad_input)).c_str(), stderr);
    return kBadInput;
  }
  const Report report = report_of(result);
  if (report.clean() && report.warnings.empty()) return kClean;
  std::fputs(render_text(report, {.colour = isatty(STDERR_FILENO) != 0, .points_to_explain = true}).c_str(), stderr);
  if (report.clean()) return kClean;
  return report.verdict == Verdict::findings ? kFindings : kInconclusive;
}

/// Returns the status that the process must exit with in place of its own, or `kClean`.
ExitStatus deliver(const RunResult& result) {
  if (!process().has_parent) return print_report(result);
  send_result(result);
  return kClean;
}

void flush_output() {
  std::cout.flush();
  std::clog.flush();
  std::fflush(nullptr);
}

[[noreturn]] void end_with(const RunResult& result) {
  flush_output();
  _exit(deliver(result));
}

void finish_at_exit() {
  if (process().is_fork_of_device_user) return;
  const std::scoped_lock lock(runtime_lock());
  try {
    if (is_in_runtime()) end_run("the program exited from a host function that a stream was running");
    const InRuntime in_runtime("exit");
    process().is_exiting = true;
    report_unread_refusals();
    if (has_device()) await_all();
    flush_output();
    if (const ExitStatus status = deliver(result_so_far()); status != kClean) _exit(status);
  } catch (...) {
    end_run_by_exception();
  }
}

void detach_fork() {
  process().has_parent = false;
  process().is_fork_of_device_user = has_device();
}

[[gnu::constructor]] void begin_process() {
  try {
    if (const std::optional<RunRequest> request = request_from_environment()) {
      process().request = *request;
      process().has_parent = true;
    }
  } catch (...) {
    end_run_by_exception();
  }
  pthread_atfork(nullptr, nullptr, detach_fork);
  std::at_quick_exit(finish_at_exit);
  watch_for_crashes();
}

/// The loader calls this after the program's exit handlers and static destructors, which may still use the device.
[[gnu::destructor]] void end_process() {
  finish_at_exit();
}

}  // namespace

std::recursive_mutex& runtime_lock() {
  return process().lock;
}

const Options& run_options() {
  return process().request.options;
}

VirtualDevice& device() {
  if (!has_device()) {
    process().device = std::make_unique<VirtualDevice>(
        process().request,
        HostServices{.resources_of = ask_ptxas, .can_take_snapshots = true, .on_finding = send_interim_result});
  }
  return *process().device;
}

bool has_device() {
  return process().device != nullptr;
}

bool is_fork_of_device_user() {
  return process().is_fork_of_device_user;
}

bool is_exiting() {
  return process().is_exiting;
}

void send_interim_result() {
  if (!process().has_parent) return;
  RunResult result = result_so_far();
  result.inconclusive_reason = "the program ended without running its exit handlers, so its last work was not checked";
  result.proof.is_deterministic = false;
  send_result(result);
}

void send_result_of_crash() {
  deliver(result_so_far());
}

void end_run(const std::string& reason) {
  RunResult result = result_so_far();
  if (!reason.empty()) {
    result.inconclusive_reason = reason;
    result.proof.is_deterministic = false;
  }
  end_with(result);
}

void end_run_by_exception() {
  try {
    throw;
  } catch (const RunOver&) {
    end_run();
  } catch (const InputError& error) {
    RunResult result = result_so_far();
    result.bad_input = error.what();
    end_with(result);
  } catch (const std::bad_alloc&) {
    end_run("the simulator ran out of memory");
  } catch (const std::exception& error) {
    end_run(fmt::format("an exception reached the runtime: {}", error.what()));
  } catch (...) {
    end_run("an exception of an unknown type reached the runtime");
  }
}

}  // namespace gridlock::sim::cuda

// The linker sends this library's own registrations of destructors here. Its static objects, and those of the simulator
// inside it, must outlive the program's, and `exit` would destroy them first.
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}

extern "C" int __wrap___cxa_thread_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}
