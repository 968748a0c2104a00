// What a run's numbers stand for in the user's program.
#pragma once

#include <string>
#include <vector>

#include "gridlock/report.hpp"
#include "sim/engine/front_end.hpp"

namespace gridlock::sim {

class Legend {
 public:
  virtual ~Legend() = default;

  [[nodiscard]] virtual Variable variable(RegionId region) const = 0;

  /// The line to show, which is the user's own if there is one, and then the other lines of its chain of inlined calls.
  [[nodiscard]] virtual std::vector<Location> locations(SiteId site) const = 0;

  // The rest is for whole programs.

  [[nodiscard]] virtual bool is_of_ptx() const { return false; }

  /// A kernel's name in quotes, or the host's call for a copy. Empty where there is only one launch.
  [[nodiscard]] virtual std::string grid_name(unsigned /*grid*/) const { return {}; }
  [[nodiscard]] virtual bool is_transfer(unsigned /*grid*/) const { return false; }

  /// The host's calls that queued a launch, or that made and freed an allocation.
  [[nodiscard]] virtual std::vector<Note> notes_on_grid(unsigned /*grid*/) const { return {}; }
  [[nodiscard]] virtual std::vector<Note> notes_on_region(RegionId /*region*/) const { return {}; }

  /// Whether the line is in the toolkit's or the system's headers.
  [[nodiscard]] virtual bool is_in_library(const Location& /*location*/) const { return false; }

  [[nodiscard]] virtual SiteTraits traits(SiteId /*site*/) const { return {}; }
};

}  // namespace gridlock::sim
