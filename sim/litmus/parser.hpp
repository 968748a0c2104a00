// Reads a litmus test. docs/litmus.md gives the syntax and its limits.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/axiomatic/program.hpp"

namespace gridlock::litmus {

/// The text is no litmus test. The message starts with `file:line: `.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The test is well formed, but uses something that gridlock cannot decide. The message starts with `file:line: `.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `file` is only for messages.
axiomatic::Program parse(std::string_view text, const std::string& file);

/// Whether its extension is `.litmus`, in any case.
bool is_litmus_file(const std::filesystem::path& path);

}  // namespace gridlock::litmus
