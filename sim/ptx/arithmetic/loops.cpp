#include "sim/ptx/arithmetic/loops.hpp"

#include <bit>
#include <cfenv>

namespace gridlock::ptx::arithmetic {

bool host_runs_vector_loops() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

void compute_in_default_environment(const Arithmetic& self, Row* const* results, const Row* const* sources,
                                    model::LaneMask lanes) {
  std::fenv_t host;
  std::fegetenv(&host);
  std::fesetenv(FE_DFL_ENV);
  self.compute(self, results, sources, lanes);
  std::fesetenv(&host);
}

void each_lane(const Arithmetic& self, Row* const* results, const Row* const* sources, model::LaneMask lanes) {
  const Options& options = self.options;
  std::array<const Word*, kMostSources> rows{};
  for (unsigned source = 0; source < kMostSources; ++source) {
    rows[source] = sources[std::min(source, options.last_source)]->data();
  }

  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const Operands in{rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane], rows[4][lane]};
    (*results[0])[lane] = options.result.extend(options.rule(options, in));
    if (options.second_rule != nullptr) (*results[1])[lane] = options.second_rule(options, in) & 1;
  }
}

}  // namespace gridlock::ptx::arithmetic
