#include "gpu/scenarios/families.hpp"

#include <fmt/core.h>

#include <numeric>

#include "sim/check/subject.hpp"

namespace gridlock::scenarios {

Parameter threads_parameter(unsigned value, unsigned least) {
  return {"threads", value, least, model::kMaxBlock.x};
}

std::vector<Parameter> block_parameters(Dim3 block) {
  return {threads_parameter(block.x), {"y", block.y, 1, model::kMaxBlock.y}, {"z", block.z, 1, model::kMaxBlock.z}};
}

Dim3 block_from(const Settings& settings) {
  return {settings.at("threads"), settings.at("y"), settings.at("z")};
}

// The H100 allows all that the A100 does; `check` then holds the launch to the device that was chosen.
Launch validated(const Launch& launch) {
  sim::require_valid(launch, Device::h100);
  return launch;
}

std::size_t result_count(std::uint64_t count) {
  constexpr std::uint64_t kMostResults = std::uint64_t{1} << 26;
  if (count > kMostResults)
    throw InputError(fmt::format("these parameters give {} results; the limit is {}", count, kMostResults));
  return count;
}

std::vector<unsigned> counting(std::size_t count) {
  std::vector<unsigned> values(count);
  std::iota(values.begin(), values.end(), 0U);
  return values;
}

std::string first_mismatch(const Outcome& outcome, const Buffer<unsigned>& buffer,
                           const std::function<std::uint64_t(unsigned index)>& expected) {
  const std::vector<unsigned> values = outcome[buffer];
  for (unsigned index = 0; index < values.size(); ++index) {
    const auto wanted = static_cast<unsigned>(expected(index));
    if (values[index] != wanted)
      return fmt::format("`{}[{}]` is {}, not {}", buffer.name(), index, values[index], wanted);
  }
  return {};
}

std::string first_complaint(std::initializer_list<std::string> complaints) {
  for (const std::string& complaint : complaints) {
    if (!complaint.empty()) return complaint;
  }
  return {};
}

}  // namespace gridlock::scenarios
