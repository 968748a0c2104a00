#include "sim/os/tool_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/base/files.hpp"
#include "sim/base/unsupported.hpp"
#include "sim/os/architecture.hpp"
#include "sim/os/libraries.hpp"
#include "sim/os/nvcc_flags.hpp"
#include "sim/os/toolkit.hpp"

namespace gridlock::sim {
namespace {

/// Its output is for one architecture, which the build may go on to use in its own way.
bool asks_for_bare_code(const NvccFlag& flag) {
  constexpr std::array<std::string_view, 4> kNames{"ptx", "cubin", "optix-ir", "ltoir"};
  return std::ranges::count(kNames, flag.name) != 0;
}

bool asks_for_link_time_optimisation(const NvccFlag& flag) {
  return flag.name == "dlink-time-opt" || flag.name == "lto";
}

/// A build must not fail because it names only GPUs that gridlock lacks.
Architecture architecture_for_build(const std::vector<NvccFlag>& flags, std::optional<Device> device) {
  try {
    return choose_architecture(flags, device);
  } catch (const Unsupported&) {
    return choose_architecture(flags, Architecture{}.device);
  }
}

/// "cudart" for -lcudart, -l:libcudart.so.13 or /usr/lib/libcudart.so. Empty for any other word.
std::string library_named_by(const std::string& word) {
  if (word.starts_with("-l") && !word.starts_with("-l:")) return word.substr(2);
  const std::string file = std::filesystem::path(word.starts_with("-l:") ? word.substr(3) : word).filename();
  const bool is_input = word.starts_with("-l:") || !word.starts_with('-');
  const bool is_library = file.starts_with("lib") && (file.ends_with(".a") || file.find(".so") != std::string::npos);
  return is_input && is_library ? file.substr(3, file.find('.') - 3) : "";
}

bool takes_a_file_name(const std::string& word) {
  return word == "-o" || word == "-soname" || word == "-h";
}

/// The words of an @file, or else the word itself.
std::vector<std::string> words_behind(const std::string& word) {
  const std::optional<std::string> text = word.starts_with('@') ? read_source_file(word.substr(1)) : std::nullopt;
  try {
    if (text) return words_in(*text);
  } catch (const InputError&) {
    return {word};
  }
  return {word};
}

}  // namespace

std::vector<std::string> nvcc_call_for_simulator(const std::vector<std::string>& words, std::optional<Device> device) {
  std::vector<NvccFlag> flags;
  std::vector<std::string> without_code;
  bool has_input = false;
  for (std::span rest = std::span(words).subspan(1); !rest.empty();) {
    const std::optional<NvccFlag> flag = read_nvcc_flag(rest, /*forwards_unknown=*/true);
    const std::size_t count = flag ? flag->words : 1;
    has_input |= !flag || flag->name == "options-file";
    if (flag) flags.push_back(*flag);
    if (flag && asks_for_link_time_optimisation(*flag)) {
      without_code.emplace_back("-rdc=true");
    } else if (!flag || !names_architecture(*flag)) {
      std::ranges::copy(rest.first(count), std::back_inserter(without_code));
    }
    rest = rest.subspan(count);
  }
  if (!has_input) return words;
  // The build's own flags come last, so that its -g wins.
  std::vector<std::string> call = flags_for_checks(flags);
  call.insert(call.begin(), words.front());
  if (std::ranges::any_of(flags, asks_for_bare_code)) {
    call.insert(call.end(), words.begin() + 1, words.end());
  } else {
    call.push_back(
        fmt::format("-gencode=arch=compute_{0},code=compute_{0}", architecture_for_build(flags, device).ptx));
    call.insert(call.end(), without_code.begin(), without_code.end());
  }
  return call;
}

std::vector<std::string> linker_call_for_simulator(const std::vector<std::string>& words,
                                                   const std::filesystem::path& stand_ins) {
  std::vector<std::string> kept;
  bool uses_cuda = false;
  for (const std::string& given : std::span(words).subspan(1)) {
    for (const std::string& word : words_behind(given)) {
      if (word == "-r" || word == "--relocatable" || word == "-static") return words;
      const std::string library = !kept.empty() && takes_a_file_name(kept.back()) ? "" : library_named_by(word);
      const bool is_replaced = !library.empty() && has_stand_in(stand_ins, library);
      uses_cuda |= is_replaced;
      if (!is_replaced) kept.push_back(word);
    }
  }
  if (!uses_cuda) return words;
  // The runtime wraps functions of other libraries, so it comes before them.
  const std::filesystem::path folder = runtime_folder_of(stand_ins);
  std::vector<std::string> call{words.front(), "--push-state", "--no-as-needed", folder / kRuntimeLibrary,
                                "--pop-state"};
  call.insert(call.end(), kept.begin(), kept.end());
  call.insert(call.end(), {"-rpath", folder, "--as-needed", "-latomic"});
  return call;
}

}  // namespace gridlock::sim
