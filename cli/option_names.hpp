// The names of the options' values, on the command line and in traces.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include "gridlock/options.hpp"

namespace gridlock::cli {

template <class Value, std::size_t kCount>
using Names = std::array<std::pair<std::string_view, Value>, kCount>;

constexpr Names<Strategy, 4> kStrategies{{{"mixed", Strategy::mixed},
                                          {"round-robin", Strategy::round_robin},
                                          {"random", Strategy::random},
                                          {"pct", Strategy::pct}}};

constexpr Names<MemoryModel, 2> kMemoryModels{{{"ptx", MemoryModel::ptx}, {"sc", MemoryModel::sc}}};

constexpr Names<ProgressModel, 6> kProgressModels{{{"cuda", ProgressModel::cuda},
                                                   {"fair", ProgressModel::fair},
                                                   {"obe", ProgressModel::obe},
                                                   {"hsa", ProgressModel::hsa},
                                                   {"hsa-obe", ProgressModel::hsa_obe},
                                                   {"lobe", ProgressModel::lobe}}};

constexpr Names<BlockOrder, 2> kBlockOrders{{{"index", BlockOrder::index}, {"any", BlockOrder::any}}};

}  // namespace gridlock::cli
