#include "sim/program/program_legend.hpp"

#include <fmt/core.h>

#include "sim/base/files.hpp"
#include "sim/report/context.hpp"
#include "sim/report/sources.hpp"

namespace gridlock::sim {
namespace {

std::optional<Location> line_of_call(const HostCall& call) {
  const std::vector<Location> lines = call.locate ? call.locate() : std::vector<Location>();
  return lines.empty() || lines.front().line == 0 ? std::nullopt : std::optional(lines.front());
}

/// The `d_in` of `cudaMalloc(&d_in, bytes)`, if that is the line's only such call.
std::string pointer_written_by(const std::string& function, const std::string& line) {
  constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.->";
  const std::size_t call = line.find(function);
  if (call == std::string::npos || line.rfind(function) != call) return {};
  const std::size_t sign = line.find_first_of("&,", call);
  if (sign == std::string::npos || line[sign] != '&') return {};
  return line.substr(sign + 1, line.find_first_not_of(kNameLetters, sign + 1) - sign - 1);
}

}  // namespace

void add_note(std::vector<Note>& notes, const HostCall& call, std::string text) {
  if (const std::optional<Location> line = line_of_call(call)) {
    notes.push_back({.location = *line, .text = std::move(text)});
  }
}

std::string ProgramLegend::name_of(const Allocation& allocation) const {
  if (!allocation.name.empty()) return allocation.name;
  const auto [entry, is_new] = names_.try_emplace(&allocation);
  std::string& name = entry->second;
  if (!is_new) return name;
  const std::optional<Location> line = line_of_call(allocation.made_by);
  if (!line) return name = fmt::format("{} at {:#x}", allocation.made_by.function, allocation.base);
  const std::string text = line_of(read_source_file(line->file).value_or(""), line->line);
  name = pointer_written_by(allocation.made_by.function, text);
  // For a typed pointer, the toolkit's header makes one call of the other.
  if (name.empty() && allocation.made_by.function == "cudaHostAlloc") name = pointer_written_by("cudaMallocHost", text);
  if (name.empty()) name = fmt::format("{} at {}", allocation.made_by.function, short_form(*line));
  // A helper or a loop makes many allocations on one line.
  constexpr RegionId kMostCompared = 256;
  unsigned of_same_kernel = 0;
  unsigned place = 0;
  for (RegionId region = kFirstBuffer; memory_.has(region) && region < kMostCompared; ++region) {
    if (line_of_call(memory_.at(region).made_by) == line) ++of_same_kernel;
    if (&memory_.at(region) == &allocation) place = of_same_kernel;
  }
  if (of_same_kernel > 1 && place != 0) name += fmt::format(" #{}", place);
  return name;
}

std::string ProgramLegend::describe(const Allocation& allocation) const {
  std::string origin;
  if (!allocation.made_by.function.empty()) origin = " from " + allocation.made_by.function;
  if (const std::optional<Location> line = line_of_call(allocation.made_by)) origin += " at " + short_form(*line);
  if (name_of(allocation).find(" at ") != std::string::npos) origin.clear();
  return fmt::format("`{}` ({}{})", name_of(allocation), counted(allocation.bytes, "byte"), origin);
}

Variable ProgramLegend::variable(RegionId region) const {
  if (const RegionId index = region - kFirstSharedVariable; index < tables_.shared_variables.size()) {
    return tables_.shared_variables[index];
  }
  if (!memory_.has(region)) return {.name = "null", .element = {}};
  const Allocation& allocation = memory_.at(region);
  return {.name = name_of(allocation), .element = allocation.element, .bytes = allocation.bytes};
}

const Launched& ProgramLegend::launch_of(ActorId actor) const {
  const State& state = device_.state();
  return launched().at(state.grid_of(block_of(state.machine.topology.owner_of(actor))));
}

std::string ProgramLegend::kernel_of(ActorId actor) const {
  return kernel_name_without_arguments(launch_of(actor).kernel);
}

std::string ProgramLegend::grid_name(unsigned grid) const {
  const Launched& each = launched().at(grid);
  if (each.kernel.empty()) return each.call.function;
  const std::string name = fmt::format("`{}`", short_kernel_name(each.kernel));
  const auto of_same_kernel = [&](std::span<const Launched> some) {
    return std::ranges::count(some, each.kernel, &Launched::kernel);
  };
  return of_same_kernel(launched()) == 1
             ? name
             : fmt::format("{} #{}", name, of_same_kernel(std::span(launched()).first(grid + 1)));
}

bool ProgramLegend::is_flag_of_host(Address word) const {
  if (word.is_shared()) return false;
  std::vector<Record> records;
  const AccessLists* const accesses = device_.epoch->run.checker.records_of(word, 0, records);
  const auto is_the_hosts = [this](const Record& record) {
    return record.is_strong() && device_.state().machine.topology.place_of(record.actor).device == kHostDevice;
  };
  return accesses != nullptr && accesses->excuses.is_flag && std::ranges::any_of(records, is_the_hosts);
}

std::vector<Note> ProgramLegend::notes_on_grid(unsigned grid) const {
  std::vector<Note> notes;
  if (!is_transfer(grid)) add_note(notes, launched().at(grid).call, "launches " + grid_name(grid));
  if (device_.state().grids[grid].device == kHostDevice) add_note(notes, launched().at(grid).call, "queues it");
  return notes;
}

std::vector<Note> ProgramLegend::notes_on_region(RegionId region) const {
  std::vector<Note> notes;
  if (!memory_.has(region)) return notes;
  const Allocation& allocation = memory_.at(region);
  add_note(notes, allocation.made_by, "allocates " + counted(allocation.bytes, "byte"));
  if (allocation.freed_by) add_note(notes, *allocation.freed_by, "frees it");
  return notes;
}

}  // namespace gridlock::sim
