// Turns a crash in a kernel's own code into a report, and gets control back from a kernel that never calls in.
#pragma once

#include <pthread.h>

#include <csignal>
#include <cstddef>
#include <vector>

namespace gridlock::sim {

constexpr int kInterruptSignal = SIGURG;

/// Called in the signal handler. It returns only if the signal is not a kernel's; the earlier handler then gets it.
using SignalHook = void (*)(int signal, const void* address);

/// While it lives, this OS thread can handle signals even when a fiber's stack is full.
class SignalScope {
 public:
  explicit SignalScope(SignalHook hook);
  SignalScope(const SignalScope&) = delete;
  SignalScope& operator=(const SignalScope&) = delete;
  ~SignalScope();

 private:
  std::vector<std::byte> handler_stack_;
  stack_t earlier_stack_{};
};

}  // namespace gridlock::sim
