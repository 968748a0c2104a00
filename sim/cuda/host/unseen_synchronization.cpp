#include "sim/cuda/host/unseen_synchronization.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "sim/base/files.hpp"
#include "sim/os/needed_libraries.hpp"

namespace gridlock::sim::cuda {
namespace {

bool has_unseen_synchronization = false;

std::vector<std::string>& unread_binaries() {
  static std::vector<std::string> files;
  return files;
}

bool synchronizes_unseen(std::string_view import) {
  constexpr std::array<std::string_view, 5> kPrefixes{"GOMP_", "omp_set_nest_lock", "__kmpc_", "_ZN3tbb", "__atomic_"};
  constexpr std::array<std::string_view, 4> kOrderNothing{"GOMP_loop_", "GOMP_single_start", "GOMP_sections_",
                                                          "__atomic_is_lock_free"};
  const auto starts = [&](std::string_view prefix) { return import.starts_with(prefix); };
  return std::ranges::any_of(kPrefixes, starts) && std::ranges::none_of(kOrderNothing, starts);
}

/// The compiler and nvcc link in some objects of their own.
bool is_programs_own(const std::string& source) {
  constexpr std::array<std::string_view, 4> kSuffixes{".c", ".cc", ".cpp", ".cxx"};
  return source != "crtstuff.c" && source != "offloadstuff.c" &&
         std::ranges::any_of(kSuffixes, [&](std::string_view suffix) { return source.ends_with(suffix); });
}

/// See gridlock/detail/host_fences.h.
bool may_have_inline_atomics(const std::string& file) {
  const auto sources = sources_without(read_source_file(file).value_or(""), "gridlock_thread_fence");
  return !sources || std::ranges::any_of(*sources, is_programs_own);
}

}  // namespace

void note_unseen_synchronization() {
  has_unseen_synchronization = true;
}

void note_binary(std::string file) {
  unread_binaries().push_back(std::move(file));
}

void note_import_without_stand_in(std::string_view name) {
  has_unseen_synchronization |= synchronizes_unseen(name);
}

bool can_synchronize_unseen() {
  if (!has_unseen_synchronization)
    has_unseen_synchronization = std::ranges::any_of(std::exchange(unread_binaries(), {}), may_have_inline_atomics);
  return has_unseen_synchronization;
}

}  // namespace gridlock::sim::cuda
