#include "tests/sim/ptx/rules/rules.hpp"

#include "sim/bare/single_launch.hpp"
#include "sim/program/search.hpp"
#include "sim/report/text.hpp"
#include "tests/support.hpp"

namespace gridlock::sim::rules {
namespace {

using namespace testing_support;
using testing::HasSubstr;

Report check_variant(const Rule& rule, bool is_faulty) {
  const std::string ptx = module_of(rule, is_faulty);
  const Buffer<std::uint32_t> buffer("global", std::vector<std::uint32_t>(2048, 7));
  const auto execute = [&](const Job& job) {
    return run_in_process(job, {.output = nullptr}, [&](VirtualDevice& device) {
      const auto module = device.load(ptx, "k.ptx");
      const auto kernel = [&](const char* name) { return device.find_kernel(module, name).value_or(KernelId{}); };
      launch_and_wait(device, kernel("kernel"), rule.launch, {{buffer.handle()}, {{.buffer = 0}}});
    });
  };
  return search_program(execute, {.schedules = 12, .jobs = 1});
}

}  // namespace
}  // namespace gridlock::sim::rules
