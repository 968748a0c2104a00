// What came of comparing captured launches with a GPU, and how a test's process asks for that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/search/run_result.hpp"

namespace gridlock::sim {

/// `gridlock` with this argument answers the ComparisonRequests that come on its standard input.
constexpr const char* kServeComparisons = "--serve-comparisons";

struct ComparisonRequest {
  std::string launches{};  ///< CapturedLaunches, encoded.
  std::uint64_t seed = 1;
  double seconds = 0;

  // Folders of recordings, of which at most one is given.
  std::string record_to{};
  std::string read_from{};
};

struct LaunchComparison {
  std::string gpu{};
  std::uint64_t agreed = 0;
  std::uint64_t nearly_equal = 0;  ///< Those of them that differ in the last bits of approximate results.

  std::vector<std::string> left_out{};   ///< Launches that were not sent to the GPU, and why.
  std::vector<std::string> undecided{};  ///< Launches that differ in a way that the simulator may yet allow.

  // Each of these ends the comparison.
  std::optional<Finding> disagreement{};
  std::optional<std::string> failure{};    ///< The GPU's results were not to be had.
  std::optional<std::string> bad_input{};  ///< The message of an InputError.

  bool has_gpu_failed = false;  ///< The process that used the GPU cannot use it again.
};

/// Why the launches of this run, which was asked to capture them, must not go to a GPU. Empty if they may.
std::optional<std::string> doubt_about_capture(const RunResult& run);

/// "3 launches left the same bits in every buffer"
std::string describe_agreement(const LaunchComparison& comparison);

std::string encode_request(const ComparisonRequest& request);
ComparisonRequest decode_request(const std::string& bytes);
std::string encode_comparison(const LaunchComparison& comparison);
LaunchComparison decode_comparison(const std::string& bytes);

}  // namespace gridlock::sim
