#pragma once

#include <vector>

constexpr unsigned kBins = 16;

/// Counts the values by their remainder, on the device.
std::vector<unsigned> histogram(const std::vector<unsigned>& values);
