#include "sim/fiber/fiber_pool.hpp"

#include <boost/fiber/algo/algorithm.hpp>
#include <boost/fiber/operations.hpp>
#include <utility>

#include "sim/fiber/sanitizer.hpp"

namespace gridlock::sim {

/// Runs the fiber that it is directed to. Boost's own contexts, main and dispatcher, take turns when there is none.
class DirectedScheduler final : public boost::fibers::algo::algorithm {
 public:
  using Context = boost::fibers::context;

  explicit DirectedScheduler(DirectedScheduler** address) { *address = this; }

  void direct_to(Context* context) { next_ = context; }
  [[nodiscard]] Context* newest_worker() const { return newest_worker_; }

  void awakened(Context* context) noexcept override {
    if (context->is_context(boost::fibers::type::worker_context)) {
      newest_worker_ = context;
    } else {
      context->ready_link(housekeeping_);
    }
  }

  Context* pick_next() noexcept override {
    if (next_ != nullptr || housekeeping_.empty()) return std::exchange(next_, nullptr);
    Context* context = &housekeeping_.front();
    housekeeping_.pop_front();
    return context;
  }

  [[nodiscard]] bool has_ready_fibers() const noexcept override { return next_ != nullptr || !housekeeping_.empty(); }

  // Nothing here sleeps or crosses threads.
  void suspend_until(const std::chrono::steady_clock::time_point& /*time*/) noexcept override {}
  void notify() noexcept override {}

 private:
  Context* next_ = nullptr;
  Context* newest_worker_ = nullptr;
  boost::fibers::scheduler::ready_queue_type housekeeping_;
};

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

void FiberPool::run(Fiber& fiber) {
  void* saved = nullptr;
  sanitizer::start_switch(&saved, fiber.stack.memory);
  scheduler_->direct_to(fiber.context);
  host_->suspend();
  sanitizer::finish_switch(saved);
}

void FiberPool::suspend(Fiber& fiber) {
  void* saved = nullptr;
  sanitizer::start_switch(&saved, host_stack_);
  scheduler_->direct_to(host_);
  fiber.context->suspend();
  sanitizer::finish_switch(saved);
  if (fiber.start_over) start_over(fiber);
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
