// A device for one schedule of a host program. Work is queued, and runs when the host waits for it or lets it.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/device.hpp"
#include "sim/device/host_accesses.hpp"
#include "sim/device/host_actors.hpp"
#include "sim/device/host_services.hpp"
#include "sim/device/work.hpp"
#include "sim/engine/proof_cover.hpp"
#include "sim/search/run_result.hpp"

namespace gridlock::ptx {
struct Module;
}  // namespace gridlock::ptx

namespace gridlock::sim {

struct DeviceImage;

/// The run is not to go on. All that is left to do is `VirtualDevice::finish`.
struct RunOver {};

/// One thread at a time may call it. Any call but `finish` may throw RunOver, or InputError for PTX that is not valid.
class VirtualDevice {
 public:
  VirtualDevice(const RunRequest& request, HostServices services);
  VirtualDevice(const VirtualDevice&) = delete;
  VirtualDevice& operator=(const VirtualDevice&) = delete;
  ~VirtualDevice();

  [[nodiscard]] const model::DeviceLimits& limits() const;

  /// What has run so far has left this. Of freed allocations it has only those that `keeps_freed` names.
  [[nodiscard]] DeviceImage image(const std::function<bool(Pointer)>& keeps_freed) const;

  /// Only as the first call.
  void start_from(const DeviceImage& image);

  /// `name` is for messages, and for lines that have no `.loc`.
  ModuleId load(const ModuleText& text, std::string name);
  ModuleId load(std::string_view ptx, std::string name) { return load(ModuleText{.ptx = ptx}, std::move(name)); }
  [[nodiscard]] const ptx::Module& syntax_of(ModuleId module) const;
  [[nodiscard]] std::optional<KernelId> find_kernel(ModuleId module, std::string_view name) const;

  /// A `__device__`, `__constant__` or `__managed__` variable. It is an allocation of its own.
  [[nodiscard]] std::optional<Pointer> find_variable(ModuleId module, std::string_view name) const;
  const KernelFacts& facts(KernelId kernel);

  /// This can take seconds the first time, so ask only if the answer matters.
  unsigned registers(KernelId kernel);

  /// Aligned to 256 bytes, at the same address in every run, and never at one that was used before. Device memory
  /// starts undefined, and the host cannot touch it. Pinned and managed memory is the host's too, and
  /// managed memory also starts undefined.
  Pointer allocate(Allocation allocation);

  /// Allocations will lie from this address on. Call it before there are any.
  void allocate_from(Pointer first);

  /// From now on, a kernel on a device whose bit is set faults if it touches the allocation at `base`.
  void bar_devices(Pointer base, std::uint32_t devices);

  /// The allocation at `base` itself, for a host that sets it up unseen before it queues any work.
  [[nodiscard]] Bytes bytes_of(Pointer base);

  /// Calls `look` at the end of each epoch, while the race check still remembers its accesses.
  void watch_epochs(std::function<void(const DeviceContext&)> look);

  /// Frees all that kernels have allocated.
  void empty_heap(const HostCall& call);

  /// The allocation that holds `pointer`, freed or not. The result is valid until the next `allocate`.
  [[nodiscard]] const Allocation* allocation_at(Pointer pointer) const;

  /// "`d_in` (512 bytes from cudaMalloc at a.cu:25)".
  [[nodiscard]] std::string describe(const Allocation& allocation) const;

  /// `work` follows each of `after`, where 0 stands for nothing, and all that the calling actor knows of.
  WorkId enqueue(Work work, std::vector<WorkId> after, HostCall call);

  /// Runs until these are done. Other work may or may not run. False only if a host function must be run first.
  bool wait(std::span<const WorkId> awaited);
  bool wait_for_all() { return wait(unawaited()); }

  /// The same, but false also if kernels may be waiting for another thread of the host.
  bool wait_beside_others(std::span<const WorkId> awaited);

  /// Whether these are done, which the host then knows. Asking again and again makes them so.
  bool query(std::span<const WorkId> awaited);

  /// Runs what it can of all that is queued. The host learns nothing by that. `is_polled`: it waits for a kernel's
  /// store.
  void advance(bool is_polled);

  /// What the calling actor has yet to wait for.
  [[nodiscard]] std::vector<WorkId> unawaited() const;
  [[nodiscard]] bool has_unawaited_work() const { return !unawaited().empty(); }
  [[nodiscard]] WorkId last_work() const;
  [[nodiscard]] bool has_launched() const;
  [[nodiscard]] bool is_late() const;
  [[noreturn]] void end_for_lack_of_time();

  struct HostFunction {
    WorkId work = 0;
    HostId actor = kNoHost;
    std::function<void()> run{};
  };

  /// How many are queued or running, and how many of those are due to be taken.
  [[nodiscard]] std::size_t unfinished_host_functions() const;
  [[nodiscard]] bool has_due_host_function() const;

  /// One that is due. The work behind it waits until it is finished.
  std::optional<HostFunction> take_host_function();
  void finish(const HostFunction& function);

  [[nodiscard]] HostActors& host_actors();
  [[nodiscard]] HostAccesses& host_accesses();
  void check(const HostAccess& access);

  /// The allocations from the `first` on, in the order in which they were made. They stay where they are.
  [[nodiscard]] std::vector<const Allocation*> allocations_from(std::size_t first) const;

  /// From now on the device reaches this allocation at `alias`, which maps the same pages.
  void reach_through(const Allocation& allocation, std::byte* alias);

  /// Which of these threads of the host makes the next call. There are at least two, in ascending order.
  unsigned next_host_thread(std::span<const unsigned> waiting);

  /// When work that is done ended, in virtual nanoseconds.
  [[nodiscard]] std::uint64_t end_time(WorkId work) const;

  // What the host's own calls do wrong. After a finding the program goes on, so that it sees its error code.
  void add_finding(Finding finding);
  void add_warning(Finding warning);

  /// For one that has become a finding.
  void withdraw_warning(std::string_view code, const std::vector<Location>& locations);

  /// The calling actor uses the runtime, or memory that the device shares.
  void note_use_by_host();

  /// Says in the report what was left out of the check.
  void add_unchecked(std::string what);

  /// Of something that the host has done.
  void note(const Cover& cover);

  /// Ends the run as inconclusive. `what` names the missing thing: "cudaGraphLaunch".
  [[noreturn]] void refuse(std::string_view what);

  /// It runs nothing more: call `wait_for_all` first, if the program ended by itself. It may be called again later.
  RunResult finish();

  /// Reaches a new height when there may be a new finding or warning, and costs far less than `finish`.
  [[nodiscard]] std::size_t news_mark() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Runs `host` against a new device, and then the work that it left queued.
RunResult run_in_process(const RunRequest& request, const HostServices& services,
                         const std::function<void(VirtualDevice&)>& host);

}  // namespace gridlock::sim
