#include "sim/fix/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/base/files.hpp"
#include "sim/report/languages.hpp"

namespace gridlock::sim {
namespace {

struct Spelling {
  std::string_view cuda;
  std::string_view kernel_api;  ///< Empty if it is the same.
  std::string_view ptx;
};

// In the order of Change, as far as those go that add an operation.
constexpr auto kSpellings = std::to_array<Spelling>({
    {"__syncwarp();", "", "bar.warp.sync -1;"},
    {"__syncthreads();", "", "bar.sync 0;"},
    {"cooperative_groups::this_cluster().sync();", "this_cluster().sync();",
     "barrier.cluster.arrive; barrier.cluster.wait;"},
    {},
    {R"(asm volatile("fence.proxy.async;" ::: "memory");)", "fence_proxy_async();", "fence.proxy.async;"},
    {R"(asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");)", "fence_mbarrier_init();",
     "fence.mbarrier_init.release.cluster;"},
    {R"(asm volatile("cp.async.wait_all;" ::: "memory");)", "__pipeline_commit(); __pipeline_wait_prior(0);",
     "cp.async.wait_all;"},
    {R"(asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");)", "cp_async_bulk_wait_group(0);",
     "cp.async.bulk.wait_group 0;"},
    {R"(asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");)", "", "wgmma.wait_group.sync.aligned 0;"},
    {"cudaGridDependencySynchronize();", "", "griddepcontrol.wait;"},
});

/// Python has a name only for barriers, and with Numba for fences. Those are translated from CUDA's.
bool is_spelled_in_ptx(const Edit& edit, Language language) {
  const std::string extension = extension_of(edit.statement.file);
  if (extension != ".py") return extension == ".ptx";
  if (edit.change == Change::fence || edit.change == Change::widen_fence) return language != Language::numba;
  return edit.change != Change::block_barrier && edit.change != Change::warp_barrier;
}

std::string code_for(const Edit& edit, const Evidence& evidence) {
  const bool is_in_ptx = is_spelled_in_ptx(edit, evidence.language);
  if (edit.change == Change::fence || edit.change == Change::widen_fence) {
    return is_in_ptx ? fmt::format("fence.sc.{};", qualifier_of(edit.scope))
                     : fmt::format("{};", fence_call(edit.scope));
  }
  const Spelling& spelling = kSpellings.at(static_cast<std::size_t>(edit.change));
  if (is_in_ptx) return std::string(spelling.ptx);
  return std::string(evidence.is_of_ptx || spelling.kernel_api.empty() ? spelling.cuda : spelling.kernel_api);
}

std::string words_for(const Edit& edit, const Evidence& evidence) {
  const SourceStatement& statement = edit.statement;
  const bool is_before = edit.placement == Placement::before;
  const std::string line = short_form({statement.file, is_before ? statement.first_line : statement.last_line});
  switch (edit.change) {
    case Change::widen_scope: return fmt::format("give {} scope to the operation at {}", name_of(edit.scope), line);
    case Change::widen_fence: return fmt::format("make the fence at {} `{}`", line, code_for(edit, evidence));
    case Change::make_fence_seq_cst:
      return fmt::format(
          "make the fence at {} a full one: `memory_order_seq_cst`, or `fence.sc` with no `.sync_restrict`", line);
    case Change::drop_relaxed: return fmt::format("drop `.relaxed` from the arrival or wait at {}", line);
    case Change::make_update_atomic:
      // In a C++ kernel, gridlock cannot see whether the update is an addition.
      return fmt::format("use an atomic, such as `atomicAdd`{}, for the update at {}",
                         evidence.is_of_ptx ? "" : " or a loop with `atomicCAS`", line);
    case Change::make_store_atomic:
      return fmt::format("make the store at {} a release store, or an `atomicExch` after `__threadfence();`", line);
    case Change::drop_read_only: return fmt::format("drop `__ldg`, or the pointer's `const __restrict__`, at {}", line);
    case Change::flip_parity:
      return fmt::format("flip the parity of the wait at {} each time that it has passed", line);
    case Change::wait_for_one_more_group: return fmt::format("let the wait at {} leave one group fewer pending", line);
    case Change::leave_to_one_thread: return fmt::format("let only thread 0 of the block run {}", line);
    case Change::wait_for_device:
      return fmt::format(
          "make the call at {} wait for the other stream, with `cudaStreamWaitEvent` or `cudaDeviceSynchronize();`",
          line);
    default:
      return fmt::format("add `{}` {} {}{}", code_for(edit, evidence), is_before ? "before" : "after", line,
                         statement.lacks_braces ? " (inside the loop, which then needs braces)" : "");
  }
}

/// For these, the advice that goes with the diagnosis is among the fixes that are tried.
bool advice_was_tried(const Finding& finding) {
  constexpr auto kCodes = std::to_array<std::string_view>(
      {"missing-barrier", "missing-release", "missing-acquire", "narrow-scope", "unsynchronized"});
  // No edit moves a line, or changes what a named barrier counts.
  const bool is_no_edit = finding.fix.starts_with("move ") || finding.fix.starts_with("check ");
  return std::ranges::count(kCodes, finding.code) != 0 && !is_no_edit;
}

}  // namespace

void advise_confirmed(Finding& finding, const Fix& fix, const Evidence& evidence) {
  std::vector<std::string> parts;
  std::ranges::transform(fix, std::back_inserter(parts), [&](const Edit& edit) { return words_for(edit, evidence); });
  finding.fix_confirmed = true;
  finding.fix = fmt::format(
      "{}\ngridlock tried this under the failing schedule and a sample of others: the finding is gone, and nothing new "
      "appears",
      translated_advice(fmt::to_string(fmt::join(parts, ", and ")), evidence.language));
}

void advise_what_is_known(Finding& finding, const Evidence& evidence, std::size_t tried) {
  const auto race = std::ranges::find(evidence.races, finding.fingerprint, &RaceEvidence::fingerprint);
  if (race == evidence.races.end() || !advice_was_tried(finding)) {
    finding.fix += "\ngridlock has not confirmed this advice";
    return;
  }
  const Location& first = race->sides[0].lines.front();
  const Location& second = race->sides[1].lines.front();
  const bool has_load = std::ranges::count(race->sides, Act::plain_load, &Witness::act) != 0;
  if (evidence.language != Language::cuda && finding.code == "missing-barrier" && first == second && has_load) {
    finding.fix = translated_advice(
        fmt::format("split {} into a load and a store, and put `__syncthreads();` between them; in a loop, put one "
                    "after the store too\ngridlock has not confirmed this advice: it cannot split a line",
                    short_form(first)),
        evidence.language);
    return;
  }
  finding.fix = fmt::format(
      "one thread must wait for the other between {}: at a barrier that both pass, or by a release after one access "
      "and an acquire before the other\ngridlock found no small change that does that: it tried {}, and each kept the "
      "race, "
      "hung or added a finding",
      first == second ? "their accesses at " + short_form(first) : short_form(first) + " and " + short_form(second),
      tried);
}

void advise_untried(Finding& finding, std::string_view why) {
  finding.fix += fmt::format("\ngridlock has not confirmed this advice: {}", why);
}

}  // namespace gridlock::sim
