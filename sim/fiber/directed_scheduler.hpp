// The Boost.Fiber scheduling algorithm under which the engine, and not Boost, decides who runs.
#pragma once

#include <boost/fiber/algo/algorithm.hpp>
#include <boost/fiber/context.hpp>
#include <boost/fiber/scheduler.hpp>
#include <chrono>
#include <utility>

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

}  // namespace gridlock::sim
