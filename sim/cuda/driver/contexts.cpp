#include "sim/cuda/called_as.hpp"

namespace gridlock::sim::cuda {

std::string_view called_as(std::string_view function) {
  return function;
}

void bind_context_for(std::string_view /*function*/) {}

}  // namespace gridlock::sim::cuda
