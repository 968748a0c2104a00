// The rules of asynchronous code, each as a short kernel with a correct and a faulty variant.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "gridlock/vocabulary.hpp"

namespace gridlock::sim::rules {

struct Rule {
  std::string_view name;

  /// What the faulty variant gives: a finding's code, several with `|` between if the schedule decides, or `warning:`
  /// and a code. The correct variant gives nothing.
  std::string_view code;
  std::string_view says;  ///< Part of the report.

  /// PTX in which `<<correct|faulty>>` marks where the variants differ. kernel_text.cpp lists the words in capitals.
  std::string_view body;
  Launch launch{};
  std::string_view predecessor{};  ///< The body of a kernel that this one may overlap.
};

constexpr Launch kWarp{.block = 32};
constexpr Launch kTwoWarps{.block = 33};
constexpr Launch kWarpgroup{.block = 128};
constexpr Launch kWarpgroupAndLoader{.block = 129};
constexpr Launch kTwoBlocks{.grid = 2, .cluster = 2};

std::span<const Rule> cp_async_rules();
std::span<const Rule> bulk_copy_rules();
std::span<const Rule> cluster_rules();
std::span<const Rule> wgmma_rules();

/// A module with the entries `kernel` and `predecessor`, one instruction to a line.
std::string module_of(const Rule& rule, bool is_faulty);

}  // namespace gridlock::sim::rules
