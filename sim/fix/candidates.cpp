#include "sim/fix/candidates.hpp"

#include <algorithm>
#include <ranges>

namespace gridlock::sim {
namespace {

using model::Scope;
using Acts = std::initializer_list<Act>;

template <class Item>
void add_once(std::vector<Item>& items, Item item) {
  if (std::ranges::count(items, item) == 0) items.push_back(std::move(item));
}

bool is_one_of(Act act, Acts acts) {
  return std::ranges::count(acts, act) != 0;
}

Fix joined(Fix first, const Fix& second) {
  for (const Edit& edit : second) {
    add_once(first, edit);
  }
  return first;
}

bool cannot_be_written(const Edit& edit, Language language) {
  return (edit.placement == Placement::after && !edit.statement.can_be_followed) ||
         (edit.change == Change::warp_barrier && language == Language::triton);
}

/// A place between two statements.
struct Gap {
  Placement placement = Placement::after;
  SourceStatement statement{};

  [[nodiscard]] Edit with(Change change, Scope scope = Scope::device) const {
    return {.change = change, .placement = placement, .statement = statement, .scope = scope};
  }

  bool operator==(const Gap&) const = default;
};

class Candidates {
 public:
  Candidates(const Finding& finding, const Evidence& evidence, Statements& statements)
      : finding_(finding), evidence_(evidence), statements_(statements), scope_(evidence.widest_scope) {
    for (const RaceEvidence& race : evidence.races) {
      if (!shows(finding, {.fingerprint = race.fingerprint})) continue;
      races_.push_back(&race);
      sides_.insert(sides_.end(), race.sides.begin(), race.sides.end());
    }
    std::ranges::copy_if(evidence.synchronization, std::back_inserter(shown_), [&](const Witness& witness) {
      return std::ranges::count(finding.locations, witness.lines.front()) != 0;
    });
    if (!races_.empty() && !race().is_in_global_memory) scope_ = race().apart;
  }

  std::vector<Fix> for_stale_accesses() {
    add_stronger_synchronization(true);
    return std::move(fixes_);
  }

  std::vector<Fix> for_a_race(bool needs_staleness) {
    if (races_.empty()) return {};
    find_gaps();
    if (finding_.code == "wrong-phase" || finding_.code == "copy-not-awaited")
      add_each(Change::flip_parity, shown_, {Act::wait});
    if (finding_.code == "read-only-load-before-wait" || finding_.code == "read-only-cache")
      add_each(Change::drop_read_only, sides_, {Act::plain_load});
    if (finding_.code == "plain-unlock") add_unlocks();
    if (!race().calls.empty()) add_waits_between_launches();
    add_waits_and_proxy_fences();
    if (finding_.code == "mbarrier-init-not-published") add_at_each_gap({Change::init_fence});
    // Two full fences order whatever happens to run between them, so they are a fix only where one thread signals.
    add_stronger_synchronization(needs_staleness || finding_.code == "missing-release" ||
                                 finding_.code == "missing-acquire" || finding_.code == "narrow-scope");
    add_atomic_update();
    const bool lacks_barrier = finding_.code == "missing-barrier";
    if (race().apart == Scope::block || lacks_barrier) add_barriers(Change::block_barrier);
    if (race().apart == Scope::cluster) add_barriers(Change::cluster_barrier);
    if (lacks_barrier && !shown_.empty()) add_at_each_gap({Change::block_barrier}, fences_round(shown_));
    return std::move(fixes_);
  }

  /// A block that exits while its peers still use its memory.
  std::vector<Fix> for_an_early_exit() {
    for (const Location& line : finding_.locations | std::views::take(1)) {
      for (const SourceStatement& statement : statements_.round(line) | std::views::reverse) {
        add({Gap{Placement::after, statement}.with(Change::cluster_barrier)});
        add({Gap{Placement::before, statement}.with(Change::cluster_barrier)});
      }
    }
    return std::move(fixes_);
  }

 private:
  [[nodiscard]] const RaceEvidence& race() const { return *races_.front(); }
  [[nodiscard]] bool has_side(Act act) const { return std::ranges::count(sides_, act, &Witness::act) != 0; }

  void add(Fix fix) {
    std::erase_if(fix, [&](const Edit& edit) { return cannot_be_written(edit, evidence_.language); });
    if (!fix.empty()) add_once(fixes_, std::move(fix));
  }

  SourceStatement statement_of(const Witness& witness) { return statements_.round(witness.lines.front()).front(); }

  /// One edit of each witness that is such an act.
  Fix within(Change change, const std::vector<Witness>& witnesses, Acts acts) {
    const bool widens = change == Change::widen_scope || change == Change::widen_fence;
    Fix fix;
    for (const Witness& witness : witnesses) {
      if (!is_one_of(witness.act, acts) || (widens && witness.scope >= needed_scope())) continue;
      const Location& line = witness.lines.front();
      Edit edit{.change = change,
                .statement = {line.file, line.line, line.line, line.line, line.line},
                .scope = widens ? needed_scope() : scope_};
      if (!races_.empty()) {
        edit.region = race().region;
        edit.is_of_floats = race().is_of_floats;
      }
      add_once(fix, std::move(edit));
    }
    return fix;
  }

  [[nodiscard]] Scope needed_scope() const {
    if (races_.empty()) return scope_;
    // Only system scope reaches from one memory synchronization domain to another.
    return finding_.code == "narrow-scope" && race().is_across_domains ? Scope::system : race().apart;
  }

  void add_each(Change change, const std::vector<Witness>& witnesses, Acts acts) {
    for (const Edit& edit : within(change, witnesses, acts)) {
      add({edit});
    }
  }

  /// The lines of a side's call stack at which to add something: first that in the function which holds both sides.
  static CallStack lines_to_edit(const Witness& side, const Witness& other) {
    CallStack inner = side.lines;
    CallStack others = other.lines;
    drop_common_callers(inner, others);
    CallStack lines{inner.back()};
    if (inner.size() > 1) lines.push_back(inner[inner.size() - 2]);
    if (side.lines.size() > inner.size()) lines.push_back(side.lines[inner.size()]);
    return lines;
  }

  /// The outermost statement comes first: more threads pass it, and they do so less often.
  void add_gaps(const Location& line, Placement placement, std::vector<Gap>& gaps) {
    for (const SourceStatement& statement : statements_.round(line) | std::views::reverse) {
      add_once(gaps, Gap{placement, statement});
    }
  }

  void find_gaps() {
    constexpr std::size_t kMostLinesOfASide = 3;
    constexpr std::size_t kMostRaces = 3;
    for (const RaceEvidence* each : races_ | std::views::take(kMostRaces)) {
      std::array lines{lines_to_edit(each->sides[0], each->sides[1]), lines_to_edit(each->sides[1], each->sides[0])};
      std::ranges::sort(lines);
      for (std::size_t frame = 0; frame < kMostLinesOfASide; ++frame) {
        for (const auto& [side, placement] :
             {std::pair(0, Placement::after), {1, Placement::before}, {1, Placement::after}, {0, Placement::before}}) {
          if (frame < lines[side].size()) add_gaps(lines[side][frame], placement, gaps_);
        }
      }
    }
    for (const Witness& witness : shown_) {
      for (const Location& line : witness.lines | std::views::take(2)) {
        add_gaps(line, Placement::before, gaps_);
        add_gaps(line, Placement::after, gaps_);
      }
    }
  }

  void add_at_each_gap(std::initializer_list<Change> changes, const Fix& more = {}) {
    for (const Gap& gap : gaps_) {
      Fix fix;
      std::ranges::transform(changes, std::back_inserter(fix), [&](Change change) { return gap.with(change); });
      add(joined(std::move(fix), more));
    }
  }

  /// A fence before each operation that may signal, and one after each that may see a signal.
  Fix fences_round(const std::vector<Witness>& witnesses) {
    Fix fix;
    for (const Witness& witness : witnesses) {
      const std::vector<SourceStatement> round = statements_.round(witness.lines.front());
      if (is_one_of(witness.act, {Act::store, Act::atomic, Act::arrival})) {
        add_once(fix, Gap{Placement::before, round.front()}.with(Change::fence, scope_));
      }
      if (!is_one_of(witness.act, {Act::load, Act::atomic, Act::wait})) continue;
      // Once after a loop that polls is cheaper than in each of its rounds.
      if (round.size() > 1 && round.front().repeats)
        add_once(fix, Gap{Placement::after, round[1]}.with(Change::fence, scope_));
      add_once(fix, Gap{Placement::after, round.front()}.with(Change::fence, scope_));
    }
    for (const Witness& side : sides_) {
      add_once(fix, Gap{Placement::before, statement_of(side)}.with(Change::fence, scope_));
    }
    return fix;
  }

  Fix wider_scopes(const std::vector<Witness>& witnesses) {
    return joined(within(Change::widen_scope, witnesses, {Act::load, Act::store, Act::atomic, Act::arrival, Act::wait}),
                  within(Change::widen_fence, witnesses, {Act::fence}));
  }

  void add_stronger_synchronization(bool may_add_fences) {
    // With no chain between the sides, full fences beside them would hide the race from most schedules, but not all.
    const std::vector<Witness>& nearest = finding_.code == "unsynchronized" ? evidence_.synchronization : shown_;
    for (const std::vector<Witness>* witnesses : {&nearest, &evidence_.synchronization}) {
      const Fix wider = wider_scopes(*witnesses);
      add(wider);
      add(joined(joined(wider, within(Change::drop_relaxed, *witnesses, {Act::arrival, Act::wait})),
                 within(Change::make_fence_seq_cst, *witnesses, {Act::fence})));
      if (may_add_fences && !witnesses->empty())
        add(joined(joined(wider, fences_round(nearest)), fences_round(*witnesses)));
    }
  }

  /// The load may be some lines above the store.
  void add_atomic_update() {
    constexpr unsigned kMostLinesApart = 8;
    Fix fix = within(Change::make_update_atomic, sides_, {Act::plain_store, Act::store});
    add(fix);
    for (Edit& edit : fix) {
      SourceStatement& lines = edit.statement;
      for (const Witness& side : sides_) {
        const Location& line = side.lines.front();
        if (line.file == lines.file && lines.last_line - line.line <= kMostLinesApart)
          lines.first_line = std::min(lines.first_line, line.line);
      }
    }
    add(std::move(fix));
  }

  void add_unlocks() {
    const Fix unlock = within(Change::make_store_atomic, sides_, {Act::plain_store});
    add(unlock);
    add(joined(unlock, fences_round(shown_)));
  }

  void add_waits_between_launches() {
    if (finding_.code == "missing-dependency-wait") return add_at_each_gap({Change::wait_for_grids});
    if (finding_.code != "unordered-streams") return;
    for (const Location& call : race().calls) {
      if (call.line != 0) add({{.change = Change::wait_for_device, .statement = {call.file, call.line, call.line}}});
    }
  }

  void add_waits_and_proxy_fences() {
    if (finding_.code == "missing-proxy-fence" || finding_.code == "cp-async-without-proxy-fence")
      add_at_each_gap({Change::proxy_fence});
    for (const auto& [act, wait] : {std::pair(Act::cp_async, Change::wait_for_cp_async),
                                    {Act::bulk_copy, Change::wait_for_bulk_copies},
                                    {Act::wgmma, Change::wait_for_wgmma}}) {
      if (!has_side(act)) continue;
      add_each(Change::wait_for_one_more_group, evidence_.synchronization, {Act::group_wait});
      add_at_each_gap({wait});
      waits_.push_back(wait);
    }
  }

  void add_barriers(Change barrier) {
    const auto signals = [](const Witness& witness) {
      return is_one_of(witness.act, {Act::arrival, Act::store, Act::atomic});
    };
    // A lane may signal for its whole warp.
    const bool warp_may_do = barrier == Change::block_barrier &&
                             (race().is_in_one_warp || std::ranges::any_of(evidence_.synchronization, signals));
    if (warp_may_do) add_at_each_gap({Change::warp_barrier});
    add_at_each_gap({barrier});
    if (warp_may_do) add_pairs_of(Change::warp_barrier);
    add_pairs_of(barrier);
    for (const Change wait : waits_) {
      add_at_each_gap({wait, barrier});
    }
    if (has_side(Act::bulk_copy) || has_side(Act::wgmma)) add_at_each_gap({Change::proxy_fence, barrier});
    std::vector<Witness> uniform;
    std::ranges::copy_if(sides_, std::back_inserter(uniform), &Witness::is_uniform);
    const Fix one_thread = within(Change::leave_to_one_thread, uniform, {Act::plain_store, Act::init});
    if (!one_thread.empty()) add_at_each_gap({barrier}, one_thread);
  }

  /// A loop with no barrier at all needs one after its store and one after its load.
  void add_pairs_of(Change barrier) {
    constexpr std::size_t kMostLevels = 3;
    for (std::size_t level = kMostLevels; level-- > 0;) {
      Fix fix;
      for (const RaceEvidence* each : races_) {
        for (const std::size_t side : {0, 1}) {
          const auto round = statements_.round(lines_to_edit(each->sides[side], each->sides[1 - side]).front());
          add_once(fix, Gap{Placement::after, round[std::min(level, round.size() - 1)]}.with(barrier));
        }
      }
      add(std::move(fix));
    }
  }

  const Finding& finding_;
  const Evidence& evidence_;
  Statements& statements_;
  Scope scope_;  ///< For a new fence. A word in global memory serves other blocks too, even if these threads share one.
  std::vector<const RaceEvidence*> races_;
  std::vector<Witness> sides_;
  std::vector<Witness> shown_;  ///< The synchronization that the finding shows.
  std::vector<Gap> gaps_;
  std::vector<Change> waits_;
  std::vector<Fix> fixes_;
};

}  // namespace

std::vector<Fix> candidate_fixes(const Finding& finding, const Evidence& evidence, bool needs_staleness,
                                 Statements& statements) {
  Candidates candidates(finding, evidence, statements);
  if (finding.kind == FindingClass::race) return candidates.for_a_race(needs_staleness);
  if (finding.code.starts_with("peer-")) return candidates.for_an_early_exit();
  return needs_staleness ? candidates.for_stale_accesses() : std::vector<Fix>();
}

}  // namespace gridlock::sim
