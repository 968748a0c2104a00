#include "sim/cuda/host/access_sites.hpp"

#include <bit>
#include <map>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/host/load_roles.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"

namespace gridlock::sim::cuda {
namespace {

std::uint64_t calls_of_runtime = 0;
std::map<Frames, SiteId> sites_by_stack;
std::map<std::pair<Pointer, AccessKind>, AccessSite> sites_by_code;
const RunTable kStackSiteTable = fresh_table([]() -> auto& { return sites_by_stack; });
const RunTable kCodeSiteTable = fresh_table([]() -> auto& { return sites_by_code; });

SiteId site_of_this_stack() {
  const auto [entry, is_new] = sites_by_stack.try_emplace(frames_from_here());
  if (is_new) entry->second = device().host_accesses().add_site(call_at(entry->first, {}));
  return entry->second;
}

/// Whether one instruction could read or write it as a whole.
bool is_one_word(ByteRange bytes) {
  return bytes.size() <= sizeof(std::uint64_t) && std::has_single_bit(bytes.size()) && bytes.first % bytes.size() == 0;
}

}  // namespace

bool AccessSite::note(const Touch& touch) {
  // A loop keeps its callers, and finding them costs more than the trap does.
  constexpr std::uint64_t kLongestStride = 64;
  const bool goes_on = touch.is_scalar && touch.bytes.first - last_.first + kLongestStride <= 2 * kLongestStride;
  if (std::exchange(calls_of_runtime_, calls_of_runtime) != calls_of_runtime || !goes_on) site_ = 0;
  const bool repeats = std::exchange(last_, touch.bytes).first == touch.bytes.first;
  const bool is_poll = repeats && touch.kind != AccessKind::write && (touch.is_scalar || touch.order);
  has_polled_ |= is_poll && site_ != 0;
  return is_poll;
}

model::Role AccessSite::role_of(const Touch& touch) {
  if (touch.kind == AccessKind::write) return model::Role::data_store;
  if (touch.kind == AccessKind::update) return model::Role::rewrite;
  if (has_polled_) return model::Role::flag;
  if (!role_by_code_) role_by_code_ = role_of_load(touch.code);
  return *role_by_code_;
}

// Machine code does not say what was volatile. x86-64 orders each load like an acquire, and each store like a release.
HostAccess AccessSite::access_for(const Touch& touch, ByteRange bytes) {
  ++checked_;
  if (site_ == 0) site_ = site_of_this_stack();
  HostAccess access{.bytes = bytes, .kind = touch.kind, .site = site_};
  if (!is_one_word(bytes) || bytes.size() != touch.bytes.size()) return access;
  access.order = touch.order;
  if (touch.order || !touch.is_scalar) return access;
  access.order = model::Order::acq_rel;
  access.usage = {role_of(touch), /*is_volatile=*/true};
  return access;
}

bool AccessSite::is_in_long_loop() const {
  constexpr std::uint64_t kAccessesOfAShortLoop = 128;
  return checked_ > kAccessesOfAShortLoop;
}

bool AccessSite::has_spent_budget() const {
  constexpr std::uint64_t kAccessesCheckedOneByOne = 2048;
  return checked_ > kAccessesCheckedOneByOne;
}

AccessSite& access_site_of(const Touch& touch) {
  return sites_by_code[{touch.code, touch.kind}];
}

void forget_callers() {
  ++calls_of_runtime;
}

}  // namespace gridlock::sim::cuda
