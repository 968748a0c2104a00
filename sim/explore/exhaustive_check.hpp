// Searches every schedule of a C++ kernel.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gridlock/report.hpp"
#include "sim/explore/search.hpp"
#include "sim/explore/simulator_threads.hpp"
#include "sim/fiber/folded_graph.hpp"

namespace gridlock::sim {

struct KernelSearch {
  Coverage coverage{};
  std::optional<Schedule> failure{};  ///< It has yet to be replayed.
  bool is_shortest = false;
  std::optional<Finding> refusal{};  ///< A cooperative grid turned out not to fit.
  std::vector<Finding> warnings{};
  std::optional<std::string> why_unproved{};
};

/// If a sampled schedule has failed, it only looks for a shorter one. Rethrows what the kernel or the invariant throws.
KernelSearch search_every_schedule(const Subject& subject, const SearchResult& sampled, const Deadline& deadline,
                                   std::optional<std::uint64_t> steps_before_merging = usual_steps_before_merging());

}  // namespace gridlock::sim
