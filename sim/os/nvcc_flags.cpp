#include "sim/os/nvcc_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>
#include <sstream>

#include "gridlock/vocabulary.hpp"
#include "sim/base/files.hpp"
#include "sim/os/environment.hpp"
#include "sim/os/process.hpp"
#include "sim/os/toolkit.hpp"

namespace gridlock::sim {
namespace {

using Use = NvccFlag::Use;

/// Flags that are treated in the same way, each as `long/short`, or as one name if both are the same.
struct FlagGroup {
  bool has_value;
  Use use;
  std::string_view spellings;
};

// Any other flag that nvcc's --help lists is passed on.
constexpr std::array<FlagGroup, 9> kFlagGroups{{
    // These need no nvcc to be recognized, or its help leaves them out.
    {true, Use::passed,
     "library/l define-macro/D undefine-macro/U include-path/I library-path/L optimize/O std machine/m threads/t "
     "libdevice-directory/ldir "
     "cudafe-options/Xcudafe cicc-options/Xcicc options-file/optf"},
    {true, Use::compile_only, "x"},
    {true, Use::replaced,
     "gpu-architecture/arch gpu-code/code generate-code/gencode cudart cudadevrt compress-mode fatbin-options/Xfatbin"},
    {false, Use::replaced, "generate-line-info/lineinfo no-compress no-device-link/nodlink link device-w/dw"},
    {true, Use::relocatable, "relocatable-device-code/rdc"},
    {false, Use::relocatable, "dlink-time-opt/dlto lto extensible-whole-program/ewp"},
    {false, Use::other_output, "device-c/dc device-link/dlink"},
    {true, Use::other_output, "output-file/o output-directory/odir dependency-output/MF dependency-target-name/MT"},
    {false, Use::other_output,
     "compile/c ptx cubin fatbin cuda preprocess/E lib run dryrun generate-dependencies/M "
     "generate-dependencies-with-compile/MD generate-nonsystem-dependencies/MM generate-dependency-targets/MP "
     "generate-nonsystem-dependencies-with-compile/MMD optix-ir ltoir shared relocatable-link/r clean-targets/clean "
     "fdevice-syntax-only list-gpu-code/code-ls list-gpu-arch/arch-ls help/h version/V"},
}};

struct KnownFlag {
  std::string long_name;
  std::string short_name;
  bool has_value = false;
  Use use = Use::passed;
};

std::vector<KnownFlag> flags_in_groups() {
  std::vector<KnownFlag> flags;
  for (const FlagGroup& group : kFlagGroups) {
    std::istringstream spellings{std::string(group.spellings)};
    for (std::string names; spellings >> names;) {
      flags.push_back(
          {names.substr(0, names.find('/')), names.substr(names.find('/') + 1), group.has_value, group.use});
    }
  }
  return flags;
}

/// From lines such as "--keep-dir <directory>      (-keep-dir)".
std::vector<KnownFlag> flags_in_help() {
  const std::optional<std::filesystem::path> nvcc = nvcc_if_any();
  if (!nvcc) return {};
  std::vector<KnownFlag> flags;
  std::istringstream help(
      run_process({.command = {*nvcc, "--help"}, .time_limit = std::chrono::minutes(1)}).output.text);
  for (std::string line; std::getline(help, line);) {
    if (!line.starts_with("--")) continue;
    std::string name;
    std::string next;
    std::istringstream(line.substr(2)) >> name >> next;
    const std::size_t open = line.rfind("(-");
    flags.push_back({.long_name = name,
                     .short_name = open == std::string::npos ? name : line.substr(open + 2, line.rfind(')') - open - 2),
                     .has_value = !next.empty() && !next.starts_with("(-") && !next.starts_with('-')});
  }
  return flags;
}

/// `spelling` has its dashes.
const KnownFlag* flag_spelled(const std::vector<KnownFlag>& flags, std::string_view spelling) {
  const bool is_long = spelling.starts_with("--");
  const auto found = std::ranges::find(flags, spelling.substr(is_long ? 2 : 1),
                                       is_long ? &KnownFlag::long_name : &KnownFlag::short_name);
  return found != flags.end() ? &*found : nullptr;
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
  if (flag.name.ends_with("-options") || flag.name == "library" || flag.name.empty()) special += ";&|<>()";
  const std::string value = flag.value.value_or("");
  if (const std::size_t at = value.find_first_of(special); at != std::string::npos) {
    throw InputError(fmt::format("--{} {}: nvcc would hand the {} in this to a shell; put it in a header, or rename it",
                                 flag.name, value, value[at]));
  }
}

void add_flags(std::span<const std::string> words, bool forwards_unknown, unsigned depth,
               std::vector<NvccFlag>& flags) {
  constexpr unsigned kMostNestedFiles = 15;  // As in nvcc.
  if (depth > kMostNestedFiles)
    throw InputError(fmt::format("options files are nested over {} deep", kMostNestedFiles));
  forwards_unknown |= forwards_unknown_flags(words);
  while (!words.empty()) {
    const std::optional<NvccFlag> flag = read_nvcc_flag(words, forwards_unknown);
    if (!flag) throw InputError(fmt::format("{} is not a flag of nvcc", words.front()));
    require_plain_text(*flag);
    words = words.subspan(flag->words);
    if (flag->name != "options-file") flags.push_back(*flag);
    for (const std::string& file : values_of({*flag}, "options-file")) {
      const std::string text = read_text_file(file, kMaxFileBytes);
      try {
        add_flags(words_in(text), forwards_unknown, depth + 1, flags);
      } catch (const InputError& error) {
        if (depth != 0) throw;
        throw InputError(fmt::format("{}: {}", file, error.what()));
      }
    }
  }
}

}  // namespace

std::vector<std::string> words_in(const std::string& text) {
  using Separator = boost::escaped_list_separator<char>;
  std::vector<std::string> words;
  try {
    std::ranges::copy_if(boost::tokenizer<Separator>(text, Separator("\\", " \t\r\n", "\"'")),
                         std::back_inserter(words), [](const std::string& word) { return !word.empty(); });
  } catch (const boost::escaped_list_error&) {
    throw InputError("a backslash must be followed by a blank, a quote or another backslash");
  }
  return words;
}

bool forwards_unknown_flags(std::span<const std::string> words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    return word.starts_with("-forward-unknown-") || word.starts_with("--forward-unknown-");
  });
}

std::optional<NvccFlag> read_nvcc_flag(std::span<const std::string> words, bool forwards_unknown) {
  const std::string_view word = words.front();
  if (!word.starts_with('-')) return std::nullopt;
  static const std::vector<KnownFlag> in_groups = flags_in_groups();
  const std::string_view spelling = word.substr(0, word.find('='));
  std::size_t value_start = spelling == word ? std::string_view::npos : spelling.size() + 1;
  const KnownFlag* known = flag_spelled(in_groups, spelling);
  if (known == nullptr && has_joined_value(word)) {
    value_start = 2;
    known = flag_spelled(in_groups, word.substr(0, value_start));
  }
  if (known == nullptr) {
    static const std::vector<KnownFlag> in_help = flags_in_help();
    known = flag_spelled(in_help, spelling);
  }
  if (known == nullptr) return forwards_unknown ? std::optional(NvccFlag{.value = std::string(word)}) : std::nullopt;
  NvccFlag flag{.name = known->long_name, .use = known->use};
  if (value_start != std::string_view::npos) {
    flag.value = word.substr(value_start);
  } else if (known->has_value) {
    if (words.size() < 2) throw InputError(fmt::format("{} needs a value", word));
    flag.value = words[1];
    flag.words = 2;
  }
  if (flag.use == Use::relocatable && flag.value == "false") flag.use = Use::replaced;
  return flag;
}

std::vector<NvccFlag> read_nvcc_flags(std::span<const std::string> words) {
  std::vector<NvccFlag> flags;
  add_flags(words, false, 0, flags);
  return flags;
}

std::vector<NvccFlag> with_flags_of_environment(std::vector<NvccFlag> flags) {
  std::vector<NvccFlag> all;
  const auto add_from = [&](const char* variable) {
    add_flags(words_in(std::string(environment_value(variable).value_or(""))), true, 0, all);
  };
  add_from("NVCC_PREPEND_FLAGS");
  std::ranges::move(flags, std::back_inserter(all));
  add_from("NVCC_APPEND_FLAGS");
  return all;
}

std::vector<std::string> flags_for_checks(const std::vector<NvccFlag>& flags) {
  const auto has_flag = [&](std::string_view name) { return std::ranges::count(flags, name, &NvccFlag::name) != 0; };
  const std::vector<std::string> compilers = values_of(flags, "compiler-bindir");
  const std::string compiler(compilers.empty() ? environment_value("NVCC_CCBIN").value_or("") : compilers.back());
  std::vector<std::string> words;
  if (!has_flag("device-debug")) words.emplace_back("-lineinfo");
  if (!has_flag("debug")) words.emplace_back("-Xcompiler=-g1");
  // Only GCC has this.
  if (compiler.find("clang") == std::string::npos) {
    words.emplace_back("-Xcompiler=-fno-inline-atomics");
    words.push_back("--pre-include=" + (installed_root() / "include/gridlock/detail/host_fences.h").string());
  }
  return words;
}

// The root may be /usr, whose headers must keep their place in the search, as they do in CPATH.
std::vector<std::string> own_headers_entries() {
  return {with_item_first("CPLUS_INCLUDE_PATH", installed_root() / "include/gridlock/on_cuda"),
          with_item_last("CPATH", installed_root() / "include")};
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
