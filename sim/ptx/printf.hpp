// A kernel's printf. CUDA programming guide, "Formatted Output".
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace gridlock::ptx {

/// `next` returns the next argument, given its size in bytes. `text_at` returns the string at an address.
std::string format_printf(std::string_view format, const std::function<std::uint64_t(unsigned)>& next,
                          const std::function<std::string(std::uint64_t)>& text_at);

}  // namespace gridlock::ptx
