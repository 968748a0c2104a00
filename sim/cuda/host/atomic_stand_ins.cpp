// The functions of libatomic, which the compiler calls for each atomic under -fno-inline-atomics.
#include <fmt/core.h>

#include <deque>
#include <functional>

#include "sim/cuda/host/checked_call.hpp"
#include "sim/cuda/host/imports.hpp"
#include "sim/cuda/host/synchronization.hpp"

namespace gridlock::sim::cuda {
namespace {

model::Order order_of(int builtin) {
  constexpr int kWithoutHints = 0xffff;
  switch (builtin & kWithoutHints) {
    case __ATOMIC_RELAXED: return model::Order::relaxed;
    case __ATOMIC_CONSUME:
    case __ATOMIC_ACQUIRE: return model::Order::acquire;
    case __ATOMIC_RELEASE: return model::Order::release;
    case __ATOMIC_ACQ_REL: return model::Order::acq_rel;
    default: return model::Order::seq_cst;
  }
}

/// `act` does the operation on the word that it is given. In memory that the device shares, it is also an access.
template <class Value, class Act>
Value perform_atomic(Value* word, AccessKind kind, int builtin_order, const void* caller, const Act& act) {
  Touch touch = touch_of(word, sizeof(Value), kind, caller);
  const model::Order order = order_of(builtin_order);
  touch.order = order;
  Value old{};
  if (kind != AccessKind::read) release(object_at(word), order);
  checked_call("an atomic", [&](void* reached) { old = act(std::atomic_ref(*static_cast<Value*>(reached))); }, touch);
  if (kind != AccessKind::write) acquire(object_at(word), order);
  return old;
}

template <class Value>
Value load_atomically(Value* word, int order) {
  return perform_atomic(word, AccessKind::read, order, __builtin_return_address(0),
                        [](auto atomic) { return atomic.load(); });
}

template <class Value>
void store_atomically(Value* word, Value value, int order) {
  perform_atomic(word, AccessKind::write, order, __builtin_return_address(0),
                 [&](auto atomic) { return atomic.exchange(value); });
}

template <class Value>
bool compare_and_swap(Value* word, Value* expected, Value wanted, int order, int order_of_failure) {
  const Value guess = *expected;
  const bool only_failure_acquires = order == __ATOMIC_RELEASE && order_of_failure != __ATOMIC_RELAXED;
  const int both = only_failure_acquires ? __ATOMIC_ACQ_REL : std::max(order, order_of_failure);
  const Value old = perform_atomic(word, AccessKind::update, both, __builtin_return_address(0), [&](auto atomic) {
    Value seen = guess;
    atomic.compare_exchange_strong(seen, wanted);
    return seen;
  });
  if (old != guess) *expected = old;
  return old == guess;
}

template <class Value, class Combine>
Value fetch_and(Value* word, Value operand, int order) {
  return perform_atomic(word, AccessKind::update, order, __builtin_return_address(0), [&](auto atomic) {
    Value old = atomic.load();
    while (!atomic.compare_exchange_weak(old, static_cast<Value>(Combine()(old, operand)))) {
    }
    return old;
  });
}

template <class Value>
void add_of_size(StandIns& stand_ins) {
  using Replace = decltype([](Value /*old*/, Value operand) { return operand; });
  const auto named = [](std::string_view operation) -> std::string_view {
    static std::deque<std::string> names;
    return names.emplace_back(fmt::format("__atomic_{}_{}", operation, sizeof(Value)));
  };
  stand_ins.add(named("load"), load_atomically<Value>);
  stand_ins.add(named("store"), store_atomically<Value>);
  stand_ins.add(named("compare_exchange"), compare_and_swap<Value>);
  stand_ins.add(named("exchange"), fetch_and<Value, Replace>);
  stand_ins.add(named("fetch_add"), fetch_and<Value, std::plus<>>);
  stand_ins.add(named("fetch_sub"), fetch_and<Value, std::minus<>>);
  stand_ins.add(named("fetch_and"), fetch_and<Value, std::bit_and<>>);
  stand_ins.add(named("fetch_or"), fetch_and<Value, std::bit_or<>>);
  stand_ins.add(named("fetch_xor"), fetch_and<Value, std::bit_xor<>>);
}

}  // namespace

void add_atomic_stand_ins(StandIns& stand_ins) {
  add_of_size<std::uint8_t>(stand_ins);
  add_of_size<std::uint16_t>(stand_ins);
  add_of_size<std::uint32_t>(stand_ins);
  add_of_size<std::uint64_t>(stand_ins);
}

/// See gridlock/detail/host_fences.h.
extern "C" void gridlock_host_fence(int order) {
  fence(order_of(order));
}

}  // namespace gridlock::sim::cuda
