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

  std::string_view name{};  ///< The long spelling, without its dashes.
  std::optional<std::string> value{};
  Use use = Use::passed;
  std::size_t words = 1;  ///< How many it was typed as.
};

/// The flag that `words` starts with, if nvcc has such a flag. Throws InputError if its value is missing.
std::optional<NvccFlag> read_nvcc_flag(std::span<const std::string> words);

/// Throws InputError for a word that is no flag, and for a value that nvcc would let its shell act on.
std::vector<NvccFlag> read_nvcc_flags(std::span<const std::string> words);

/// The items of every flag with this name. nvcc splits values at commas.
std::vector<std::string> values_of(const std::vector<NvccFlag>& flags, std::string_view name);

}  // namespace gridlock::sim
