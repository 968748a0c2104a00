#include "sim/device/transfer.hpp"

#include <bit>
#include <cstring>

#include "sim/base/unsupported.hpp"

namespace gridlock::sim {
namespace {

std::byte* host_memory(Pointer pointer) {
  return std::bit_cast<std::byte*>(pointer);
}

/// Ends a transfer that touches freed memory.
struct Abandoned {};

class Transfer {
 public:
  Transfer(DeviceContext& device, WorkId id) : device_(device), id_(id) {}

  void run();

 private:
  void perform(const work::Copy& copy);
  void perform(const work::Fill& fill);
  void perform(const work::Free& free);
  void perform(const work::Discard& discard);
  void perform(const work::Computation& computation);
  std::byte* touch_rows(const work::Rows& rows, AccessKind kind, std::vector<Bytes>& touched);
  std::vector<std::byte*> touch_all(std::span<const work::Rows> all, AccessKind kind, std::vector<Bytes>& touched);
  std::optional<Bytes> touch(Pointer pointer, std::uint64_t bytes, AccessKind kind);
  void note_write(const Bytes& target, bool is_spoiled);
  void copy_row(const work::Copy& copy, std::uint64_t row);

  DeviceContext& device_;
  WorkId id_;
  bool is_checked_ = false;  ///< It is the last of the grids.
  SiteId site_ = 0;
};

void Transfer::run() {
  constexpr std::uint64_t kTransferNanoseconds = 1000;
  device_.begin_epoch_if_all_is_ordered();
  device_.queue.start(id_);
  Queued& queued = device_.queue.at(id_);
  // Mostly nothing can race with it, and the check would cost more than the copy.
  const bool is_alone = device_.state().grids.empty() && device_.queue.ready().empty() &&
                        device_.host.has_at_most_one_running() && queued.awaiter == device_.host.current &&
                        queued.awaiter != kNoHost;
  is_checked_ = !is_alone;
  if (is_checked_) device_.add_grid(id_, {.started = 1}, {});
  device_.state().now += 2;
  try {
    if (const auto* copy = std::get_if<work::Copy>(&queued.work)) perform(*copy);
    if (const auto* fill = std::get_if<work::Fill>(&queued.work)) perform(*fill);
    if (const auto* free = std::get_if<work::Free>(&queued.work)) perform(*free);
    if (const auto* discard = std::get_if<work::Discard>(&queued.work)) perform(*discard);
    if (const auto* computation = std::get_if<work::Computation>(&queued.work)) perform(*computation);
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): the checker has the fault.
  }
  if (!device_.epoch->running.empty()) device_.state().wake_parked();
  if (is_checked_) return device_.finish_grid(id_, static_cast<unsigned>(device_.state().grids.size() - 1));
  device_.surroundings.time.advance(kTransferNanoseconds);
  device_.queue.finish(id_, {}, device_.surroundings.time.nanoseconds());
}

/// Empty for the host's own memory.
std::optional<Bytes> Transfer::touch(Pointer pointer, std::uint64_t bytes, AccessKind kind) {
  constexpr std::uint64_t kBytesAsOneUnitOfWork = 256;
  device_.work += bytes / kBytesAsOneUnitOfWork;
  const std::optional<Address> address = device_.memory.address_of(pointer);
  if (!address) return std::nullopt;
  const Allocation& allocation = device_.memory.at(address->region);
  if (allocation.freed_by && allocation.kind == MemoryKind::registered) return std::nullopt;
  if (allocation.freed_by && !std::exchange(is_checked_, true)) device_.add_grid(id_, {.started = 1}, {});
  if (is_checked_) {
    if (site_ == 0) site_ = device_.surroundings.tables.sites.of_host_call(device_.queue.at(id_).call.locate);
    const Grid& grid = device_.state().grids.back();
    const ActorId actor = actor_of({.block = grid.first_block});
    if (allocation.freed_by) {
      device_.epoch->run.checker.on_fault({.violation = model::Violation::use_after_free,
                                           .thread = actor,
                                           .tick = device_.state().now,
                                           .site = site_,
                                           .address = address});
      throw Abandoned{};
    }
    device_.epoch->run.checker.on_transfer(
        {.thread = actor, .tick = device_.state().now, .site = site_, .kind = kind, .address = *address}, bytes,
        grid.clock);
  }
  if (kind == AccessKind::read) {
    device_.state().global.find(address->region)->notice_host_writes(static_cast<std::size_t>(address->offset), bytes);
  }
  const Bytes found = device_.state().global.bytes_at(*address, bytes);
  if (is_checked_ && kind == AccessKind::write) device_.state().global.end_strong_stores(found);
  return found;
}

void Transfer::note_write(const Bytes& target, bool is_spoiled) {
  const RegionId region = target.address.region;
  if (is_spoiled) {
    device_.spoiled.insert(region);
  } else if (target.data.size() == device_.memory.at(region).bytes) {
    device_.spoiled.erase(region);
  }
}

void Transfer::copy_row(const work::Copy& copy, std::uint64_t row) {
  const Pointer from = copy.source + (row * copy.source_pitch);
  const Pointer to = copy.target + (row * copy.target_pitch);
  const std::optional<Bytes> source = copy.staged.empty() ? touch(from, copy.bytes, AccessKind::read) : std::nullopt;
  const std::optional<Bytes> target = touch(to, copy.bytes, AccessKind::write);
  const std::byte* data = copy.staged.empty() ? host_memory(from) : &copy.staged[row * copy.source_pitch];
  const bool is_spoiled = source && device_.spoiled.contains(source->address.region);
  if (target) note_write(*target, is_spoiled);
  if (!target && is_checked_ && source)
    device_.copied_to_host += KeyBuilder().add(id_, row, key_of_bytes(source->data)).value();
  if (!target && device_.is_snapshot) return;
  std::byte* const destination = target ? target->data.data() : host_memory(to);
  std::memmove(destination, source ? source->data.data() : data, copy.bytes);
  const bool reaches_host = !target || device_.state().global.find(target->address.region)->host_bytes != nullptr;
  if (source && !is_spoiled && reaches_host && (source->any_flags() & flag::undefined) != 0) {
    device_.supervisor.on_unwritten_bytes(*source, {destination, copy.bytes}, device_.queue.at(id_).call);
  }
  if (!target) return;
  // What reaches the host has been poisoned instead.
  if (source && !reaches_host) {
    device_.state().global.undefined.copy(*source, *target);
  } else {
    std::ranges::fill(target->flags, 0);
  }
}

void Transfer::perform(const work::Copy& copy) {
  for (std::uint64_t row = 0; row < copy.rows && copy.bytes != 0; ++row) {
    copy_row(copy, row);
  }
}

void Transfer::perform(const work::Fill& fill) {
  for (std::uint64_t row = 0; row < fill.rows && fill.bytes != 0; ++row) {
    const Pointer to = fill.target + (row * fill.pitch);
    const std::optional<Bytes> target = touch(to, fill.bytes, AccessKind::write);
    if (target) note_write(*target, false);
    if (!target && device_.is_snapshot) continue;
    std::fill_n(target ? target->data.data() : host_memory(to), fill.bytes, fill.value);
    if (target) std::ranges::fill(target->flags, 0);
  }
}

void Transfer::perform(const work::Free& free) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the host has checked the pointer.
  const RegionId region = device_.memory.address_of(free.base).value().region;
  touch(free.base, device_.memory.at(region).bytes, AccessKind::write);
  device_.memory.free(region, device_.queue.at(id_).call, device_.state().global);
}

void Transfer::perform(const work::Discard& discard) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the host has checked the pointer.
  const RegionId region = device_.memory.address_of(discard.base).value().region;
  if (device_.memory.at(region).freed_by) device_.memory.revive(region, device_.state().global);
  const std::optional<Bytes> target = touch(discard.base, device_.memory.at(region).bytes, AccessKind::write);
  if (target) std::ranges::fill(target->flags, flag::undefined);
}

std::byte* Transfer::touch_rows(const work::Rows& rows, AccessKind kind, std::vector<Bytes>& touched) {
  const std::size_t first = touched.size();
  for (std::uint64_t row = 0; row < rows.rows && rows.bytes != 0; ++row) {
    if (const std::optional<Bytes> bytes = touch(rows.base + (row * rows.pitch), rows.bytes, kind))
      touched.push_back(*bytes);
  }
  return touched.size() > first ? touched[first].data.data() : host_memory(rows.base);
}

/// Returns where each starts in this process.
std::vector<std::byte*> Transfer::touch_all(std::span<const work::Rows> all, AccessKind kind,
                                            std::vector<Bytes>& touched) {
  std::vector<std::byte*> starts(all.size());
  std::ranges::transform(all, starts.begin(), [&](const work::Rows& rows) { return touch_rows(rows, kind, touched); });
  return starts;
}

void Transfer::perform(const work::Computation& computation) {
  std::vector<Bytes> read;
  std::vector<Bytes> written;
  const std::vector<std::byte*> inputs = touch_all(computation.reads, AccessKind::read, read);
  const std::vector<std::byte*> outputs = touch_all(computation.writes, AccessKind::write, written);
  const bool is_undefined =
      std::ranges::any_of(read, [](const Bytes& bytes) { return (bytes.any_flags() & flag::undefined) != 0; });
  if (computation.rest) {
    if (is_undefined)
      throw Unsupported("a library's call whose factors or addresses were never written is not supported");
    return perform(computation.rest(inputs));
  }
  const bool is_spoiled =
      std::ranges::any_of(read, [this](const Bytes& bytes) { return device_.spoiled.contains(bytes.address.region); });
  ++device_.computations;
  computation.run(inputs, outputs);
  for (const Bytes& target : written) {
    note_write(target, is_spoiled);
    std::ranges::fill(target.flags, is_undefined ? flag::undefined : 0);
  }
}

}  // namespace

void run_transfer(DeviceContext& device, WorkId id) {
  Transfer(device, id).run();
}

}  // namespace gridlock::sim
