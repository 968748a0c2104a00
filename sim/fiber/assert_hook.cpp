// The package links with `--wrap=__assert_fail`, so that a kernel's failed `assert` is a finding and not an abort.
#include "sim/fiber/fiber_front_end.hpp"

extern "C" {

[[noreturn]] void __real___assert_fail(const char* condition, const char* file, unsigned line, const char* function);

[[noreturn]] void __wrap___assert_fail(const char* condition, const char* file, unsigned line, const char* function) {
  using gridlock::sim::FiberFrontEnd;
  if (FiberFrontEnd::is_running_kernel()) FiberFrontEnd::current().fail_assert(condition, file, line);
  __real___assert_fail(condition, file, line, function);
}
}
