// Numbers the source positions of a C++ kernel.
#pragma once

#include <array>
#include <map>
#include <source_location>
#include <string_view>
#include <tuple>
#include <vector>

#include "gridlock/report.hpp"
#include "sim/engine/ids.hpp"

namespace gridlock::sim {

/// One position has one number, however many templates and translation units it is compiled into. Numbers start at 1.
class SiteTable {
 public:
  SiteId id_of(const std::source_location& position) {
    return id_of(position.file_name(), position.line(), position.column());
  }

  SiteId id_of(const char* file, unsigned line, unsigned column) {
    Recent& recent = recent_[(line * 31 + column) % recent_.size()];
    if (recent.line != line || recent.column != column || recent.file != file) {
      recent = {.file = file, .line = line, .column = column, .id = look_up(file, line, column)};
    }
    return recent.id;
  }

  [[nodiscard]] Location location_of(SiteId site) const { return site == 0 ? Location{} : locations_[site - 1]; }

 private:
  struct Recent {
    const char* file = nullptr;
    unsigned line = 0;
    unsigned column = 0;
    SiteId id = 0;
  };

  [[gnu::noinline]] SiteId look_up(const char* file, unsigned line, unsigned column) {
    const auto [entry, is_new] = ids_.try_emplace({line, column, file}, locations_.size() + 1);
    if (is_new) locations_.push_back({.file = file, .line = line});
    return entry->second;
  }

  std::array<Recent, 512> recent_{};
  std::map<std::tuple<unsigned, unsigned, std::string_view>, SiteId> ids_;
  std::vector<Location> locations_;
};

}  // namespace gridlock::sim
