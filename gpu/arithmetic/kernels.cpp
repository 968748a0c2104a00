#include "gpu/arithmetic/kernels.hpp"

#include <fmt/format.h>

#include "gpu/arithmetic/cases.hpp"

namespace gridlock::gpu::arithmetic {
namespace {

using ptx::Type;
using ptx::arithmetic::Spelling;

constexpr std::string_view kKernel = R"(
.visible .entry {name}(.param .u64 cases, .param .u64 answers) {{
  .reg .b64 %in, %out;
  .reg .b32 %index, %t;
  .reg .pred %chosen;
  mov.u32 %index, %ctaid.x;
  mov.u32 %t, %tid.x;
  mad.lo.u32 %index, %index, {block}, %t;
  ld.param.u64 %in, [cases];
  ld.param.u64 %out, [answers];
  mad.wide.u32 %in, %index, {case_bytes}, %in;
  mad.wide.u32 %out, %index, {answer_bytes}, %out;
{body}  ret;
}}
)";

unsigned register_width(Type type) {
  return 8 * ptx::bytes_of(type);
}

std::string declaration(Type type, const std::string& name) {
  if (type == Type::pred) return fmt::format("  .reg .pred {};\n", name);
  return fmt::format("  .reg .b{} {};\n", register_width(type), name);
}

std::string load(Type type, const std::string& name, std::size_t offset) {
  if (type != Type::pred) return fmt::format("  ld.global.b{} {}, [%in+{}];\n", register_width(type), name, offset);
  return fmt::format("  ld.global.b32 %t, [%in+{}];\n  and.b32 %t, %t, 1;\n  setp.ne.b32 {}, %t, 0;\n", offset, name);
}

std::string store(Type type, const std::string& name, std::size_t offset) {
  if (type != Type::pred) return fmt::format("  st.global.b{} [%out+{}], {};\n", register_width(type), offset, name);
  return fmt::format("  selp.b32 %t, 1, 0, {};\n  st.global.b32 [%out+{}], %t;\n", name, offset);
}

std::vector<std::string> register_names(std::string_view stem, std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t index = 0; index < count; ++index)
    names[index] = fmt::format("%{}{}", stem, index);
  return names;
}

std::string statement(const Spelling& spelling, std::span<const std::string> results,
                      std::span<const std::string> sources) {
  return fmt::format("  {} {}, {};\n", spelling.mnemonic, fmt::join(results.first(spelling.results), "|"),
                     fmt::join(sources.first(spelling.sources), ", "));
}

/// The table of `lop3` must be a constant, so each of the 256 has a statement.
std::string statement_for_each_table(const Spelling& spelling, std::span<const std::string> results,
                                     std::vector<std::string> sources) {
  std::string& operand = sources.at(3);
  const std::string table = operand;
  std::string text = fmt::format("  and.b32 {0}, {0}, 255;\n", table);
  for (unsigned value = 0; value < 256; ++value) {
    operand = std::to_string(value);
    text += fmt::format("  setp.eq.b32 %chosen, {}, {};\n  @%chosen", table, value);
    text += statement(spelling, results, sources);
  }
  return text;
}

std::string body_for(const Spelling& spelling) {
  const ptx::Arithmetic instruction = ptx::arithmetic::instruction_for(spelling);
  const std::vector<std::string> sources = register_names("source", instruction.sources.size());
  const std::vector<std::string> results = register_names("result", instruction.results.size());
  std::string body;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    body += declaration(instruction.sources[index], sources[index]);
    body += load(instruction.sources[index], sources[index], index * sizeof(Word));
  }
  for (std::size_t index = 0; index < results.size(); ++index)
    body += declaration(instruction.results[index], results[index]);

  // Only additions can set and read the carry flag.
  if (instruction.reads_carry)
    body += fmt::format("  selp.b32 %t, 1, 0, {};\n  add.cc.u32 %t, %t, -1;\n", sources.back());
  body += spelling.mnemonic.starts_with("lop3") ? statement_for_each_table(spelling, results, sources)
                                                : statement(spelling, results, sources);
  if (instruction.writes_carry) body += fmt::format("  addc.u32 %t, 0, 0;\n  setp.ne.b32 {}, %t, 0;\n", results.back());

  for (std::size_t index = 0; index < results.size(); ++index)
    body += store(instruction.results[index], results[index], index * sizeof(Word));
  return body;
}

}  // namespace

std::string kernel_name(std::size_t index) {
  return fmt::format("spelling_{}", index);
}

std::string module_text(std::span<const Spelling> spellings) {
  std::string text = ".version 8.2\n.target sm_90\n.address_size 64\n";
  for (std::size_t index = 0; index < spellings.size(); ++index) {
    text += fmt::format(kKernel, fmt::arg("name", kernel_name(index)), fmt::arg("block", model::kWarpSize),
                        fmt::arg("case_bytes", sizeof(Case)), fmt::arg("answer_bytes", sizeof(Answer)),
                        fmt::arg("body", body_for(spellings[index])));
  }
  return text;
}

}  // namespace gridlock::gpu::arithmetic
