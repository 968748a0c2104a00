#include "sim/os/nvcc.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "model/device.hpp"
#include "sim/base/files.hpp"
#include "sim/base/unsupported.hpp"
#include "sim/os/environment.hpp"
#include "sim/os/libraries.hpp"
#include "sim/os/process.hpp"
#include "sim/os/toolkit.hpp"

namespace gridlock::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::minutes kNvccTimeLimit{30};

/// Our hip_runtime.h says this in a C++ file, which hipcc would compile as device code.
constexpr std::string_view kHipNeedsCuda = "HIP source must be compiled as CUDA";

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

bool is_compiled_already(const fs::path& file) {
  return file.extension() == ".o" || file.extension() == ".a";
}

/// nvcc splits names at commas, and passes them through a shell.
bool is_safe_for_nvcc(const fs::path& file) {
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 ||
           std::string_view("/._-+ ").find(static_cast<char>(each)) != std::string_view::npos;
  };
  return std::ranges::all_of(file.native(), is_plain) && std::ranges::all_of(fs::canonical(file).native(), is_plain);
}

void require_usable(const std::string& source) {
  std::error_code error;
  if (!fs::is_regular_file(source, error) || access(source.c_str(), R_OK) != 0) {
    const bool is_there = fs::exists(source, error);
    throw InputError(
        fmt::format("cannot read {}: {}", source, is_there ? "it is not a readable file" : "no such file"));
  }
  if (!is_build_input(source)) {
    throw InputError(fmt::format("{} is not a .cu, .hip, .cpp, .cc, .cxx, .c, .o or .a file", source));
  }
  if (fs::absolute(source).native().find_first_of("\"\\\t\r\n") != std::string::npos) {
    throw InputError(
        fmt::format("nvcc cannot take {}: its path has a quote, a backslash, a tab or a line break", source));
  }
}

void require_supported(const std::vector<NvccFlag>& flags) {
  for (const NvccFlag& flag : flags) {
    if (flag.use == NvccFlag::Use::other_output) {
      throw InputError(fmt::format("nvcc's --{} does not apply: gridlock builds a whole program", flag.name));
    }
  }
}

/// The name that nvcc gets. An odd name goes into a file instead, where messages and line information still follow it.
std::string name_for_nvcc(const fs::path& source, const fs::path& stand_in) {
  const bool is_safe = is_safe_for_nvcc(source) && !source.native().starts_with('-');
  if (is_safe && source.extension() == extension_of(source)) return source;
  std::string name = stand_in.string() + extension_of(source);
  if (is_compiled_already(name)) {
    fs::create_symlink(fs::absolute(source), name);
  } else {
    write_file(name, fmt::format("#include \"{}\"\n", fs::absolute(source).string()));
  }
  return name;
}

/// nvcc's rule for make has one file on each line, and escapes only spaces.
std::vector<fs::path> files_in_rule(const std::string& rule) {
  std::vector<fs::path> files;
  std::istringstream lines(rule.substr(rule.find(" : ") + 2));
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (line.ends_with(" \\")) line.resize(line.size() - 2);
    std::erase(line, '\\');
    files.emplace_back(line);
  }
  return files;
}

/// The CUDA functions that the linker missed, from "undefined reference to `cuInit'".
std::set<std::string> missing_cuda_functions(const std::string& log) {
  constexpr std::string_view kBefore = "undefined reference to `";
  std::set<std::string> names;
  for (std::size_t at = log.find(kBefore); at != std::string::npos; at = log.find(kBefore, at)) {
    at += kBefore.size();
    const std::string name = log.substr(at, log.find('\'', at) - at);
    const bool is_c = name.size() > 2 && name.find_first_of("(:") == std::string::npos;
    if (is_c && (name.starts_with("cuda") || (name.starts_with("cu") && std::isupper(name[2]) != 0))) {
      names.insert(name);
    }
  }
  return names;
}

/// The same name can come to mean another compiler, by an upgrade, a link or a script.
std::string identify_host_compiler(const std::vector<NvccFlag>& flags) {
  const std::vector<std::string> named = values_of(flags, "compiler-bindir");
  const fs::path given =
      named.empty() ? fs::path(environment_value("NVCC_CCBIN").value_or("")) : fs::path(named.back());
  std::error_code error;
  std::string identity;
  for (const char* usual : {"gcc", "g++"}) {
    const std::optional<fs::path> compiler =
        find_tool(given.empty() || fs::is_directory(given, error) ? given / usual : given);
    if (!compiler) continue;
    const ProcessResult version =
        run_process({.command = {*compiler, "--version"}, .time_limit = std::chrono::minutes(1)});
    identity += fmt::format("{} {} {} {}", fs::canonical(*compiler, error).string(), fs::file_size(*compiler, error),
                            fs::last_write_time(*compiler, error).time_since_epoch().count(), version.output.text);
  }
  return identity;
}

}  // namespace

Nvcc::Nvcc(const BuildRequest& request) : request_(request), flags_(read_nvcc_flags(request.flags)) {
  std::ranges::for_each(request.sources, require_usable);
  require_supported(flags_);
  const std::vector<NvccFlag> all_flags = with_flags_of_environment(flags_);
  architecture_ = choose_architecture(all_flags, request.device);
  host_compiler_ = identify_host_compiler(all_flags);
  nvcc_ = find_nvcc();
  release_ = version_of_nvcc(nvcc_);
  if (!request.gpu) {
    stand_ins_ = find_stand_ins(release_in(release_));
    runtime_folder_ = runtime_folder_of(stand_ins_);
  }
}

std::string Nvcc::recipe() const {
  std::vector<std::string> parts = command(false);
  append(parts, command(true));
  append(parts, {release_, host_compiler_, runtime_folder_});
  for (const std::string& source : request_.sources) {
    append(parts, {source, fs::absolute(source)});
  }
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "C_INCLUDE_PATH",
                           "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    parts.emplace_back(environment_value(name).value_or(""));
  }
  return fmt::format("{}", fmt::join(parts, "\n"));
}

bool Nvcc::links_device_code() const {
  return std::ranges::count(flags_, NvccFlag::Use::relocatable, &NvccFlag::use) != 0;
}

std::vector<std::string> Nvcc::command(bool is_link) const {
  const std::string code = request_.gpu ? "sm_" + architecture_of(*request_.gpu) : "compute_" + architecture_.ptx;
  std::vector<std::string> words{nvcc_, fmt::format("-gencode=arch=compute_{},code={}", architecture_.ptx, code)};
  if (!request_.gpu) {
    append(words, {"--no-compress", "--cudart=none", "--cudadevrt=none"});
    append(words, flags_for_checks(flags_));
  }
  if (links_device_code()) words.emplace_back("-rdc=true");
  for (const NvccFlag& flag : flags_) {
    const bool is_wanted = flag.use == NvccFlag::Use::passed || (flag.use == NvccFlag::Use::compile_only && !is_link);
    if (!is_wanted || flag.name == "library") continue;
    if (!flag.name.empty()) words.push_back(fmt::format("--{}", flag.name));
    if (flag.value) words.push_back(*flag.value);
  }
  if (!is_link) return words;
  // It wraps functions of other libraries, so it comes before them. With the newer tags, LD_LIBRARY_PATH comes before
  // the path that is built in.
  if (!request_.gpu) append(words, {"-lgridlock_cudart", "-latomic", "-Xlinker=--enable-new-dtags"});
  for (const std::string& library : values_of(flags_, "library")) {
    if (request_.gpu ? !is_cuda_runtime(library) : library != "cudadevrt" && !has_stand_in(stand_ins_, library))
      words.push_back("-l" + library);
  }
  if (!links_device_code()) words.emplace_back("--no-device-link");
  return words;
}

std::string Nvcc::run(std::vector<std::string> words, const fs::path& folder, const std::string& task) const {
  Process process{.command = std::move(words), .environment = own_headers_entries(), .time_limit = kNvccTimeLimit};
  process.environment.push_back("TMPDIR=" + folder.string());
  // By the environment, the runtime's folder reaches the linker without passing through nvcc's shell.
  if (!request_.gpu) {
    append(process.environment,
           {with_item_first("LIBRARY_PATH", runtime_folder_), with_item_first("LD_RUN_PATH", runtime_folder_)});
  }
  process.should_stop = request_.should_stop;
  const ProcessResult result = run_process(process);
  if (request_.should_stop && request_.should_stop()) throw Unsupported("it was interrupted while nvcc ran");
  std::string log = result.output.text + result.errors.text;
  if (result.succeeded()) return log;
  if (const std::set<std::string> missing = missing_cuda_functions(log); !missing.empty() && !request_.gpu) {
    throw Unsupported(fmt::format("gridlock's runtime does not have {}", fmt::join(missing, ", ")));
  }
  log.erase(log.find_last_not_of('\n') + 1);
  throw InputError(fmt::format("nvcc could not {}: it {}\n{}", task, describe_ending(result), log));
}

std::string Nvcc::compile_as_needed(std::vector<std::string> words, const fs::path& folder,
                                    const std::string& source) const {
  if (extension_of(source) != ".hip") {
    try {
      return run(words, folder, "compile " + source);
    } catch (const InputError& error) {
      if (std::string_view(error.what()).find(kHipNeedsCuda) == std::string_view::npos) throw;
    }
  }
  append(words, {"-x", "cu", "-include", "hip/hip_runtime.h"});
  return run(words, folder, "compile " + source);
}

Nvcc::Output Nvcc::build(const fs::path& folder) const {
  if (!is_safe_for_nvcc(folder)) {
    throw InputError(fmt::format("nvcc cannot work in {}; set TMPDIR to a path without special characters",
                                 folder.parent_path().string()));
  }
  Output output{.executable = folder / "program"};
  std::vector<std::string> link = command(true);
  for (std::size_t index = 0; index < request_.sources.size(); ++index) {
    const std::string& source = request_.sources[index];
    const std::string stem = folder / fmt::format("source{}", index);
    const std::string name = name_for_nvcc(source, stem);
    output.inputs.emplace_back(source);
    link.push_back(is_compiled_already(name) ? name : stem + ".o");
    if (is_compiled_already(name)) continue;
    std::vector<std::string> compile = command(false);
    append(compile, {"-c", name, "-o", stem + ".o", "-MD", "-MF", stem + ".d"});
    output.warnings += compile_as_needed(compile, folder, source);
    std::ranges::copy_if(files_in_rule(read_source_file(stem + ".d").value_or("")), std::back_inserter(output.inputs),
                         [&](const fs::path& file) { return file != name && file != fs::absolute(source); });
  }
  // nvcc links no device code in a call that has --cudart=none.
  if (links_device_code() && !request_.gpu) {
    std::vector<std::string> device_link = link;
    std::erase(device_link, "--cudart=none");
    link.push_back(folder / "linked.o");
    append(device_link, {"--device-link", "-o", link.back()});
    output.warnings += run(device_link, folder, "link the device code");
  }
  append(link, {"-o", output.executable});
  output.warnings += run(link, folder, "link the program");
  return output;
}

}  // namespace gridlock::sim
