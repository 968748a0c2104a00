#include "sim/toolchain/nvcc_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "gridlock/vocabulary.hpp"

namespace gridlock::sim {
namespace {

using Use = NvccFlag::Use;

/// Flags that are treated alike, each as `long/short`, or as one name if both are the same.
struct FlagGroup {
  bool has_value;
  Use use;
  std::string_view spellings;
};

constexpr std::array<FlagGroup, 9> kFlagGroups{{
    {true, Use::passed,
     "pre-include/include library/l define-macro/D undefine-macro/U include-path/I system-include/isystem "
     "library-path/L compiler-bindir/ccbin libdevice-directory/ldir optimization-info/opt-info optimize/O "
     "Ofast-compile/Ofc dopt ftemplate-backtrace-limit ftemplate-depth std machine/m compiler-options/Xcompiler "
     "linker-options/Xlinker ptxas-options/Xptxas cudafe-options/Xcudafe static-global-template-stub threads/t "
     "split-compile device-entity-has-hidden-visibility maxrregcount ftz prec-div prec-sqrt fmad default-stream "
     "Werror diag-error diag-suppress diag-warn brief-diagnostics/brief-diag jump-table-density/jtd "
     "device-stack-protector frandom-seed"},
    {false, Use::passed,
     "allow-unsupported-compiler debug/g device-debug/G no-exceptions/noeh expt-relaxed-constexpr extended-lambda "
     "expt-extended-lambda no-host-device-initializer-list/nohdinitlist no-host-device-move-forward/nohdmoveforward "
     "forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts use_fast_math "
     "extra-device-vectorization disable-warnings/w keep-device-functions source-in-ptx/src-in-ptx restrict Wreorder "
     "Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this Wno-deprecated-declarations verbose/v "
     "Wno-deprecated-gpu-targets resource-usage/res-usage display-error-number/err-no "
     "no-display-error-number/no-err-no"},
    {true, Use::compile_only, "x"},
    {true, Use::replaced,
     "gpu-architecture/arch gpu-code/code generate-code/gencode cudart cudadevrt compress-mode fatbin-options/Xfatbin"},
    {false, Use::replaced, "generate-line-info/lineinfo no-compress no-device-link/nodlink link"},
    {true, Use::relocatable, "relocatable-device-code/rdc"},
    {false, Use::relocatable, "device-c/dc device-link/dlink dlink-time-opt/dlto lto extensible-whole-program/ewp"},
    {true, Use::other_output, "output-file/o output-directory/odir dependency-output/MF"},
    {false, Use::other_output,
     "compile/c ptx cubin fatbin cuda preprocess/E lib run dryrun generate-dependencies/M "
     "generate-dependencies-with-compile/MD"},
}};

/// The flag, and whether it takes a value. `spelling` has its dashes.
std::optional<std::pair<NvccFlag, bool>> flag_spelled(std::string_view spelling) {
  const bool is_long = spelling.starts_with("--");
  spelling.remove_prefix(is_long ? 2 : 1);
  for (const FlagGroup& group : kFlagGroups) {
    for (std::string_view rest = group.spellings; !rest.empty();) {
      const std::string_view names = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(names.size() + 1, rest.size()));
      const std::string_view long_name = names.substr(0, names.find('/'));
      const std::string_view short_name = names.substr(names.find('/') + 1);
      if (spelling != (is_long ? long_name : short_name)) continue;
      return std::pair(NvccFlag{.name = long_name, .use = group.use}, group.has_value);
    }
  }
  return std::nullopt;
}

/// As in -DBUG and -O3. Were -t and -m among these, `-timeout` would pass for a number of threads.
bool has_joined_value(std::string_view word) {
  if (word.size() < 3) return false;
  return std::string_view("DUILl").find(word[1]) != std::string_view::npos ||
         (std::string_view("Omt").find(word[1]) != std::string_view::npos &&
          word.find_first_not_of("0123456789", 2) == std::string_view::npos);
}

void require_plain_text(const NvccFlag& flag) {
  std::string special = "`\n";
  if (!flag.name.ends_with("-path")) special += '$';  // Only in those does nvcc escape it.
  if (flag.name.ends_with("-options") || flag.name == "library") special += ";&|<>()";
  const std::string value = flag.value.value_or("");
  if (const std::size_t at = value.find_first_of(special); at != std::string::npos) {
    throw InputError(fmt::format("--{} {}: nvcc would hand the {} in this to a shell; put it in a header, or rename it",
                                 flag.name, value, value[at]));
  }
}

}  // namespace

std::optional<NvccFlag> read_nvcc_flag(std::span<const std::string> words) {
  const std::string_view word = words.front();
  if (!word.starts_with('-')) return std::nullopt;
  std::size_t value_start = word.find('=');
  auto found = flag_spelled(word.substr(0, value_start));
  if (value_start != std::string_view::npos) ++value_start;
  if (!found && has_joined_value(word)) {
    value_start = 2;
    found = flag_spelled(word.substr(0, value_start));
  }
  if (!found) return std::nullopt;
  auto& [flag, has_value] = *found;
  if (value_start != std::string_view::npos) {
    flag.value = word.substr(value_start);
  } else if (has_value) {
    if (words.size() < 2) throw InputError(fmt::format("{} needs a value", word));
    flag.value = words[1];
    flag.words = 2;
  }
  if (flag.use == Use::relocatable && flag.value == "false") flag.use = Use::replaced;
  return flag;
}

std::vector<NvccFlag> read_nvcc_flags(std::span<const std::string> words) {
  std::vector<NvccFlag> flags;
  while (!words.empty()) {
    const std::optional<NvccFlag> flag = read_nvcc_flag(words);
    if (!flag) throw InputError(fmt::format("{} is not a flag of nvcc that gridlock knows", words.front()));
    require_plain_text(*flag);
    words = words.subspan(flag->words);
    flags.push_back(*flag);
  }
  return flags;
}

std::vector<std::string> values_of(const std::vector<NvccFlag>& flags, std::string_view name) {
  std::vector<std::string> values;
  for (const NvccFlag& flag : flags) {
    if (flag.name != name) continue;
    std::istringstream items(flag.value.value_or(""));
    for (std::string item; std::getline(items, item, ',');) {
      values.push_back(item);
    }
  }
  return values;
}

}  // namespace gridlock::sim
