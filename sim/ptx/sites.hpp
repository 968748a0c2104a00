// Numbers the places in the source where a program does something.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/call_stack.hpp"
#include "sim/engine/ids.hpp"
#include "sim/ptx/syntax/module.hpp"

namespace gridlock::ptx {

class Sites {
 public:
  using Locate = std::function<std::vector<Location>()>;

  /// Equal for instructions with the same chain of inlined calls, so that an unrolled loop races only once. `module`
  /// must outlive this table.
  sim::SiteId of_line(const Module& module, std::uint32_t position, unsigned ptx_line, sim::SiteTraits traits);

  /// The same lines under a number of its own, as each barrier instruction needs.
  sim::SiteId copy_of(sim::SiteId site);
  [[nodiscard]] bool are_one_call(sim::SiteId first, sim::SiteId second) const;

  /// A site in a function that was really called from another.
  sim::SiteId in_call(sim::SiteId site, sim::SiteId caller);
  sim::SiteId of_host_call(Locate locate);

  /// The numbers of later host calls are used again, in the same order.
  void keep_only_host_calls(std::size_t count) { host_calls_in_use_ = count; }
  [[nodiscard]] std::size_t host_calls_in_use() const { return host_calls_in_use_; }

  /// Never empty.
  [[nodiscard]] sim::CallStack stack(sim::SiteId site) const;
  [[nodiscard]] sim::SiteTraits traits(sim::SiteId site) const { return sites_[site].traits; }
  [[nodiscard]] sim::Language language_at(const Location& line) const;

 private:
  struct Site {
    const std::string* file = nullptr;
    unsigned line = 0;
    bool is_in_ptx = false;
    sim::SiteId caller = 0;
    sim::SiteTraits traits{};

    auto operator<=>(const Site&) const = default;
  };

  [[nodiscard]] bool has_source(sim::SiteId site) const;
  sim::SiteId add(const Site& site);
  sim::SiteId intern(const Site& site);

  std::vector<Site> sites_{1};
  std::map<Site, sim::SiteId> numbers_;
  std::map<std::pair<sim::SiteId, sim::SiteId>, sim::SiteId> calls_;
  std::map<sim::SiteId, Locate> host_calls_;
  std::vector<sim::SiteId> host_call_sites_;
  std::size_t host_calls_in_use_ = 0;
};

/// Of the compilers of Python, Numba goes through NVVM and Triton does not.
sim::Language language_of(const Module& module, std::uint32_t position);

/// "scale(float*, int)" for a mangled name, and any other name as it is.
std::string demangled(const std::string& name);

}  // namespace gridlock::ptx
