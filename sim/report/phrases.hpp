// Numbers, values and the model's terms in words. None of these needs a run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gridlock/detail/element.hpp"
#include "gridlock/detail/opcodes.hpp"
#include "model/mbarrier.hpp"

namespace gridlock::sim {

/// `bits` as the array's own type if `size` is that of an element, and otherwise in hex.
std::string value_text(detail::Element type, std::uint64_t size, std::uint64_t bits);

std::string describe(const model::Mbarrier& counts);
std::string_view name_of(model::Scope scope);

/// What PTX puts before `.commit_group` and `.wait_group`.
std::string_view family_of(model::GroupKind kind);

/// The CUDA call that fences at this scope.
std::string_view fence_call(model::Scope scope);

/// "1-3, 7, 9-12", cut off after a few ranges.
std::string ranges_of(const std::vector<unsigned>& sorted);

/// "block 3", "threads 1-31".
std::string named_ranges(std::string_view noun, const std::vector<unsigned>& sorted);

/// "1 thread", "2 threads".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace gridlock::sim
