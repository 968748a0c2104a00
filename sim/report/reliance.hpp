// Which guarantee of progress a kernel that hangs has relied on.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sim/report/context.hpp"

namespace gridlock::sim {

struct GuaranteeWording {
  std::string_view name;
  bool is_given_by_cuda = false;
  std::string_view text;
  std::string_view fix;
};

const GuaranteeWording& guarantee_wording(Guarantee guarantee);

/// The threads that could step, but that the progress model lets wait forever. Sorted.
std::vector<ActorId> starved_threads(const Context& context);

/// What would let the blocks run that do not, if there are any. `starved` is from above.
std::optional<Guarantee> missing_guarantee(const Context& context, const std::vector<ActorId>& starved);

/// Names those blocks, and why they do not run.
void add_absent_blocks(const Context& context, const std::vector<ActorId>& starved, Finding& hang);

}  // namespace gridlock::sim
