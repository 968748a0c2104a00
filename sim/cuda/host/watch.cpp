#include "sim/cuda/host/watch.hpp"

#include <pthread.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "sim/cuda/host/access_sites.hpp"
#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/host_functions.hpp"
#include "sim/cuda/host/traps.hpp"
#include "sim/cuda/host/turns.hpp"
#include "sim/cuda/host/twin_pages.hpp"
#include "sim/cuda/memory.hpp"

namespace gridlock::sim::cuda {
namespace {

struct Watch {
  std::size_t allocations_seen = 0;
  WorkId last_work = 0;
  bool was_alone = true;
  bool must_close = false;
  bool has_run_device = false;  ///< Which may have freed memory.
  bool has_sampled_pages = false;

  // Since the last call of the runtime.
  std::uint64_t accesses = 0;
  std::optional<std::uint64_t> accesses_at_advance{};
};

Watch watch;

// Even a thread that makes no call may touch that memory, and gets its locks in an order that is not searched.
constexpr Cover kThreadsBesideSharedMemory =
    approximated("the host has several threads, and memory that it shares with the device");

thread_local bool serves_call = false;

bool is_alone() {
  return device().host_actors().has_at_most_one_running();
}

void note_partial_check(std::string what) {
  device().note(kHostPartlyChecked);
  device().add_unchecked(std::move(what));
}

bool is_on_a_stack(const Allocation& allocation) {
  return std::ranges::any_of(program_threads(), [&](const ProgramThread& thread) {
    pthread_attr_t attributes{};
    void* lowest = nullptr;
    std::size_t size = 0;
    if (thread.id == 0 || pthread_getattr_np(thread.handle, &attributes) != 0) return false;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return allocation.base - pointer_of(lowest) < size;
  });
}

/// Its buffer may share a page with registered memory, and `printf` would lose what it could not write from there.
void move_standard_output_off_heap() {
  static std::array<char, BUFSIZ> buffer;
  static bool is_moved = false;
  const std::size_t size = __fbufsize(stdout);
  if (std::exchange(is_moved, true) || size == 1) return;
  const bool is_by_line = __flbf(stdout) != 0 || (size == 0 && isatty(STDOUT_FILENO) != 0);
  std::fflush(stdout);
  std::setvbuf(stdout, buffer.data(), is_by_line ? _IOLBF : _IOFBF, buffer.size());
}

/// Returns whether any is new.
bool follow_allocations() {
  if (std::exchange(watch.has_run_device, false)) shared_pages().drop_freed();
  bool has_new = false;
  for (const Allocation* const allocation : device().allocations_from(watch.allocations_seen)) {
    ++watch.allocations_seen;
    if (!is_host_accessible(allocation->kind) || allocation->freed_by || allocation->bytes == 0) continue;
    if (!can_trap_accesses()) device().refuse("pinned or managed memory on a host that is not x86-64");
    // A trap needs the stack that it would close.
    if (allocation->kind == MemoryKind::registered && is_on_a_stack(*allocation)) {
      device().refuse("`cudaHostRegister` of a local variable, whose accesses by the host cannot be checked,");
    }
    if (allocation->kind == MemoryKind::registered) move_standard_output_off_heap();
    shared_pages().add(*allocation);
    has_new = true;
  }
  return has_new;
}

/// The pages round `pages` that allow as much as they do, as far as finished work goes.
ByteRange widened(const SharedBuffer& buffer, ByteRange pages, ByteRange bounds, Leave leave) {
  // Looking costs a little for each page, and so does each trap.
  constexpr std::uint64_t kMostBytesAtOnce = std::uint64_t{4} << 20;
  const auto allows = [&](Pointer page) {
    const ByteRange whole{page, page + kPageBytes};
    return bounds.holds(whole) && buffer.leave_at(page) < leave &&
           device().host_accesses().leave_after_finished_work(whole.within(buffer.bytes)) >= leave;
  };
  const ByteRange asked = pages;
  while (pages.end - asked.end < kMostBytesAtOnce && allows(pages.end)) {
    pages.end += kPageBytes;
  }
  while (asked.first - pages.first < kMostBytesAtOnce && allows(pages.first - kPageBytes)) {
    pages.first -= kPageBytes;
  }
  return pages;
}

enum class Opening : std::uint8_t { widely, only_these_pages };

/// Opens the pages if the calling actor follows all that has touched them, and no queued copy will.
bool open_for(SharedBuffer& buffer, const Touch& touch, Opening opening) {
  const HostAccesses& accesses = device().host_accesses();
  ByteRange pages = pages_round(touch.bytes).within(buffer.pages);
  const std::optional<ByteRange> clear = accesses.clear_of_transfers(pages.within(buffer.bytes), buffer.pages);
  if (!clear) return false;
  Leave leave = accesses.leave_after_finished_work(pages.within(buffer.bytes));
  if (leave < touch.needs()) return false;
  if (opening == Opening::widely) {
    pages = widened(buffer, pages, *clear, leave);
  } else {
    leave = touch.needs();
  }
  shared_pages().set(buffer, pages, leave);
  return true;
}

bool open_if_nothing_can_race(const Touch& touch) {
  if (!is_alone() || device().host_accesses().has_unfinished_code()) return false;
  bool is_open = true;
  shared_pages().for_each_near(touch.bytes,
                               [&](SharedBuffer& buffer) { is_open &= open_for(buffer, touch, Opening::widely); });
  return is_open;
}

/// A load waits a little, so that a poll is seen to repeat before its flag is set. Kernels that stay unfinished wait
/// for the host, and get a turn only now and then.
bool is_time_to_advance(const Touch& touch, bool is_poll) {
  constexpr std::uint64_t kLoadsBeforeAdvance = 16;
  constexpr std::uint64_t kAccessesBetweenAdvances = 256;
  if (is_in_host_function() || !device().host_accesses().has_unfinished_work()) return false;
  if (is_poll) return true;
  if (watch.accesses_at_advance) return watch.accesses >= *watch.accesses_at_advance + kAccessesBetweenAdvances;
  // A host function that has not run by the exit never will.
  if (device().unfinished_host_functions() != 0) return true;
  return touch.kind != AccessKind::read || !touch.is_scalar || watch.accesses >= kLoadsBeforeAdvance;
}

void advance_device(bool is_poll) {
  watch.accesses_at_advance = watch.accesses;
  run_device([&] { device().advance(is_poll); });
  if (start_host_functions()) let_others_settle();
  renew_guards();
}

/// With several threads, a later launch by any of them may race with what this one does now. To see each access would
/// take too long, so past a budget only its first in each page is checked, until it next synchronizes.
void sample_pages(const Touch& touch) {
  if (is_alone() || device().host_accesses().has_running_kernel()) return;
  shared_pages().for_each_near(touch.bytes, [&](SharedBuffer& buffer) {
    if (!open_for(buffer, touch, Opening::only_these_pages) || std::exchange(watch.has_sampled_pages, true)) return;
    note_partial_check(
        "while several host threads or host functions run, a long loop over pinned or managed memory is "
        "checked only at its first access to each page");
  });
}

void open_for_loop_of_stores(SharedBuffer& buffer, const HostAccess& store) {
  const HostAccesses& accesses = device().host_accesses();
  const ByteRange page = pages_round(store.bytes);
  if (!is_alone() || accesses.has_unfinished_work() || page.size() != kPageBytes) return;
  const bool is_only_read = accesses.leave_after_finished_work(page.within(buffer.bytes)) == Leave::read;
  if (is_only_read) open_with_twin(buffer, page, store.site);
}

bool is_allowed(const Touch& touch) {
  return shared_pages().leave_for(touch.bytes) >= touch.needs();
}

/// Whether the access cannot race, in which case its pages now allow it. It checks nothing.
bool make_way_for(const Touch& touch) {
  if (is_allowed(touch)) return true;
  if (!open_if_nothing_can_race(touch) && is_time_to_advance(touch, /*is_poll=*/false))
    advance_device(/*is_poll=*/false);
  return is_allowed(touch) || (open_if_nothing_can_race(touch) && is_allowed(touch));
}

}  // namespace

void renew_guards() {
  if (!has_device() || is_run_over()) return;
  try {
    watch.must_close |= follow_allocations();
    SharedPages& pages = shared_pages();
    if (pages.empty()) return;
    if (has_several_threads()) device().note(kThreadsBesideSharedMemory);
    if (device().host_accesses().is_quiet()) {
      watch.must_close = true;
      return pages.open_all();
    }
    watch.must_close |= std::exchange(watch.last_work, device().last_work()) != device().last_work();
    watch.must_close |= std::exchange(watch.was_alone, is_alone()) != is_alone();
    if (!std::exchange(watch.must_close, false)) return;
    if (!is_alone()) {
      pages.give_aliases([](const SharedBuffer& buffer) {
        device().reach_through(*buffer.allocation,
                               static_cast<std::byte*>(address_of(buffer.through_alias(buffer.bytes.first))));
      });
    }
    catch_traps();
    pages.close_all();
    watch.has_sampled_pages = false;
  } catch (...) {
    stop_run_by_exception();
  }
}

void check_unseen_stores() {
  try {
    settle_twins();
  } catch (...) {
    stop_run_by_exception();
  }
}

void stop_watching() {
  shared_pages().open_edges();
  shared_pages().open_all();
}

void stop_watching_run() {
  forget_twins();
  stop_watching();
}

void forget_watched_pages() {
  stop_watching_run();
  shared_pages().clear([](const SharedBuffer& buffer) {
    device().reach_through(*buffer.allocation, static_cast<std::byte*>(address_of(buffer.bytes.first)));
  });
  watch = {};
  serves_call = false;
}

void end_sampling() {
  watch.must_close |= watch.has_sampled_pages;
}

// Another thread could close the pages during the call.
bool make_way_for_system_call(const Touch& touch) {
  return is_alone() && make_way_for(touch);
}

void check_on_programs_behalf(const Touch& touch) {
  if (!std::exchange(serves_call, false)) return;
  AccessSite site;
  shared_pages().for_each_near(touch.bytes, [&](const SharedBuffer& buffer) {
    if (touch.bytes.overlaps(buffer.bytes)) device().check(site.access_for(touch, touch.bytes.within(buffer.bytes)));
  });
  serves_call = true;
}

ServedCall::ServedCall() {
  watch.accesses = 0;
  watch.accesses_at_advance.reset();
  forget_callers();
  end_sampling();
  serves_call = true;
}

ServedCall::~ServedCall() {
  serves_call = false;
}

bool meet(const Touch& touch) {
  if (device().is_late()) device().end_for_lack_of_time();
  AccessSite& site = access_site_of(touch);
  const bool is_poll = site.note(touch);
  if (is_poll && is_time_to_advance(touch, is_poll)) advance_device(is_poll);
  if (make_way_for(touch)) return true;
  ++watch.accesses;
  shared_pages().for_each_near(touch.bytes, [&](SharedBuffer& buffer) {
    if (!touch.bytes.overlaps(buffer.bytes)) return;
    const HostAccess access = site.access_for(touch, touch.bytes.within(buffer.bytes));
    device().check(access);
    if (touch.kind != AccessKind::read && site.is_in_long_loop()) open_for_loop_of_stores(buffer, access);
    if (buffer.is_registered() && !is_alone()) {
      note_partial_check(
          "while several host threads use registered memory at once, some of their accesses may go unseen");
    }
  });
  if (!is_poll && site.has_spent_budget()) sample_pages(touch);
  return is_allowed(touch);
}

DeviceRun::DeviceRun() : served_call_(std::exchange(serves_call, false)) {
  SharedPages& pages = shared_pages();
  host_actors();
  if (pages.empty()) return;
  if (!is_alone() && pages.has_registered()) cpu_time_of_others_ = cpu_time_of_others();
  if (std::exchange(watch.has_sampled_pages, false)) pages.close_all();
  pages.open_all_without_alias();
}

DeviceRun::~DeviceRun() {
  serves_call = served_call_;
  watch.has_run_device = true;
  watch.must_close = true;
}

void DeviceRun::require_undisturbed() const {
  if (cpu_time_of_others_ && cpu_time_of_others_ != cpu_time_of_others()) {
    device().refuse("registered memory that the device uses while another host thread computes");
  }
}

}  // namespace gridlock::sim::cuda
