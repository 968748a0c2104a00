#include "sim/cuda/process.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <new>

#include "sim/cuda/crash.hpp"
#include "sim/cuda/host/host_functions.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/host/watch.hpp"
#include "sim/cuda/in_process/body.hpp"
#include "sim/cuda/launch.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/device/code_store.hpp"
#include "sim/os/environment.hpp"
#include "sim/os/toolkit.hpp"
#include "sim/program/descendant_channel.hpp"
#include "sim/program/only_run.hpp"
#include "sim/program/ptxas.hpp"
#include "sim/program/run_channel.hpp"
#include "sim/report/text.hpp"

namespace gridlock::sim::cuda {
namespace {

enum ExitStatus : std::uint8_t { kClean = 0, kFindings = 1, kBadInput = 2, kInconclusive = 3 };

/// Who gets the result: nobody, the `gridlock run` that started this process, or a check further up.
enum class Standing : std::uint8_t { alone, checked, descendant };

constexpr const char* kHipAsCuda =
    "HIP source was checked as CUDA: with 32 lanes in a warp, under NVIDIA's rules, and not as an AMD GPU runs it";

struct Process {
  std::recursive_mutex lock{};
  RunRequest request{.options = {.fail_fast = false}, .in_place = {{.is_the_only_run = true}}};
  Standing standing = Standing::alone;
  bool is_fork = false;
  bool is_hip = false;
  pid_t device_user = 0;  ///< The process that has made the device, until its result is sent.
  bool is_fork_of_device_user = false;
  bool is_exiting = false;
  std::unique_ptr<VirtualDevice> device{};
  std::shared_ptr<CodeStore> code = std::make_shared<CodeStore>();
  InnerRun* inner = nullptr;
  std::uint64_t inner_launches = 0;
};

Process& process() {
  static Process the_process;
  return the_process;
}

RunResult result_so_far() {
  const InnerRun* const inner = process().inner;
  if (inner != nullptr && inner->result) return *inner->result;
  try {
    RunResult result = has_device() ? device().finish() : RunResult{};
    if (inner == nullptr) result.cost.launches += process().inner_launches;
    if (process().is_hip) {
      result.assumptions.emplace_back(kHipAsCuda);
      result.unchecked.emplace_back(kHipAsCuda);
    }
    return result;
  } catch (const std::exception& error) {
    return {.inconclusive_reason = fmt::format("the run's result could not be gathered: {}", error.what())};
  }
}

ExitStatus print_report(const RunResult& result) {
  if (result.bad_input) {
    std::fputs(fmt::format("gridlock: {}\n", printable(*result.bad_input)).c_str(), stderr);
    return kBadInput;
  }
  const Report report = report_of_only_run(result, run_options(), program_invocation_name);
  if (report.clean() && report.warnings.empty()) return kClean;
  std::fputs(render_text(report, {.colour = isatty(STDERR_FILENO) != 0, .points_to_explain = true}).c_str(), stderr);
  if (report.clean()) return kClean;
  return report.verdict == Verdict::findings ? kFindings : kInconclusive;
}

/// Returns the status that the process must exit with in place of its own, or `kClean`.
ExitStatus deliver(const RunResult& result, ProcessStage stage = ProcessStage::ended) {
  if (stage != ProcessStage::running) process().device_user = 0;
  if (process().standing == Standing::alone) return print_report(result);
  if (process().standing == Standing::checked) {
    send_result(result);
  } else {
    send_as_descendant(result, stage, process().is_fork);
  }
  return kClean;
}

void flush_output() {
  std::cout.flush();
  std::clog.flush();
  std::fflush(nullptr);
}

[[noreturn]] void end_with(const RunResult& result) {
  flush_output();
  const ExitStatus status = deliver(result);
  // Its parent must not take it for a success.
  if (process().standing == Standing::descendant) _exit(result.fails() ? kFindings : kInconclusive);
  _exit(status);
}

void stop_with(RunResult result) {
  if (process().inner == nullptr) end_with(result);
  if (is_run_over()) return;
  process().inner->result = std::move(result);
  stop_watching_run();
  hurry_body();
}

RunResult result_with_doubt(const std::string& reason) {
  RunResult result = result_so_far();
  if (!reason.empty()) {
    result.inconclusive_reason = reason;
    result.proof.is_deterministic = false;
  }
  return result;
}

void finish(bool flushes_output) {
  if (process().is_fork_of_device_user || (process().standing == Standing::descendant && !has_device())) return;
  const std::scoped_lock lock(runtime_lock());
  try {
    if (is_in_runtime() || is_in_host_function())
      end_process("the program exited from a host function that a stream was running");
    if (is_body_running()) end_process("the program exited in the middle of a `check_cuda`");
    const InRuntime in_runtime("exit");
    process().is_exiting = true;
    report_unread_refusals();
    if (has_device() && !is_run_over()) await_all();
    if (flushes_output) flush_output();
    if (const ExitStatus status = deliver(result_so_far()); status != kClean) _exit(status);
  } catch (...) {
    stop_run_by_exception();
    end_process();
  }
}

void finish_at_exit() {
  finish(/*flushes_output=*/true);
}

void take_request(std::optional<RunRequest> (*receive)(), Standing standing) {
  try {
    if (std::optional<RunRequest> request = receive()) {
      process().request = *std::move(request);
      process().standing = standing;
    }
  } catch (...) {
    stop_run_by_exception();
  }
}

void begin_fork() {
  const Standing parents = std::exchange(process().standing, Standing::alone);
  process().is_fork = true;
  process().is_fork_of_device_user = has_device();
  if (parents != Standing::alone && !has_device()) take_request(request_for_descendant, Standing::descendant);
}

/// The hook in the loader has added it for this process alone.
void take_runtime_out_of_preload() {
  const std::string list(environment_value("LD_PRELOAD").value_or(""));
  const std::string ours = fmt::format("{}:", kRuntimeLibrary);
  if (!list.starts_with(ours)) return;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): this is before `main`.
  list == ours ? unsetenv("LD_PRELOAD") : setenv("LD_PRELOAD", list.substr(ours.size()).c_str(), 1);
}

[[gnu::constructor]] void begin_process() {
  take_runtime_out_of_preload();
  take_request(request_from_environment, Standing::checked);
  if (process().standing == Standing::alone) take_request(request_for_descendant, Standing::descendant);
  pthread_atfork(nullptr, nullptr, begin_fork);
  std::at_quick_exit(finish_at_exit);
  watch_for_crashes();
}

/// The loader calls this after the program's exit handlers and static destructors, which may still use the device.
[[gnu::destructor]] void finish_at_unloading() {
  finish_at_exit();
}

}  // namespace

std::recursive_mutex& runtime_lock() {
  return process().lock;
}

InnerRun*& inner_run() {
  return process().inner;
}

bool is_run_over() {
  return process().inner != nullptr && process().inner->result;
}

HostServices services_of_process() {
  return {
      .resources_of = ask_ptxas, .can_take_snapshots = true, .on_finding = send_interim_result, .code = process().code};
}

unsigned gpus_of_process() {
  return process().request.options.gpus;
}

void note_inner_check(std::uint64_t launches) {
  constexpr Cover kCheckedByProgram = approximated("the program calls `check_cuda`, and judges those reports itself");
  process().inner_launches += launches;
  device().note(kCheckedByProgram);
  device().add_unchecked(kCheckedByProgram.gap);
}

const Options& run_options() {
  return process().inner != nullptr ? process().inner->options : process().request.options;
}

VirtualDevice& device() {
  if (process().inner != nullptr) return process().inner->device;
  if (!has_device()) {
    process().device = std::make_unique<VirtualDevice>(process().request, services_of_process());
    process().device_user = getpid();
    // If it is killed, its result must be missed.
    if (process().standing == Standing::descendant) deliver({}, ProcessStage::running);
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
  if (process().standing == Standing::alone || process().inner != nullptr) return;
  RunResult result = result_so_far();
  result.inconclusive_reason = "the program ended without running its exit handlers, so its last work was not checked";
  result.proof.is_deterministic = false;
  deliver(result, ProcessStage::running);
}

void send_result_of_crash() {
  deliver(result_so_far(), ProcessStage::crashed);
}

void stop_inner_run_at_finding() {
  if (process().inner == nullptr || !run_options().fail_fast) return;
  if (RunResult result = result_so_far(); result.fails()) stop_with(std::move(result));
}

void stop_run(const std::string& reason) {
  stop_with(result_with_doubt(reason));
}

void end_process(const std::string& reason) {
  end_with(result_with_doubt(reason));
}

void stop_run_by_exception() {
  try {
    throw;
  } catch (const RunOver&) {
    stop_run();
  } catch (const InputError& error) {
    RunResult result = result_so_far();
    result.bad_input = error.what();
    stop_with(std::move(result));
  } catch (const std::bad_alloc&) {
    stop_run("the simulator ran out of memory");
  } catch (const std::exception& error) {
    stop_run(fmt::format("an exception reached the runtime: {}", error.what()));
  } catch (...) {
    stop_run("an exception of an unknown type reached the runtime");
  }
}

}  // namespace gridlock::sim::cuda

// It is the usual way for a fork to end. The child of a `vfork` shares our memory, but has another id.
extern "C" void _exit(int status) {
  using namespace gridlock::sim::cuda;
  if (process().standing == Standing::descendant && process().device_user == getpid() && !is_in_runtime())
    finish(/*flushes_output=*/false);
  while (true) {
    syscall(SYS_exit_group, status);
  }
}

extern "C" void _Exit(int status) noexcept {
  _exit(status);
}

/// Our hip_runtime.h calls this before `main`.
extern "C" void __cudaNoteHipSource() {
  gridlock::sim::cuda::process().is_hip = true;
}

// The linker sends this library's own registrations of destructors here. Its static objects, and those of the simulator
// inside it, must outlive the program's, and `exit` would destroy them first.
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}

extern "C" int __wrap___cxa_thread_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}
