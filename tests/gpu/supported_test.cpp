// The tables in docs/reference/supported.md and driver.md list all that the code has, and nothing else.
#include <fmt/core.h>

#include <set>
#include <sstream>

#include "gpu/fuzz/instructions.hpp"
#include "sim/os/process.hpp"
#include "sim/ptx/arithmetic/catalog.hpp"
#include "sim/ptx/decoder.hpp"
#include "tests/support.hpp"

namespace gridlock::ptx::supported_test {
namespace {

using Names = std::set<std::string>;
using testing::IsEmpty;
using testing_support::read_file;

/// What is in backquotes in the second column, of the rows whose first begins with `area`.
Names listed_under(const std::string& area, const std::string& file = "supported.md") {
  std::istringstream page(read_file(GRIDLOCK_SOURCE_DIR "/docs/reference/" + file));
  Names names;
  for (std::string row; std::getline(page, row);) {
    if (!row.starts_with("| " + area)) continue;
    const std::size_t start = row.find('|', 1) + 1;
    std::istringstream cell(row.substr(start, row.find('|', start) - start));
    for (std::string between, name; std::getline(cell, between, '`') && std::getline(cell, name, '`');) {
      names.insert(name);
    }
  }
  return names;
}

std::string before_first_dot(std::string_view name) {
  return std::string(name.substr(0, name.find('.')));
}

struct Decoded {
  Names supported;
  Names unsupported;
};

Decoded mnemonics_of(const std::string& ptx) {
  const LoadedModule module{parse(ptx, "k.ptx")};
  Tables tables;
  const auto kernel = static_cast<std::uint32_t>(module.syntax.functions.size() - 1);
  const Program program = decode_kernel(module, kernel, tables);
  Decoded decoded;
  for (const Step& step : program.routines.front().steps) {
    if (step.kind == Step::Kind::unsupported) decoded.unsupported.insert(step.statement->mnemonic);
  }
  for (const Statement& statement : module.syntax.functions.back().statements) {
    if (!decoded.unsupported.contains(statement.mnemonic)) decoded.supported.insert(statement.mnemonic);
  }
  return decoded;
}

TEST(SupportedPage, ListsTheArithmeticOfTheTables) {
  Names opcodes;
  for (const arithmetic::Family& family : arithmetic::all_families()) {
    for (const arithmetic::Spelling& spelling : family.spellings) {
      opcodes.insert(before_first_dot(spelling.mnemonic));
    }
  }
  EXPECT_EQ(listed_under("PTX arithmetic"), opcodes);
}

TEST(SupportedPage, ListsEveryOpcodeAndRegisterOfTheDecoder) {
  Names listed;
  for (const std::string& name : listed_under("PTX")) {
    listed.insert(before_first_dot(name));
  }
  for (const std::string_view name : Decoder::known_names()) {
    EXPECT_TRUE(listed.contains(before_first_dot(name))) << name;
  }
}

TEST(SupportedPage, ListsTheSynchronizingInstructionsThatFuzzCounts) {
  Names listed{"exit"};
  for (const char* area : {"memory", "fences", "barriers", "warps", "mbarriers", "small copies", "bulk copies",
                           "tensor copies", "matrices", "resources"}) {
    listed.merge(listed_under(std::string("PTX: ") + area));
  }
  // It reads only what no thread writes.
  listed.erase("ldu");
  const auto counted = fuzz::synchronizing_instructions();
  EXPECT_EQ(listed, Names(counted.begin(), counted.end()));
}

TEST(SupportedPage, ListsOnlyInstructionsThatDecode) {
  const Decoded samples = mnemonics_of(read_file(GRIDLOCK_SOURCE_DIR "/tests/data/instructions.ptx"));
  EXPECT_THAT(samples.unsupported, IsEmpty());
  Names unlisted = samples.supported;
  for (const std::string& name : listed_under("PTX:")) {
    const auto is_sample = [&](const std::string& mnemonic) { return (mnemonic + '.').starts_with(name + '.'); };
    EXPECT_TRUE(std::ranges::any_of(samples.supported, is_sample)) << name << " has no line in instructions.ptx";
    std::erase_if(unlisted, is_sample);
  }
  EXPECT_THAT(unlisted, IsEmpty());
}

TEST(SupportedPage, ListsOnlyRegistersThatDecode) {
  const auto can_read = [](const std::string& name) {
    return mnemonics_of(fmt::format(".version 8.7 .target sm_90 .entry k() {{ .reg .b32 %r; mov.u32 %r, {}; }}", name))
        .unsupported.empty();
  };
  for (const std::string& name : listed_under("PTX registers")) {
    EXPECT_TRUE(can_read(name)) << name;
  }
  EXPECT_FALSE(can_read("%pm0"));
}

#ifdef GRIDLOCK_CUDART
/// Without their revisions and per-thread forms. A function that is only refused is a weak symbol.
Names functions_defined() {
  std::istringstream symbols(sim::run_process({.command = {GRIDLOCK_NM, "--dynamic", "--defined-only", GRIDLOCK_CUDART},
                                               .time_limit = std::chrono::minutes(1)})
                                 .output.text);
  Names defined;
  for (std::string address, kind, name; symbols >> address >> kind >> name;) {
    if (kind == "T" && name.starts_with("cu")) defined.insert(name.substr(0, name.find('_')));
  }
  // It only fails.
  defined.erase("cuGetExportTable");
  return defined;
}

TEST(SupportedPage, ListsTheFunctionsOfTheRuntimeTheDriverAndCublas) {
  const Names defined = functions_defined();
  Names listed = listed_under("Call");
  listed.merge(listed_under("Driver:", "driver.md"));
  listed.merge(listed_under("Runtime:", "driver.md"));
  if (defined.contains("cublasCreate")) listed.merge(listed_under("cuBLAS:", "driver.md"));
  Names unlisted;
  Names lacking;
  std::ranges::set_difference(defined, listed, std::inserter(unlisted, unlisted.end()));
  std::ranges::set_difference(listed, defined, std::inserter(lacking, lacking.end()));
  EXPECT_THAT(unlisted, IsEmpty());
  EXPECT_THAT(lacking, IsEmpty());
}
#endif

}  // namespace
}  // namespace gridlock::ptx::supported_test
