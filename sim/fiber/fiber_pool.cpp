#include "sim/fiber/fiber_pool.hpp"

#include <boost/fiber/operations.hpp>
#include <utility>

namespace gridlock::sim {
namespace {

struct PooledStack {
  Stack stack;

  [[nodiscard]] boost::context::stack_context allocate() const {
    boost::context::stack_context context;
    context.size = stack.memory.size();
    context.sp = stack.memory.data() + stack.memory.size();
    return context;
  }

  void deallocate(boost::context::stack_context& /*context*/) const noexcept {}
};

}  // namespace

FiberPool::FiberPool(std::size_t stack_bytes, std::function<void()> body)
    : body_(std::move(body)), stacks_(stack_bytes) {
  boost::fibers::use_scheduling_algorithm<DirectedScheduler>(&scheduler_);
  host_ = boost::fibers::context::active();
}

FiberPool::~FiberPool() {
  closing_ = true;
  for (Fiber& fiber : fibers_) {
    fiber.start_over = true;
    run(fiber);
    fiber.handle.join();
  }
  // The dispatcher lets go of finished fibers, whose stacks must last until then.
  boost::this_fiber::yield();
}

Fiber& FiberPool::acquire() {
  if (idle_.empty()) {
    const Stack stack = stacks_.allocate();
    Fiber& fiber = fibers_.emplace_back();
    fiber.stack = stack;
    fiber.handle = boost::fibers::fiber(std::allocator_arg, PooledStack{stack}, [this, &fiber] { fiber_main(fiber); });
    fiber.context = scheduler_->newest_worker();
    idle_.push_back(&fiber);
  }
  Fiber& fiber = *idle_.back();
  idle_.pop_back();
  fiber.in_use = true;
  return fiber;
}

void FiberPool::release(Fiber& fiber) {
  fiber.in_use = false;
  fiber.start_over = true;
  idle_.push_back(&fiber);
}

void FiberPool::release_all() {
  for (Fiber& fiber : fibers_) {
    if (fiber.in_use) release(fiber);
  }
}

void FiberPool::start_over(Fiber& fiber) {
  _longjmp(fiber.entry, 1);
}

void FiberPool::fiber_main(Fiber& fiber) {
  host_stack_ = sanitizer::finish_switch(nullptr);
  _setjmp(fiber.entry);
  fiber.start_over = false;
  if (!closing_) body_();
  sanitizer::start_switch(nullptr, host_stack_);
  scheduler_->direct_to(host_);
}

}  // namespace gridlock::sim
