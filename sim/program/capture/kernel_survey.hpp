// What a kernel's text says about running it somewhere else.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/ptx/syntax/module.hpp"

namespace gridlock::sim {

struct KernelSurvey {
  /// Of the kernel and the functions that it can call. Names, paths and the module's other kernels do not count.
  std::string code_hash{};

  std::string obstacle{};     ///< Why a copy of its arguments and buffers would be of no use to a GPU, if so.
  bool approximates = false;  ///< And has only 32-bit floats, so that its results can be compared as those.

  std::vector<std::uint32_t> variables{};            ///< The global and constant ones that it names, except literals.
  std::vector<std::vector<bool>> parameter_bytes{};  ///< For each parameter, which bytes it can read.
};

KernelSurvey survey_kernel(const ptx::Module& module, std::uint32_t kernel);

/// Whether the compiler made it for a string or another constant. A driver need not know its name.
bool is_compilers_literal(const ptx::Variable& variable);

}  // namespace gridlock::sim
