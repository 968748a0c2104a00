// The driver API and the libraries call the runtime's functions, but reports name the function that the program called.
#pragma once

#include <string_view>

namespace gridlock::sim::cuda {

/// What the program called, if this thread serves the runtime's `function` now.
std::string_view called_as(std::string_view function);

/// Makes a context current for a call that the program makes to the runtime, as NVIDIA's runtime does.
void bind_context_for(std::string_view function);

}  // namespace gridlock::sim::cuda
