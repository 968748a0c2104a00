#include "sim/toolchain/registers.hpp"

#include <fmt/core.h>

#include <charconv>

#include "sim/report/files.hpp"
#include "sim/toolchain/cache.hpp"
#include "sim/toolchain/process.hpp"
#include "sim/toolchain/temporary_folder.hpp"
#include "sim/toolchain/toolkit.hpp"

namespace gridlock::sim {
namespace {

namespace fs = std::filesystem;

/// From "Compiling entry function 'NAME' for 'sm_90a'", and then "Used 14 registers".
std::optional<unsigned> registers_in(std::string_view log, const std::string& kernel) {
  constexpr std::string_view kBefore = "Used ";
  const std::size_t at = log.find(kBefore, log.find(fmt::format("entry function '{}'", kernel)));
  if (at == std::string_view::npos) return std::nullopt;
  unsigned registers = 0;
  const std::from_chars_result read = std::from_chars(log.begin() + at + kBefore.size(), log.end(), registers);
  return read.ec == std::errc{} ? std::optional(registers) : std::nullopt;
}

std::string ptxas_log(const fs::path& ptxas, std::string_view ptx, const std::string& kernel, unsigned capability) {
  const std::string architecture = "sm_" + architecture_of(capability);
  const std::string key =
      fmt::format("{} {} {} {} {} {}", ptxas.string(), fs::file_size(ptxas),
                  fs::last_write_time(ptxas).time_since_epoch().count(), architecture, kernel, quick_hash(ptx));
  const std::string name = quick_hash(key) + ".ptxas";
  const Cache cache;
  if (std::optional<std::string> log = cache.read(name)) return *std::move(log);

  const TemporaryFolder scratch;
  const fs::path source = scratch.path() / "module.ptx";
  write_file(source, ptx.substr(0, ptx.find('\0')));
  const ProcessResult result = run_process(
      {.command = {ptxas, "-v", "-arch", architecture, "--entry", kernel, source, "-o", scratch.path() / "cubin"},
       .time_limit = std::chrono::minutes(2)});
  std::string log = result.succeeded() ? result.output.text + result.errors.text : "";
  // A refusal is kept too, or every schedule would ask again.
  if (result.ending == ProcessResult::Ending::exited) {
    write_file(scratch.path() / name, log);
    cache.store(name, scratch.path() / name);
  }
  return log;
}

}  // namespace

std::optional<unsigned> count_registers(std::string_view ptx, const std::string& kernel, unsigned compute_capability) {
  try {
    const std::optional<fs::path> ptxas = find_ptxas();
    return ptxas ? registers_in(ptxas_log(*ptxas, ptx, kernel, compute_capability), kernel) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace gridlock::sim
