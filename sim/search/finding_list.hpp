// Turns failures into findings, one for each fault, each with its fix.
#pragma once

#include <list>
#include <vector>

#include "sim/fix/candidates.hpp"
#include "sim/search/fix_trials.hpp"

namespace gridlock::sim {

class FindingList {
 public:
  /// It adds to the `explained` and `keys` of the report, and may make it inconclusive.
  FindingList(Target& target, SearchReport& report)
      : target_(target), report_(report), statements_(target.read_source) {}

  /// Whether the failure has a symptom that no finding accounts for yet. It drops the others from its news.
  bool has_news(Failure& failure) const;

  /// The failure must outlive this list.
  void add(const Attempts& attempts, const Failure& failure, bool tries_fixes);

 private:
  struct Tried {
    std::size_t finding = 0;  ///< In `explained`.
    FixTrials trials;
    Fix confirmed{};  ///< Empty if none worked.
    bool has_others_folded_in = false;
  };

  [[nodiscard]] Finding* finding_with_any_of(const std::set<std::string>& keys);
  Finding* try_fixes(const Attempts& attempts, const Failure& failure, const Explanation& explanation,
                     const std::set<std::string>& keys, Explained& explained);
  Finding* share_with_earlier_finding(const Finding& finding, const Fix& fix, const Evidence& evidence);

  Target& target_;
  SearchReport& report_;
  Statements statements_;
  std::map<std::string, std::size_t> finding_of_key_;
  std::list<Tried> tried_;
  std::uint64_t findings_tried_ = 0;
};

}  // namespace gridlock::sim
