// Runs a portable launch by itself on the simulator, just as a GPU is to run it. A launch that needs the host, another
// kernel, or a pointer that was not recognised fails here, and so never reaches a GPU.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/base/deadline.hpp"
#include "sim/device/code_store.hpp"
#include "sim/program/capture/captured_launch.hpp"

namespace gridlock::launch_diff {

struct SimulatedBuffer {
  std::string bytes{};
  std::vector<bool> is_open{};  ///< The kernel stored an undefined value there, so a GPU may leave anything.

  auto operator<=>(const SimulatedBuffer&) const = default;
};

using SimulatedResult = std::vector<SimulatedBuffer>;

/// Where a simulated device puts buffers. Its store places the variables, and keeps the PTX decoded for later launches.
struct AddressLayout {
  std::uint64_t first_buffer = 0;
  std::shared_ptr<sim::CodeStore> code{};
};

/// Both are far from the addresses that a program gets, so a pointer that was not relocated leads nowhere.
struct AddressLayouts {
  AddressLayout usual{0x2117'b5c0'0000, std::make_shared<sim::CodeStore>(0x2a17'b5c0'0000)};
  AddressLayout other{0x1f29'4680'0100, std::make_shared<sim::CodeStore>(0x2d29'4680'0100)};
};

class SimulatedLaunch {
 public:
  /// It runs a few schedules. Of `options`, it uses the device and the seed. The arguments must outlive it.
  SimulatedLaunch(const sim::CapturedLaunch& portable, const std::string& ptx, const AddressLayouts& layouts,
                  const Options& options, const sim::Deadline& deadline);

  /// Why the launch cannot be compared, if it cannot.
  [[nodiscard]] const std::optional<std::string>& obstacle() const { return obstacle_; }

  /// Those of the schedules so far.
  [[nodiscard]] const std::set<SimulatedResult>& results() const { return results_; }

  /// Why a GPU may give a result that no schedule does, if it may.
  [[nodiscard]] const std::optional<std::string>& gap() const { return gap_; }

  /// False if there is none left that is worth its time.
  bool run_another_schedule();

 private:
  std::optional<SimulatedResult> run(const AddressLayout& layout);
  [[nodiscard]] bool is_worth_another(std::uint64_t fewest, std::uint64_t most) const;

  const sim::CapturedLaunch& launch_;
  const std::string& ptx_;
  const AddressLayouts& layouts_;
  const Options& options_;
  const sim::Deadline& deadline_;
  std::optional<std::string> obstacle_;
  std::set<SimulatedResult> results_;
  std::optional<std::string> gap_;
  bool is_deterministic_ = true;
  std::uint64_t schedules_ = 0;
  std::uint64_t first_steps_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace gridlock::launch_diff
