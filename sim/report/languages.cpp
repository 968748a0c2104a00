#include "sim/report/languages.hpp"

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <string_view>

namespace gridlock::sim {
namespace {

struct Names {
  std::string_view cuda;
  std::string_view numba;
  std::string_view triton;
};

// Each starts a quotation of code, so that no variable's name matches. The fences of other scopes only add a suffix.
constexpr auto kNamesInLanguages = std::to_array<Names>({
    {"`__syncthreads", "`cuda.syncthreads", "`tl.debug_barrier"},
    {"`__syncwarp", "`cuda.syncwarp", "`tl.debug_barrier"},
    {"`__threadfence", "`cuda.threadfence", "`__threadfence"},
    {"`atomicAdd`", "`cuda.atomic.add`", "`tl.atomic_add`"},
    {"`atomicExch`", "`cuda.atomic.exch`", "`tl.atomic_xchg`"},
    {"`atomicCAS`", "`cuda.atomic.cas`", "`tl.atomic_cas`"},
    {"();`", "()`", "()`"},
});

std::string with_names_of(Language language, std::string text) {
  if (language == Language::cuda) return text;
  for (const Names& names : kNamesInLanguages) {
    boost::replace_all(text, names.cuda, language == Language::numba ? names.numba : names.triton);
  }
  return text;
}

/// Triton's own language cannot name shared memory, an mbarrier or a wgmma. Gluon can, and its PTX looks the same.
void blame_triton(Finding& finding, bool is_warning) {
  if (is_warning) {
    finding.fix.insert(0, "nothing in your kernel, because Triton's compiler generates this code\nin Gluon, ");
    return;
  }
  finding.why.insert(0, finding.why.empty() ? "" : "; ");
  finding.why.insert(0,
                     "unless the kernel is written in Gluon, Triton's compiler generated this code, and another "
                     "`num_stages`, `num_warps` or `num_ctas` may avoid it");
}

}  // namespace

std::string translated_advice(std::string advice, Language language) {
  const bool needs_fence =
      advice.find("`__threadfence") != std::string::npos || advice.find("`fence.sc.") != std::string::npos;
  if (language == Language::triton && needs_fence) {
    advice += ";\nin Triton, an atomic with `sem=\"acq_rel\"` takes the place of a fence";
  }
  return with_names_of(language, std::move(advice));
}

void translate(Finding& finding, Language language) {
  finding.fix = translated_advice(std::move(finding.fix), language);
  for (Link& link : finding.links) {
    link.reason = with_names_of(language, std::move(link.reason));
  }
}

void explain_generated_code(const Legend& legend, const Race& race, Finding& finding) {
  if (legend.traits(race.later.site).language != Language::triton) return;
  if (race.address.is_shared()) return blame_triton(finding, race.is_warning());
  if (finding.code != "missing-barrier" || (race.earlier.is_write() && race.later.kind != AccessKind::read)) return;
  finding.why.insert(0,
                     "Triton runs a program on many threads, with no barrier between its loads and stores. All of them "
                     "load a scalar, and several load each element of a small tensor, but only one stores it; ");
}

void explain_generated_code(const Legend& legend, const Fault& fault, Finding& finding) {
  const bool is_generated = finding.code.starts_with("mbarrier-") || finding.code.starts_with("wgmma-");
  if (is_generated && legend.traits(fault.site).language == Language::triton) blame_triton(finding, fault.warning);
}

}  // namespace gridlock::sim
