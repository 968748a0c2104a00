#include "sim/cuda/in_process/inner_runs.hpp"

#include "sim/cuda/grants.hpp"
#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/host_functions.hpp"
#include "sim/cuda/host/threads.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/host/watch.hpp"
#include "sim/cuda/launch.hpp"
#include "sim/cuda/registry.hpp"

namespace gridlock::sim::cuda {
namespace {

constexpr std::string_view kCheckCuda = "check_cuda";

bool is_device_set_aside = false;

}  // namespace

InnerRuns::InnerRuns() {
  if (is_fork_of_device_user()) throw InputError("a fork cannot use CUDA once its parent has");
  const std::unique_lock lock = lock_runtime();
  if (is_in_runtime() || is_in_host_function() || std::exchange(is_device_set_aside, true)) {
    throw InputError("`check_cuda` cannot be called while another check runs, or from a host function");
  }
  device();
  enter_with_lock(kCheckCuda, [] {
    load_managed_variables();
    await_all();
    dismiss_serving_thread();
  });
}

InnerRuns::~InnerRuns() {
  const std::unique_lock lock = lock_runtime();
  drop_run();
  for (const TableAside& table : tables_) {
    table.put_back();
  }
  enter_with_lock(kCheckCuda, [this] { note_inner_check(launches_); });
  is_device_set_aside = false;
}

void InnerRuns::set_aside(bool is_lent) {
  forget_watched_pages();
  tables_ = set_tables_aside();
  image_ = device().image([](Pointer base) { return grants().contains(base); });
  image_.memory.is_lent = is_lent;
}

void InnerRuns::begin(const RunRequest& request, HostServices services) {
  if (tables_.empty()) set_aside(/*is_lent=*/true);
  drop_run();
  forget_watched_pages();
  for (const TableAside& table : tables_) {
    table.start_anew();
  }
  run_ = std::make_unique<InnerRun>(request, std::move(services));
  run_->device.start_from(image_);
  inner_run() = run_.get();
  move_threads_to_inner_run();
  enter_with_lock(kCheckCuda, require_loaded_code_to_suit_device);
}

RunResult InnerRuns::finish(bool runs_queued_work) {
  enter_with_lock(kCheckCuda, [&] {
    if (is_run_over() || !runs_queued_work) return;
    report_unread_refusals();
    await_all();
  });
  stop_run();
  enter_with_lock(kCheckCuda, dismiss_serving_thread);
  RunResult result = std::exchange(run_->result, RunResult{}).value_or(RunResult{});
  launches_ += result.cost.launches;
  return result;
}

void InnerRuns::go_on(const RunRequest& request, HostServices services) {
  set_aside(/*is_lent=*/false);
  begin(request, std::move(services));
  image_ = {};
}

void InnerRuns::drop_run() {
  if (!run_) return;
  forget_watched_pages();
  inner_run() = nullptr;
  run_.reset();
  move_threads_back();
}

}  // namespace gridlock::sim::cuda
