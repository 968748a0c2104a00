#include "cli/interruption.hpp"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <new>

namespace gridlock::cli {
namespace {

std::atomic<bool>& interruption_flag() {
  static std::atomic<bool>* const kFlag = [] {
    void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw std::bad_alloc();
    return new (page) std::atomic<bool>;
  }();
  return *kFlag;
}

}  // namespace

void stop_at_first_interruption() {
  // A handler could not make it.
  interruption_flag();
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interruption_flag() = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

bool was_interrupted() {
  return interruption_flag();
}

}  // namespace gridlock::cli
