#include <cstdio>
#include <numeric>

#include "histogram.hpp"

int main() {
  constexpr unsigned kEach = 10;
  std::vector<unsigned> values(kBins * kEach);
  std::iota(values.begin(), values.end(), 0);
  const bool is_right = histogram(values) == std::vector<unsigned>(kBins, kEach);
  std::puts(is_right ? "ok" : "wrong");
  return is_right ? 0 : 1;
}
