#include "sim/program/capture/launch_comparison.hpp"

#include <fmt/core.h>

#include "sim/search/run_fields.hpp"

namespace gridlock::sim {

GRIDLOCK_SERIALIZE(ComparisonRequest, launches, seed, seconds, record_to, read_from)
GRIDLOCK_SERIALIZE(LaunchComparison, gpu, agreed, nearly_equal, left_out, undecided, disagreement, failure, bad_input,
                   has_gpu_failed)

std::optional<std::string> doubt_about_capture(const RunResult& run) {
  if (!run.fails() && !run.inconclusive_reason && !run.bad_input && !run.out_of_time) return std::nullopt;
  return fmt::format("the run that was to capture the launches for a GPU did not end cleanly: {}",
                     run.inconclusive_reason.value_or(run.bad_input.value_or("it differed from the earlier runs")));
}

std::string describe_agreement(const LaunchComparison& comparison) {
  std::string text = fmt::format("{} {} left the same bits in every buffer", comparison.agreed,
                                 comparison.agreed == 1 ? "launch" : "launches");
  if (comparison.nearly_equal != 0)
    text += fmt::format(", except for the last bits of approximate results in {}", comparison.nearly_equal);
  return text;
}

std::string encode_request(const ComparisonRequest& request) {
  return encoded(request);
}

ComparisonRequest decode_request(const std::string& bytes) {
  return decoded<ComparisonRequest>(bytes);
}

std::string encode_comparison(const LaunchComparison& comparison) {
  return encoded(comparison);
}

LaunchComparison decode_comparison(const std::string& bytes) {
  return decoded<LaunchComparison>(bytes);
}

}  // namespace gridlock::sim
