#include "sim/cuda/peers.hpp"

#include <map>
#include <set>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/device_settings.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

namespace gridlock::sim::cuda {
namespace {

std::map<unsigned, std::set<Pointer>> peer_memory;
const RunTable kPeerMemoryTable = inherited_table([]() -> auto& { return peer_memory; });

/// Of each device, the memory that peer access opens to others.
std::set<Pointer>& memory_for_peers(unsigned ordinal) {
  return peer_memory[ordinal];
}

void update_users_of_device(unsigned ordinal) {
  const DeviceSet users = users_of_device(ordinal);
  std::erase_if(memory_for_peers(ordinal),
                [](Pointer base) { return known_allocation_at(base)->freed_by.has_value(); });
  for (const Pointer base : memory_for_peers(ordinal)) {
    keep_to(users, base);
  }
}

void end_access_to(unsigned peer) {
  // Kernels that are queued were launched with the access.
  synchronize_devices(only_device(current_device()));
  device_settings().peers &= ~only_device(peer);
  update_users_of_device(peer);
}

}  // namespace

DeviceSet users_of_device(unsigned ordinal) {
  DeviceSet users = only_device(ordinal);
  for (unsigned user = 0; user < device_count(); ++user) {
    const OnDevice on_device(user);
    if (holds_device(device_settings().peers, ordinal)) users |= only_device(user);
  }
  return users;
}

void keep_to_peers(Pointer base) {
  if (device_count() > 1 && memory_for_peers(current_device()).insert(base).second) {
    keep_to(users_of_device(current_device()), base);
  }
}

void keep_to(DeviceSet users, Pointer base) {
  if (device_count() > 1) device().bar_devices(base, ~users);
}

void enable_peer_access(unsigned peer) {
  const unsigned own = current_device();
  require(peer != own, cudaErrorPeerAccessUnsupported);
  require(!holds_device(device_settings().peers, peer), cudaErrorPeerAccessAlreadyEnabled);
  // A kernel that was launched before this call may have run before it, and must still fault.
  let_device_run();
  device_settings().peers |= only_device(peer);
  update_users_of_device(peer);
}

void disable_peer_access(unsigned peer) {
  require(holds_device(device_settings().peers, peer), cudaErrorPeerAccessNotEnabled);
  end_access_to(peer);
}

void reset_peer_access() {
  const unsigned own = current_device();
  const DeviceSet peers = device_settings().peers;
  for (unsigned other = 0; other < device_count(); ++other) {
    if (holds_device(peers, other)) end_access_to(other);
    const OnDevice on_device(other);
    device_settings().peers &= ~only_device(own);
  }
}

}  // namespace gridlock::sim::cuda
