// What the device needs of the process that it runs in.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sim/device/module_text.hpp"

namespace gridlock::sim {

class CodeStore;

struct HostServices {
  std::FILE* output = stdout;  ///< For a kernel's printf. Null drops it.

  /// Empty if ptxas cannot be asked.
  std::function<std::optional<KernelResources>(const ModuleText&, const std::string& kernel,
                                               unsigned compute_capability)>
      resources_of{};

  bool uses_only_ptx_rules = false;  ///< As in Machine.
  bool looks_at_results = true;      ///< If not, an exhaustive search goes on with only one of a launch's outcomes.

  /// Restarting the host is costly or has effects, and the process is the program's own. So launches are searched in
  /// copies of it.
  bool can_take_snapshots = false;

  /// The run has a new finding, and is about to take long.
  std::function<void()> on_finding{};

  /// Without one, the device makes its own. A request's edits change it for good.
  std::shared_ptr<CodeStore> code{};
  bool keeps_code_between_runs = false;  ///< So reading it is no part of a run's cost.
};

}  // namespace gridlock::sim
