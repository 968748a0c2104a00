// What a host asks of a device: memory, and work to queue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "gridlock/detail/element.hpp"
#include "gridlock/report.hpp"
#include "model/device.hpp"
#include "sim/ptx/cluster_directives.hpp"

namespace gridlock::sim {

/// An address as the program sees it.
using Pointer = std::uint64_t;

/// A call that the host program made. Finding its line is slow, so that waits until a report needs it.
struct HostCall {
  std::string function{};                           ///< "cudaMemcpyAsync"
  std::function<std::vector<Location>()> locate{};  ///< The program's own line first. It may be empty.
  bool made_graph_node = false;                     ///< Its work runs as a node of a graph, at each launch.
};

enum class MemoryKind : std::uint8_t { device, pinned, managed, registered, variable, constant };

constexpr bool is_host_accessible(MemoryKind kind) {
  return kind == MemoryKind::pinned || kind == MemoryKind::registered || kind == MemoryKind::managed;
}

struct Allocation {
  MemoryKind kind = MemoryKind::device;
  std::uint64_t bytes = 0;
  Pointer base = 0;    ///< Given only where the host has chosen it: for registered memory, and for `cuMemMap`.
  std::string name{};  ///< If empty, reports make one up from `made_by`.
  detail::Element element{};
  HostCall made_by{};
  std::optional<HostCall> freed_by{};
  std::uint8_t skew = 0;  ///< As in Region.
  bool is_of_device_heap = false;
  unsigned device = 0;  ///< The one that holds it, or that was current when the host made it.
};

using ModuleId = std::uint32_t;

struct KernelId {
  ModuleId module = 0;
  std::uint32_t function = 0;

  auto operator<=>(const KernelId&) const = default;
};

struct KernelFacts {
  std::string name{};  ///< As in the PTX.
  std::vector<std::uint64_t> parameter_bytes{};
  std::vector<std::uint32_t> parameter_offsets{};
  std::uint64_t static_shared_bytes = 0;
  std::uint64_t local_bytes = 0;
  unsigned target = 0;  ///< 90 for sm_90.
  std::optional<Dim3> max_threads{};
  std::optional<Dim3> required_threads{};
  ptx::ClusterDirectives cluster{};
  unsigned barriers = 0;
  bool uses_heap = false;

  [[nodiscard]] model::BlockNeeds needs(const Launch& launch, unsigned registers,
                                        std::optional<unsigned> carveout) const {
    return {.threads = static_cast<unsigned>(launch.block.count()),
            .registers = registers,
            .shared_bytes = static_shared_bytes + launch.shared_bytes,
            .cluster_blocks = static_cast<unsigned>(launch.cluster.count()),
            .barriers = barriers,
            .carveout = carveout};
  }
};

/// From 1, in the order of queueing.
using WorkId = std::uint64_t;

/// A thread of the host, or one call of a host function.
using HostId = std::uint32_t;
constexpr HostId kNoHost = 0;
constexpr HostId kFirstHost = 1;

namespace work {

/// Does nothing, but others can follow it.
struct Marker {};

/// `launch` is one that the device accepts. Its `registers` are not used.
struct Kernel {
  KernelId kernel{};
  Launch launch{};
  std::vector<std::vector<std::byte>> arguments{};
  WorkId may_overlap = 0;  ///< For a dependent launch: the work before it, which it follows only from its wait on.
  bool is_explicit_cluster = false;    ///< Its cluster was given, if only as one block.
  std::optional<unsigned> carveout{};  ///< As in BlockNeeds.
  unsigned sync_domain = 0;
  unsigned device = 0;

  // In bytes. Empty where there is no host to set them.
  std::optional<std::uint32_t> stack_limit{};
  std::optional<std::uint64_t> heap_limit{};

  bool is_checked = true;  ///< Otherwise it only computes.
};

/// `rows` runs of `bytes`. Each end lies inside one allocation, or else is the host's own memory.
struct Copy {
  Pointer target = 0;
  Pointer source = 0;
  std::uint64_t bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t target_pitch = 0;
  std::uint64_t source_pitch = 0;
  std::vector<std::byte> staged{};  ///< If not empty, it stands in for the memory at `source`.
};

struct Fill {
  Pointer target = 0;
  std::byte value{};
  std::uint64_t bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t pitch = 0;
};

/// `base` is that of an allocation.
struct Free {
  Pointer base = 0;
};

/// A write of the whole allocation at `base` that leaves it undefined, as when a stream's order hands it out.
struct Discard {
  Pointer base = 0;
};

/// `rows` runs of `bytes`, inside one allocation or in the host's own memory.
struct Rows {
  Pointer base = 0;
  std::uint64_t bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t pitch = 0;
};

/// A library's work, which `run` does on the CPU. If anything that it reads is undefined, so is all that it writes.
struct Computation {
  std::vector<Rows> reads{};
  std::vector<Rows> writes{};

  /// It is given where each of those starts in this process.
  std::function<void(std::span<std::byte* const> inputs, std::span<std::byte* const> outputs)> run{};

  /// If set, it stands in for `run`: from what was read it makes the rest of the work, whose addresses were not known
  /// before.
  std::function<Computation(std::span<std::byte* const> inputs)> rest{};
};

/// The host runs it: see `VirtualDevice::take_host_function`.
struct HostFunction {
  std::function<void()> run;
};

}  // namespace work

using Work = std::variant<work::Marker, work::Kernel, work::Copy, work::Fill, work::Free, work::Discard,
                          work::Computation, work::HostFunction>;

}  // namespace gridlock::sim
