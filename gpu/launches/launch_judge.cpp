#include "gpu/launches/launch_judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/base/files.hpp"
#include "sim/engine/memory.hpp"
#include "sim/report/phrases.hpp"

namespace gridlock::launch_diff {
namespace {

enum class Precision : std::uint8_t { exact, approximate };

/// PTX does not say what type a buffer has. Integers up to 400 million, and small negative ones, are tiny or NaN as
/// floats, so they never count as close.
bool are_close_floats(const std::string& first, const std::string& second, std::size_t offset) {
  constexpr float kRelativeError = 0x1p-16F;
  constexpr float kLeastMagnitude = 0x1p-79F;
  if (offset + sizeof(float) > first.size()) return false;
  const auto float_in = [&](const std::string& bytes) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(sim::load_bits(&bytes[offset], sizeof(float))));
  };
  const float one = float_in(first);
  const float other = float_in(second);
  return std::isfinite(one) && std::abs(one) >= kLeastMagnitude &&
         std::abs(one - other) <= kRelativeError * std::abs(one);
}

/// The offset of the first byte that differs. It is 0 if the GPU's bytes were not kept.
std::optional<std::size_t> first_different_byte(const SimulatedBuffer& simulated, const GpuBuffer& on_gpu,
                                                Precision precision) {
  if (!on_gpu.bytes)
    return sim::checksum(simulated.bytes) == on_gpu.checksum ? std::nullopt : std::optional<std::size_t>(0);
  for (std::size_t offset = 0; offset < simulated.bytes.size(); ++offset) {
    if (simulated.bytes[offset] == (*on_gpu.bytes)[offset] || simulated.is_open[offset]) continue;
    const std::size_t word = offset - (offset % sizeof(float));
    if (precision == Precision::exact || !are_close_floats(simulated.bytes, *on_gpu.bytes, word)) return offset;
  }
  return std::nullopt;
}

std::string describe_bytes(const sim::CapturedBuffer& buffer, const SimulatedBuffer& simulated, const GpuBuffer& on_gpu,
                           std::size_t offset) {
  if (!on_gpu.bytes)
    return fmt::format("{} differs from the GPU's, of which the recording has only a checksum", buffer.description);
  const bool is_typed = buffer.element.kind != detail::Element::Kind::other;
  const std::size_t unit = is_typed ? buffer.element.size : sizeof(std::uint32_t);
  const std::size_t start = offset - (offset % unit);
  const std::size_t size = std::min(unit, simulated.bytes.size() - start);
  const auto value_in = [&](const std::string& bytes) {
    return sim::value_text(buffer.element, size, sim::load_bits(&bytes[start], size));
  };
  return fmt::format("at offset {} of {}, the GPU left {} and the simulator {}", start, buffer.description,
                     value_in(*on_gpu.bytes), value_in(simulated.bytes));
}

class ResultJudge {
 public:
  ResultJudge(const sim::CapturedLaunch& launch, SimulatedLaunch& simulated, GpuResult on_gpu)
      : launch_(launch), simulated_(simulated), on_gpu_(std::move(on_gpu)) {
    if (on_gpu_.size() != launch.buffers.size()) throw InputError("a recorded launch has the wrong number of buffers");
    for (std::size_t index = 0; index < on_gpu_.size(); ++index) {
      const std::string& before = launch.buffers[index].bytes;
      std::optional<std::string>& bytes = on_gpu_[index].bytes;
      if (!bytes && on_gpu_[index].checksum == sim::checksum(before)) bytes = before;
      if (bytes && bytes->size() != before.size()) throw InputError("a recorded launch has a buffer of the wrong size");
    }
  }

  LaunchJudgement judge() {
    do {
      if (is_among_schedules(Precision::exact)) return {};
      if (is_among_schedules(precision_)) return {.kind = LaunchJudgement::Kind::nearly_equal};
    } while (simulated_.run_another_schedule());
    const SimulatedResult& some = *simulated_.results().begin();
    std::string varying;
    for (std::size_t index = 0; index < some.size(); ++index) {
      const std::optional<std::size_t> offset = first_different_byte(some[index], on_gpu_[index], precision_);
      if (!offset) continue;
      const std::string detail = describe_bytes(launch_.buffers[index], some[index], on_gpu_[index], *offset);
      const auto is_same = [&](const SimulatedResult& other) { return other[index] == some[index]; };
      if (std::ranges::all_of(simulated_.results(), is_same)) return judge_difference(detail);
      if (varying.empty()) varying = detail;
    }
    // Schedules were only sampled, so where they differ among themselves, another may do what the GPU did.
    return undecided(varying, "that buffer also varies from one schedule to the next");
  }

 private:
  static LaunchJudgement undecided(const std::string& detail, const std::string& reason) {
    return {.kind = LaunchJudgement::Kind::undecided, .detail = fmt::format("{}; but {}", detail, reason)};
  }

  [[nodiscard]] LaunchJudgement judge_difference(const std::string& detail) const {
    if (const std::optional<std::string>& obstacle = simulated_.obstacle()) return undecided(detail, *obstacle);
    if (const std::optional<std::string>& gap = simulated_.gap()) return undecided(detail, *gap);
    return {.kind = LaunchJudgement::Kind::different, .detail = detail};
  }

  [[nodiscard]] bool is_among_schedules(Precision precision) const {
    const auto agree = [&](const SimulatedBuffer& simulated, const GpuBuffer& on_gpu) {
      return !first_different_byte(simulated, on_gpu, precision);
    };
    return std::ranges::any_of(simulated_.results(), [&](const SimulatedResult& result) {
      return std::ranges::equal(result, on_gpu_, agree);
    });
  }

  const sim::CapturedLaunch& launch_;
  SimulatedLaunch& simulated_;
  GpuResult on_gpu_;
  Precision precision_ = launch_.approximates ? Precision::approximate : Precision::exact;
};

}  // namespace

LaunchJudgement judge_launch(const sim::CapturedLaunch& portable, SimulatedLaunch& simulated, const GpuRuns& on_gpu) {
  if (!on_gpu.error.empty()) {
    return {.kind = LaunchJudgement::Kind::different,
            .detail = fmt::format("the simulator finds nothing wrong, but the GPU ended with {}", on_gpu.error)};
  }
  LaunchJudgement worst;
  for (const GpuResult& result : on_gpu.results) {
    LaunchJudgement judgement = ResultJudge(portable, simulated, result).judge();
    if (judgement.kind > worst.kind) worst = std::move(judgement);
  }
  return worst;
}

}  // namespace gridlock::launch_diff
