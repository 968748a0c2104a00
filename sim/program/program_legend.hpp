// Names a program's memory, lines and launches.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/device/device_context.hpp"
#include "sim/ptx/program.hpp"
#include "sim/report/legend.hpp"

namespace gridlock::sim {

class ProgramLegend final : public Legend {
 public:
  explicit ProgramLegend(const DeviceContext& device)
      : device_(device), tables_(device.surroundings.tables), memory_(device.memory) {}

  [[nodiscard]] Variable variable(RegionId region) const override;
  [[nodiscard]] CallStack stack(SiteId site) const override { return tables_.sites.stack(site); }
  [[nodiscard]] bool is_of_ptx() const override { return true; }
  [[nodiscard]] std::string grid_name(unsigned grid) const override;
  [[nodiscard]] bool is_transfer(unsigned grid) const override { return launched().at(grid).kernel.empty(); }
  [[nodiscard]] bool is_graph_node(unsigned grid) const override { return launched().at(grid).call.made_graph_node; }
  [[nodiscard]] bool is_flag_of_host(Address word) const override;
  [[nodiscard]] std::vector<Note> notes_on_grid(unsigned grid) const override;
  [[nodiscard]] std::vector<Note> notes_on_region(RegionId region) const override;
  [[nodiscard]] std::string kernel_of(ActorId actor) const override;
  [[nodiscard]] bool is_checked(ActorId actor) const override { return launch_of(actor).is_checked; }
  [[nodiscard]] SiteTraits traits(SiteId site) const override { return tables_.sites.traits(site); }
  [[nodiscard]] Language language_at(const Location& line) const override { return tables_.sites.language_at(line); }

  /// "`d_in` (512 bytes from cudaMalloc at a.cu:25)".
  [[nodiscard]] std::string describe(const Allocation& allocation) const;

 private:
  [[nodiscard]] const std::vector<Launched>& launched() const { return device_.epoch->launched; }
  [[nodiscard]] const Launched& launch_of(ActorId actor) const;
  [[nodiscard]] std::string name_of(const Allocation& allocation) const;

  const DeviceContext& device_;
  const ptx::Tables& tables_;
  const DeviceMemory& memory_;
  mutable std::map<const Allocation*, std::string> names_;
};

/// Adds nothing if the call's line is not known.
void add_note(std::vector<Note>& notes, const HostCall& call, std::string text);

}  // namespace gridlock::sim
