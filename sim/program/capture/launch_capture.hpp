// Copies each launch of a run as it starts, with the memory that it can reach.
#pragma once

#include <map>

#include "sim/program/capture/captured_launch.hpp"
#include "sim/program/capture/kernel_survey.hpp"
#include "sim/program/program_legend.hpp"

namespace gridlock::sim {

class LaunchCapture {
 public:
  LaunchCapture(DeviceContext& device, const ProgramLegend& legend) : device_(device), legend_(legend) {}

  void add(const work::Kernel& kernel, const HostCall& call);
  [[nodiscard]] const CapturedLaunches& launches() const { return captured_; }

 private:
  const KernelSurvey& survey_of(KernelId kernel);
  std::uint32_t number_of(ModuleId module);

  DeviceContext& device_;
  const ProgramLegend& legend_;
  std::map<KernelId, KernelSurvey> surveys_;
  std::map<ModuleId, std::uint32_t> module_numbers_;
  CapturedLaunches captured_;
  std::uint64_t bytes_ = 0;
};

}  // namespace gridlock::sim
