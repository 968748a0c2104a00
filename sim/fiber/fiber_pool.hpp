// Boost.Fibers that run only when they are told to, and that can be started over at any point.
#pragma once

#include <boost/fiber/context.hpp>
#include <boost/fiber/fiber.hpp>
#include <csetjmp>
#include <cstddef>
#include <deque>
#include <functional>
#include <vector>

#include "sim/fiber/stack_pool.hpp"

namespace gridlock::sim {

class DirectedScheduler;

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
  void run(Fiber& fiber);

  // These two are called on `fiber`.
  void suspend(Fiber& fiber);
  [[noreturn]] static void start_over(Fiber& fiber);

 private:
  void fiber_main(Fiber& fiber);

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
