// Boost.Fibers that run only when they are told to, and that can be started over at any point.
#pragma once

#include <boost/fiber/context.hpp>
#include <boost/fiber/fiber.hpp>
#include <csetjmp>
#include <cstddef>
#include <deque>
#include <functional>
#include <vector>

#include "sim/fiber/directed_scheduler.hpp"
#include "sim/fiber/sanitizer.hpp"
#include "sim/fiber/stack_pool.hpp"

namespace gridlock::sim {

struct Fiber {
  boost::fibers::context* context = nullptr;
  Stack stack{};
  bool start_over = false;
  bool in_use = false;
  boost::fibers::fiber handle{};
  std::jmp_buf entry{};
};

/// Owns the Boost.Fiber scheduler of its OS thread, so it needs a thread of its own and is the only pool there.
/// Fibers are never unwound: an exception would abort the process if one were waiting inside a destructor. They jump
/// back to their entry instead, so whatever is on their stacks must own nothing.
class FiberPool {
 public:
  /// `body` runs on a fiber, and ends in `suspend`.
  FiberPool(std::size_t stack_bytes, std::function<void()> body);
  FiberPool(const FiberPool&) = delete;
  FiberPool& operator=(const FiberPool&) = delete;
  ~FiberPool();

  /// A fiber that enters `body` when it is next run.
  Fiber& acquire();
  void release(Fiber& fiber);
  void release_all();

  /// Returns when the fiber suspends.
  [[gnu::always_inline]] void run(Fiber& fiber) { switch_to(fiber.context, fiber.stack.memory, host_); }

  // These two are called on `fiber`.
  [[gnu::always_inline]] void suspend(Fiber& fiber) {
    switch_to(host_, host_stack_, fiber.context);
    if (fiber.start_over) start_over(fiber);
  }
  [[noreturn]] static void start_over(Fiber& fiber);

 private:
  void fiber_main(Fiber& fiber);

  // After a switch the processor mispredicts every return, so this is inlined to keep the frames few.
  [[gnu::always_inline]] void switch_to(boost::fibers::context* next, std::span<const std::byte> its_stack,
                                        boost::fibers::context* running) {
    void* saved = nullptr;
    sanitizer::start_switch(&saved, its_stack);
    scheduler_->direct_to(next);
    running->suspend();
    sanitizer::finish_switch(saved);
  }

  std::function<void()> body_;
  StackPool stacks_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  DirectedScheduler* scheduler_ = nullptr;
  boost::fibers::context* host_ = nullptr;
  std::span<const std::byte> host_stack_;
  bool closing_ = false;
};

}  // namespace gridlock::sim
