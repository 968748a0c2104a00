#include "sim/cuda/run_tables.hpp"

namespace gridlock::sim::cuda {
namespace {

std::vector<std::function<TableAside()>>& declared_tables() {
  static std::vector<std::function<TableAside()>> tables;
  return tables;
}

}  // namespace

RunTable::RunTable(std::function<TableAside()> set_aside) {
  declared_tables().push_back(std::move(set_aside));
}

std::vector<TableAside> set_tables_aside() {
  std::vector<TableAside> all;
  for (const auto& set_aside : declared_tables()) {
    all.emplace_back(set_aside()).start_anew();
  }
  return all;
}

}  // namespace gridlock::sim::cuda
