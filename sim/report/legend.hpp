// What a run's numbers stand for in the user's program.
#pragma once

#include <string>
#include <vector>

#include "sim/base/call_stack.hpp"
#include "sim/engine/front_end.hpp"
#include "sim/report/source_lines.hpp"

namespace gridlock::sim {

class Legend {
 public:
  virtual ~Legend() = default;

  [[nodiscard]] virtual Variable variable(RegionId region) const = 0;

  /// Never empty.
  [[nodiscard]] virtual CallStack stack(SiteId site) const = 0;

  // The rest is for whole programs.

  [[nodiscard]] virtual bool is_of_ptx() const { return false; }

  /// A kernel's name in quotes, or the host's call for a copy. Empty where there is only one launch.
  [[nodiscard]] virtual std::string grid_name(unsigned /*grid*/) const { return {}; }
  [[nodiscard]] virtual bool is_transfer(unsigned /*grid*/) const { return false; }
  [[nodiscard]] virtual bool is_graph_node(unsigned /*grid*/) const { return false; }

  /// Whether the host polls this word, or has stored to it what a kernel polls.
  [[nodiscard]] virtual bool is_flag_of_host(Address /*word*/) const { return false; }

  /// The host's calls that queued a launch, or that made and freed an allocation.
  [[nodiscard]] virtual std::vector<Note> notes_on_grid(unsigned /*grid*/) const { return {}; }
  [[nodiscard]] virtual std::vector<Note> notes_on_region(RegionId /*region*/) const { return {}; }

  /// The name of the kernel that an actor of the current run belongs to, with no template arguments.
  [[nodiscard]] virtual std::string kernel_of(ActorId /*actor*/) const { return {}; }

  /// False if the user has left its launch out of the check.
  [[nodiscard]] virtual bool is_checked(ActorId /*actor*/) const { return true; }

  [[nodiscard]] virtual SiteTraits traits(SiteId /*site*/) const { return {}; }
  [[nodiscard]] virtual Language language_at(const Location& /*line*/) const { return Language::cuda; }

  mutable SourceLines source_lines;
};

}  // namespace gridlock::sim
