// Puts our own functions between the program and its libraries, by changing the addresses that the loader gave it.
// Unlike exporting them, that works wherever the runtime comes in the order of loading, and for no code of our own.
#pragma once

#include <string_view>
#include <unordered_map>

#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

/// By the name of the function that each replaces.
class StandIns {
 public:
  template <class Function>
  void add(std::string_view name, Function* replacement) {
    all_[name] = reinterpret_cast<void*>(replacement);
  }

  [[nodiscard]] void* find(std::string_view name) const {
    const auto found = all_.find(name);
    return found == all_.end() ? nullptr : found->second;
  }

 private:
  std::unordered_map<std::string_view, void*> all_;
};

void add_thread_stand_ins(StandIns& stand_ins);
void add_memory_stand_ins(StandIns& stand_ins);
void add_atomic_stand_ins(StandIns& stand_ins);
void add_exit_stand_in(StandIns& stand_ins);

/// Adds none if the program has no GNU OpenMP.
void add_openmp_stand_ins(StandIns& stand_ins);

/// For the binaries that have been loaded since the last call. It needs the runtime's lock.
void redirect_imports();

bool is_code_of_c_library(Pointer code);

}  // namespace gridlock::sim::cuda
