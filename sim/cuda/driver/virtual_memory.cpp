// Virtual memory. Each mapping is an allocation at the address that the program chose, from when it is made accessible.
#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/current_device.hpp"
#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/peers.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/properties.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/device/device_memory.hpp"

using namespace gridlock::sim::cuda;

namespace gridlock::sim::cuda {
namespace {

constexpr std::uint64_t kGranule = 2 << 20;

struct PhysicalMemory {
  std::uint64_t bytes = 0;
  CUmemAllocationProp properties{};
  unsigned references = 1;
  bool is_mapped = false;
  Pointer kept_at = 0;  ///< An allocation that has its contents, from one mapping to the next.
};

struct Mapping {
  CUmemGenericAllocationHandle memory = 0;
  std::uint64_t bytes = 0;
  DeviceSet devices = 0;  ///< Those that may use it.
  bool is_allocated = false;
};

struct VirtualMemory {
  Pointer next = kFirstReservedAddress;
  std::map<Pointer, std::uint64_t> reservations{};
  std::map<Pointer, Mapping> mappings{};
  std::vector<PhysicalMemory> physical{};  ///< A handle counts from 1.
};

VirtualMemory& virtual_memory() {
  static VirtualMemory the_memory;
  return the_memory;
}

const RunTable kVirtualMemoryTable = inherited_table(virtual_memory);

void require_granules(std::uint64_t start, std::uint64_t bytes) {
  require(bytes != 0 && (start | bytes) % kGranule == 0 && start + bytes > start);
}

unsigned device_at(const CUmemLocation& location) {
  require(number_of(location.type) != CU_MEM_LOCATION_TYPE_INVALID);
  if (number_of(location.type) != CU_MEM_LOCATION_TYPE_DEVICE) device().refuse("virtual memory on the host");
  return checked_device(location.id);
}

PhysicalMemory& physical_at(CUmemGenericAllocationHandle handle) {
  std::vector<PhysicalMemory>& all = virtual_memory().physical;
  require(handle - 1 < all.size() && all[handle - 1].references != 0);
  return all[handle - 1];
}

/// Null if no mapping overlaps the range.
Mapping* mapping_within(Pointer start, std::uint64_t bytes) {
  const auto beyond = virtual_memory().mappings.lower_bound(start + bytes);
  if (beyond == virtual_memory().mappings.begin()) return nullptr;
  auto& [base, mapping] = *std::prev(beyond);
  return base + mapping.bytes > start ? &mapping : nullptr;
}

/// The starts of the mappings that make up exactly this range.
std::vector<Pointer> mappings_of(Pointer start, std::uint64_t bytes) {
  require_granules(start, bytes);
  std::vector<Pointer> bases;
  Pointer next = start;
  for (; next < start + bytes; next += virtual_memory().mappings.at(next).bytes) {
    require(virtual_memory().mappings.contains(next));
    bases.push_back(next);
  }
  require(next == start + bytes);
  return bases;
}

/// Work that follows only what the host has waited for, since these calls do not wait for the device.
class Upkeep {
 public:
  void move_contents(Pointer target, Pointer source, std::uint64_t bytes) {
    add(work::Copy{.target = target, .source = source, .bytes = bytes});
    free(source);
  }

  void free(Pointer base) { add(work::Free{base}); }

  void finish() const {
    if (last_ != 0) await({&last_, 1});
  }

 private:
  void add(Work work) { last_ = device().enqueue(std::move(work), {last_}, this_call()); }

  WorkId last_ = 0;
};

Pointer allocate_for(const PhysicalMemory& memory, Pointer base) {
  return device().allocate({.bytes = memory.bytes,
                            .base = base,
                            .made_by = this_call(),
                            .device = static_cast<unsigned>(memory.properties.location.id)});
}

void set_access(Pointer base, std::span<const CUmemAccessDesc> grants, Upkeep& upkeep) {
  Mapping& mapping = virtual_memory().mappings.at(base);
  for (const CUmemAccessDesc& grant : grants) {
    const DeviceSet bit = only_device(device_at(grant.location));
    if (number_of(grant.flags) == CU_MEM_ACCESS_FLAGS_PROT_READ) device().refuse("a mapping that is read-only");
    require(number_of(grant.flags) == CU_MEM_ACCESS_FLAGS_PROT_READWRITE || number_of(grant.flags) == 0);
    mapping.devices = number_of(grant.flags) != 0 ? mapping.devices | bit : mapping.devices & ~bit;
  }
  if (mapping.is_allocated && mapping.devices == 0) device().refuse("taking all access to a mapping away");
  if (mapping.devices == 0) return;
  if (!std::exchange(mapping.is_allocated, true)) {
    PhysicalMemory& memory = virtual_memory().physical.at(mapping.memory - 1);
    allocate_for(memory, base);
    if (memory.kept_at != 0) upkeep.move_contents(base, std::exchange(memory.kept_at, 0), memory.bytes);
  }
  keep_to(mapping.devices, base);
}

void unmap(Pointer base, Upkeep& upkeep) {
  const Mapping mapping = virtual_memory().mappings.extract(base).mapped();
  PhysicalMemory& memory = virtual_memory().physical.at(mapping.memory - 1);
  memory.is_mapped = false;
  if (!mapping.is_allocated) return;
  if (memory.references == 0) return upkeep.free(base);
  memory.kept_at = allocate_for(memory, 0);
  upkeep.move_contents(memory.kept_at, base, memory.bytes);
}

Pointer reserve(std::uint64_t bytes, std::uint64_t alignment, Pointer wish) {
  VirtualMemory& all = virtual_memory();
  const Pointer end = ptx::start_of(ptx::Area::shared);
  require(bytes < end && alignment < end, cudaErrorMemoryAllocation);
  // A program that grows its newest range asks for the addresses that follow it.
  const bool is_next_to_last = wish != 0 && wish + (2 * ptx::kAllocationMargin) == all.next && wish % alignment == 0;
  const Pointer base = is_next_to_last ? wish : (all.next + alignment - 1) / alignment * alignment;
  require(base + bytes + (2 * ptx::kAllocationMargin) <= end, cudaErrorMemoryAllocation);
  all.next = base + bytes + (2 * ptx::kAllocationMargin);
  all.reservations[base] = bytes;
  return base;
}

bool is_reserved(Pointer start, std::uint64_t bytes) {
  const auto beyond = virtual_memory().reservations.upper_bound(start);
  if (beyond == virtual_memory().reservations.begin()) return false;
  return start + bytes <= std::prev(beyond)->first + std::prev(beyond)->second;
}

}  // namespace
}  // namespace gridlock::sim::cuda

extern "C" {

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags /*kind*/) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    require(properties != nullptr);
    at(bytes) = kGranule;
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* result, size_t bytes, size_t alignment, CUdeviceptr wish,
                             unsigned long long flags) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    require_granules(wish, bytes);
    require(result != nullptr && flags == 0 && std::popcount(alignment) <= 1);
    *result = reserve(bytes, std::max<std::uint64_t>(alignment, kGranule), wish);
  });
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t bytes) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    const auto found = virtual_memory().reservations.find(start);
    require(found != virtual_memory().reservations.end() && found->second == bytes &&
            mapping_within(start, bytes) == nullptr);
    virtual_memory().reservations.erase(found);
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes, const CUmemAllocationProp* properties,
                     unsigned long long flags) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    require_granules(0, bytes);
    require(handle != nullptr && flags == 0 && number_of(at(properties).type) == CU_MEM_ALLOCATION_TYPE_PINNED);
    device_at(properties->location);
    require(bytes <= device_memory_bytes(), cudaErrorMemoryAllocation);
    virtual_memory().physical.push_back({.bytes = bytes, .properties = *properties});
    *handle = virtual_memory().physical.size();
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    PhysicalMemory& memory = physical_at(handle);
    Upkeep upkeep;
    if (--memory.references == 0 && !memory.is_mapped && memory.kept_at != 0)
      upkeep.free(std::exchange(memory.kept_at, 0));
    upkeep.finish();
  });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* address) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    at(handle) = at(mapping_within(pointer_of(address), 1)).memory;
    ++virtual_memory().physical.at(*handle - 1).references;
  });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle) {
  return serve_driver(__func__, Needs::initialisation, [&] { at(properties) = physical_at(handle).properties; });
}

CUresult cuMemMap(CUdeviceptr start, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    require_granules(start, bytes);
    PhysicalMemory& memory = physical_at(handle);
    require(flags == 0 && is_reserved(start, bytes) && mapping_within(start, bytes) == nullptr);
    require(offset == 0 && bytes == memory.bytes, cudaErrorNotSupported);
    if (std::exchange(memory.is_mapped, true)) device().refuse("mapping the same memory at two addresses");
    virtual_memory().mappings[start] = {.memory = handle, .bytes = bytes};
  });
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t bytes, const CUmemAccessDesc* grants, size_t count) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    require(grants != nullptr && count != 0);
    Upkeep upkeep;
    std::ranges::for_each(mappings_of(start, bytes),
                          [&](CUdeviceptr base) { set_access(base, {grants, count}, upkeep); });
    upkeep.finish();
  });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr address) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    const bool may_use = holds_device(at(mapping_within(address, 1)).devices, device_at(at(location)));
    at(flags) = may_use ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
  });
}

CUresult cuMemUnmap(CUdeviceptr start, size_t bytes) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    Upkeep upkeep;
    std::ranges::for_each(mappings_of(start, bytes), [&](CUdeviceptr base) { unmap(base, upkeep); });
    upkeep.finish();
  });
}

}  // extern "C"
