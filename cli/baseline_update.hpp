// `run --update-baseline`.
#pragma once

#include <string>

#include "cli/baseline.hpp"
#include "sim/search/target.hpp"

namespace gridlock::cli {

class BaselineUpdate {
 public:
  /// Throws InputError if the file is there but is no baseline, so that it is not overwritten.
  explicit BaselineUpdate(std::string file);

  /// Sets aside what `first` has found and searches again, until nothing is new: a fault that is set aside no longer
  /// hides those behind it. Returns the last report.
  sim::SearchReport search_to_the_end(sim::SearchReport first, sim::Target& target, Options& options);

  /// For a check that cannot be repeated. Moves its findings and warnings to `found`.
  void set_aside(sim::SearchReport& only);

  /// All that those searches have found.
  [[nodiscard]] Report& found() { return found_; }

  /// Returns a line that says what it wrote. An earlier entry stays if the last search may have missed it.
  std::string write(const Report& last, const Options& options);

 private:
  std::string file_;
  Baseline earlier_;
  Report found_;
};

}  // namespace gridlock::cli
