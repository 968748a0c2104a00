// The scenarios of each protocol, and what they share.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "gpu/scenarios/scenario.hpp"

/// Three families share it.
extern const gridlock::CardImage async_image;

namespace gridlock::scenarios {

std::vector<Scenario> counter_barrier_family();
std::vector<Scenario> mbarrier_family();
std::vector<Scenario> workgroup_family();
std::vector<Scenario> warp_reduce_family();
std::vector<Scenario> groups_family();
std::vector<Scenario> primitives_family();
std::vector<Scenario> copies_family();
std::vector<Scenario> cluster_family();
std::vector<Scenario> dependent_family();

/// `threads` is the block's x. With `y` and `z` it has all three dimensions.
Parameter threads_parameter(unsigned value, unsigned least = 1);
std::vector<Parameter> block_parameters(Dim3 block);
Dim3 block_from(const Settings& settings);

/// Throws InputError before a buffer is sized for a launch that cannot run, or for more than 2^26 results.
Launch validated(const Launch& launch);
std::size_t result_count(std::uint64_t count);

/// 0, 1, 2 and so on.
std::vector<unsigned> counting(std::size_t count);

/// Names the first element that differs from `expected(index)`, or returns an empty string.
std::string first_mismatch(const Outcome& outcome, const Buffer<unsigned>& buffer,
                           const std::function<std::uint64_t(unsigned index)>& expected);

/// The first of these that is not empty.
std::string first_complaint(std::initializer_list<std::string> complaints);

}  // namespace gridlock::scenarios
