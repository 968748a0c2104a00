// nvcc's command line: which words are its flags, and what becomes of each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock::sim {

struct NvccFlag {
  enum class Use : std::uint8_t {
    passed,
    compile_only,
    replaced,     ///< gridlock chooses this itself: the architecture, the runtime, compression.
    relocatable,  ///< It asks for device code to be linked.
    other_output  ///< It asks for something other than a whole program.
  };

  std::string name{};  ///< The long spelling, without its dashes. Empty for a word that nvcc forwards unread.
  std::optional<std::string> value{};
  Use use = Use::passed;
  std::size_t words = 1;  ///< How many it was typed as.
};

/// Splits at blanks, but not within quotes or after a backslash. Throws InputError.
std::vector<std::string> words_in(const std::string& text);

/// Whether these words tell nvcc to forward a flag that it does not know to the host compiler.
bool forwards_unknown_flags(std::span<const std::string> words);

/// The flag that `words` starts with, if nvcc has or forwards it. Throws InputError if its value is missing.
std::optional<NvccFlag> read_nvcc_flag(std::span<const std::string> words, bool forwards_unknown);

/// With the flags of each --options-file in its place. Throws InputError for an argument that is not a flag, and for a
/// value that nvcc would let its shell act on.
std::vector<NvccFlag> read_nvcc_flags(std::span<const std::string> words);

/// Adds those that nvcc takes from $NVCC_PREPEND_FLAGS and $NVCC_APPEND_FLAGS.
std::vector<NvccFlag> with_flags_of_environment(std::vector<NvccFlag> flags);

/// What a build with these flags needs beside them, so that a check can name its lines and see the host's atomics.
std::vector<std::string> flags_for_checks(const std::vector<NvccFlag>& flags);

/// NAME=VALUE, by which the compiler finds gridlock's headers, and those for HIP, wherever gridlock is installed.
std::vector<std::string> own_headers_entries();

/// The items of every flag with this name. nvcc splits values at commas.
std::vector<std::string> values_of(const std::vector<NvccFlag>& flags, std::string_view name);

}  // namespace gridlock::sim
