// The most that a PTX file may hold. Below these, reading one costs time and memory in proportion to its length.
#pragma once

#include <cstdint>

namespace gridlock::ptx {

constexpr std::uint64_t kMaxTextBytes = std::uint64_t{256} << 20;
constexpr unsigned kMaxNesting = 100;  ///< Of blocks, of brackets, of operators, and of an array's dimensions.
constexpr std::uint64_t kMaxVariableBytes = std::uint64_t{64} << 30;
constexpr std::uint64_t kMaxAlignment = std::uint64_t{1} << 24;

// These are totals for a file.
constexpr std::uint64_t kMaxInitialBytes = std::uint64_t{128} << 20;
constexpr std::uint64_t kMaxVariables = 1'000'000;
constexpr std::uint64_t kMaxBranchTargets = 1'000'000;

}  // namespace gridlock::ptx
