#include "sim/ptx/sites.hpp"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <charconv>
#include <filesystem>
#include <optional>
#include <string_view>

namespace gridlock::ptx {

using sim::SiteId;

namespace {

/// The demangler gives up on names as long as CUTLASS's. Their scopes come first, each after its length.
std::optional<std::string> template_name(std::string_view mangled) {
  mangled.remove_prefix(mangled.starts_with("_ZN") ? 3 : 2);
  std::string name;
  while (!mangled.starts_with('I')) {
    std::size_t length = 0;
    mangled.remove_prefix(std::from_chars(mangled.begin(), mangled.end(), length).ptr - mangled.begin());
    if (length == 0 || length > mangled.size()) return std::nullopt;
    name.append(name.empty() ? "" : "::").append(mangled.substr(0, length));
    mangled.remove_prefix(length);
  }
  return name + "<...>";
}

/// In relocatable code, a static name becomes "__nv_static_LENGTH_UNIT_NAME", where LENGTH is that of UNIT.
std::optional<std::string> name_within_unit(std::string_view name) {
  constexpr std::string_view kStatic = "__nv_static_";
  if (!name.starts_with(kStatic)) return std::nullopt;
  std::size_t length = 0;
  name.remove_prefix(std::from_chars(name.begin() + kStatic.size(), name.end(), length).ptr - name.begin());
  if (length == 0 || length >= name.size() || length + 2 >= name.size()) return std::nullopt;
  return std::string(name.substr(length + 2));
}

std::string demangled_cpp(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  std::string whole = boost::core::demangle(name.c_str());
  // Numba puts a long hash of its options in such tags.
  for (std::size_t tag = whole.find("[abi:"); tag != std::string::npos; tag = whole.find("[abi:", tag)) {
    whole.erase(tag, std::min(whole.find(']', tag), whole.size()) - tag + 1);
  }
  return whole == name ? template_name(name).value_or(name) : whole;
}

}  // namespace

SiteId Sites::add(const Site& site) {
  sites_.push_back(site);
  return static_cast<SiteId>(sites_.size() - 1);
}

SiteId Sites::intern(const Site& site) {
  const auto [entry, is_new] = numbers_.try_emplace(site);
  if (is_new) entry->second = add(site);
  return entry->second;
}

SiteId Sites::of_line(const Module& module, std::uint32_t position, unsigned ptx_line, sim::SiteTraits traits) {
  const sim::Language language = language_of(module, position);
  std::vector<Site> chain;
  for (; position != kNoPosition; position = module.positions[position].inlined_at) {
    const SourcePosition& source = module.positions[position];
    const auto file = module.files.find(source.file);
    if (source.line != 0 && file != module.files.end()) chain.push_back({.file = &file->second, .line = source.line});
  }
  if (chain.empty()) chain.push_back({.file = &module.name, .line = ptx_line, .is_in_ptx = true});
  chain.front().traits = traits;
  chain.front().traits.language = language;
  SiteId site = 0;
  for (; !chain.empty(); chain.pop_back()) {
    chain.back().caller = site;
    site = intern(chain.back());
  }
  return site;
}

SiteId Sites::copy_of(SiteId site) {
  return add(Site(sites_[site]));
}

// With no line information, nothing tells two calls from two copies of one.
bool Sites::are_one_call(SiteId first, SiteId second) const {
  return sites_[first] == sites_[second] || !has_source(first) || !has_source(second);
}

SiteId Sites::in_call(SiteId site, SiteId caller) {
  if (site == 0) return caller;
  if (const auto found = calls_.find({site, caller}); found != calls_.end()) return found->second;
  Site own = sites_[site];
  own.caller = in_call(own.caller, caller);
  return calls_[{site, caller}] = intern(own);
}

SiteId Sites::of_host_call(Locate locate) {
  if (host_calls_in_use_ == host_call_sites_.size()) host_call_sites_.push_back(add({}));
  const SiteId site = host_call_sites_[host_calls_in_use_++];
  host_calls_[site] = std::move(locate);
  return site;
}

bool Sites::has_source(SiteId site) const {
  return site != 0 && (!sites_[site].is_in_ptx || has_source(sites_[site].caller));
}

sim::CallStack Sites::stack(SiteId site) const {
  sim::CallStack chain;
  if (const auto call = host_calls_.find(site); call != host_calls_.end() && call->second) chain = call->second();
  for (; sites_[site].file != nullptr; site = sites_[site].caller) {
    // A helper with no `.loc` says less than its caller does.
    if (sites_[site].is_in_ptx && has_source(site)) continue;
    chain.push_back({.file = *sites_[site].file, .line = sites_[site].line});
  }
  if (chain.empty()) chain.emplace_back();
  for (Location& location : chain) {
    // A header that nvcc reached from its own folder may be known as the toolkit's only by that path.
    const Location plain{.file = std::filesystem::path(location.file).lexically_normal(), .line = location.line};
    if (sim::is_in_system_header(plain) == sim::is_in_system_header(location)) location = plain;
  }
  return chain;
}

sim::Language Sites::language_at(const Location& line) const {
  for (SiteId site = 0; site < sites_.size(); ++site) {
    const sim::Language language = sites_[site].traits.language;
    if (language != sim::Language::cuda && std::ranges::count(stack(site), line) != 0) return language;
  }
  return sim::Language::cuda;
}

sim::Language language_of(const Module& module, std::uint32_t position) {
  if (position == kNoPosition) return sim::Language::cuda;
  const auto file = module.files.find(module.positions[position].file);
  if (file == module.files.end() || !file->second.ends_with(".py")) return sim::Language::cuda;
  return module.is_from_nvvm ? sim::Language::numba : sim::Language::triton;
}

std::string demangled(const std::string& name) {
  return demangled_cpp(name_within_unit(name).value_or(name));
}

}  // namespace gridlock::ptx
