#include <gmock/gmock.h>

#include <bit>
#include <cstring>
#include <string>
#include <vector>

#include "sim/ptx/syntax/limits.hpp"
#include "sim/ptx/syntax/module.hpp"

namespace gridlock::ptx::syntax_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// What follows it begins on line 2.
constexpr std::string_view kHeader = ".version 8.0 .target sm_90a, debug .address_size 64\n";

Module module_with(std::string_view text) {
  return parse(std::string(kHeader) + std::string(text), "a.ptx");
}

std::string kernel_with(const std::string& body) {
  return ".global .u32 table[8]; .entry k() { .reg .b32 %r<9>; .reg .pred p; " + body + " }";
}

std::string error_of_file(std::string_view text) {
  try {
    parse(text, "a.ptx");
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string error_of(const std::string& text) {
  return error_of_file(std::string(kHeader) + text);
}

std::string repeated(std::string_view text, unsigned times) {
  std::string all;
  while (times-- > 0)
    all += text;
  return all;
}

std::string describe(const Operand& operand);

std::string describe(const std::vector<Operand>& operands) {
  std::string text;
  for (const Operand& operand : operands)
    text += (text.empty() ? "" : " ") + describe(operand);
  return text;
}

/// Registers are numbered in the order in which they are made.
std::string describe(const Operand& operand) {
  std::string value = std::to_string(static_cast<std::int64_t>(operand.value));
  switch (operand.kind) {
    case Operand::Kind::reg: return (operand.negated ? "!R" : "R") + std::to_string(operand.index);
    case Operand::Kind::special: return operand.name;
    case Operand::Kind::integer: return value;
    case Operand::Kind::f32: return "f32:" + std::to_string(std::bit_cast<float>(static_cast<unsigned>(operand.value)));
    case Operand::Kind::f64: return "f64:" + std::to_string(std::bit_cast<double>(operand.value));
    case Operand::Kind::symbol:
      return "GVF"[static_cast<int>(operand.symbol.kind)] + std::to_string(operand.symbol.index) +
             (operand.value != 0 ? "+" + value : "");
    case Operand::Kind::label: return "L" + std::to_string(operand.index);
    case Operand::Kind::sink: return "_";
    case Operand::Kind::address: return "[" + describe(operand.parts) + " @" + value + "]";
    case Operand::Kind::vector: return "{" + describe(operand.parts) + "}";
    case Operand::Kind::pair: return "<" + describe(operand.parts) + ">";
    case Operand::Kind::list: return "(" + describe(operand.parts) + ")";
  }
  return {};
}

std::string describe(const Function& function) {
  std::string text;
  for (const Statement& statement : function.statements) {
    if (statement.guard) text += "@" + describe(*statement.guard) + " ";
    text += statement.mnemonic + " " + describe(statement.operands) + ";";
  }
  return text;
}

std::string statements_of(const std::string& body) {
  return describe(module_with(kernel_with(body)).functions[0]);
}

template <class T>
std::vector<T> values_of(const Variable& variable) {
  std::vector<T> values(variable.bytes / sizeof(T));
  std::memcpy(values.data(), variable.initial.data(), variable.initial.size());
  return values;
}

constexpr std::string_view kSample = R"(/* Each kind
of statement. */ .extern .func (.param .b32 result) vprintf (.param .b64 format, .param .b64 values);
.weak .func (.reg .b32 out) twice(.reg .b32 in);
.visible .func (.reg .b32 out) other(.reg .b32 in);
.global .attribute(.managed) .align 8 .u64 pointers[] = {other, generic(pointers)+8};
.global .samplerref sampler = { filter_mode = nearest };
.func (.reg .b32 out) twice(.reg .b32 in) { add.u32 out, in, in; ret; }
.visible .entry k(.param .u64 .ptr.global.align 1 data, .param .align 16 .b8 pair[32])
.reqntid 64, 2 .minnctapersm 3 .maxnreg 40 .pragma "nounroll";
{
  .reg .b32 %r<4>; .shared .v4 .f32 tile[2][3]; .const .u8 $str$1[2] = {65};
  .loc 1 10 3
  shape: .callprototype (.param .b32 _) _ (.param .b8 _[12], .param .b32 _);
  callees: .calltargets twice, other;
  call.uni (%r1), // a comment
    other, (%r2);
  call %r1, (), shape;
}
.alias other, twice;
.file 1 "/home/\303\251 \"x\"/k.cu", 1339013327, 64118
@@DWARF .byte 0x2b
.section .debug_str { $L__info_string0: .b8 125 // }
}
)";

TEST(PtxSyntax, ReadsFunctionsWithTheirParametersAndProperties) {
  const Module module = module_with(kSample);
  EXPECT_EQ(module.target, 90U);
  ASSERT_EQ(module.functions.size(), 4U);
  EXPECT_FALSE(module.functions[0].has_body);
  EXPECT_EQ(describe(module.functions[1].results) + " " + describe(module.functions[1].parameters), "R0 R1");
  EXPECT_EQ(describe(module.functions[1]), "add.u32 R0 R1 R1;ret ;");

  const Function& kernel = module.functions[3];
  EXPECT_TRUE(kernel.is_kernel);
  EXPECT_EQ(kernel.line, 9U);
  EXPECT_EQ(kernel.required_threads, Dim3(64, 2));
  EXPECT_EQ(kernel.min_blocks, 3U);
  EXPECT_EQ(kernel.max_registers, 40U);
  ASSERT_EQ(kernel.variables.size(), 3U);
  EXPECT_EQ(kernel.variables[0].alignment, 8U) << "the alignment after .ptr is not the parameter's";
  EXPECT_EQ(kernel.variables[1].bytes, 32U);
  EXPECT_EQ(kernel.variables[2].bytes, 96U);
  EXPECT_EQ(kernel.variables[2].alignment, 16U);
  EXPECT_EQ(module.variables.back().name, "$str$1");
  EXPECT_TRUE(module.variables[0].is_managed);
  EXPECT_EQ(module.files.at(1), "/home/é \"x\"/k.cu");
}

TEST(PtxSyntax, AnAliasStandsForItsOriginalEvenBeforeItIsNamedOne) {
  const Module module = module_with(kSample);
  EXPECT_EQ(describe(module.functions[3]), "call.uni (R0) F1 (R1);call R0 () _;");
  EXPECT_EQ(module.variables[0].relocations[0].target.index, 1U);
}

TEST(PtxSyntax, EveryPrefixParsesOrIsBadInput) {
  const std::string text = std::string(kHeader) + std::string(kSample);
  unsigned refused = 0;
  for (std::size_t length = 0; length < text.size(); ++length) {
    // A buffer of its own lets the sanitizer see a read past the end.
    const std::vector<char> prefix(text.data(), text.data() + length);
    refused += error_of_file({prefix.data(), length}).starts_with("a.ptx:") ? 1 : 0;
  }
  EXPECT_GT(refused, text.size() * 3 / 4);
}

TEST(PtxSyntax, LineEndingsAByteOrderMarkAndPaddingChangeNothing) {
  for (const std::string_view ending : {"\n", "\r\n", "\r"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const char letter : std::string(kHeader) + std::string(kSample))
      text += letter == '\n' ? ending : std::string_view(&letter, 1);
    EXPECT_EQ(parse(text + std::string(7, '\0'), "a.ptx").functions.at(3).statements.at(1).line, 18U);
  }
}

TEST(PtxSyntax, ReadsEachFormOfOperand) {
  EXPECT_EQ(statements_of("@!p ld.shared::cta .v2.u32 { %r1, _ }, [ %r2 +-4 ];"),
            "@!R0 ld.shared::cta.v2.u32 {R1 _} [R2 @-4];");
  EXPECT_EQ(statements_of("x %r1|p, _|p, !p, !0, %tid.x, %envreg31;"), "x <R1 R0> <_ R0> !R0 1 %tid.x %envreg31;");
  EXPECT_EQ(statements_of("x [table-8], [16], table+4, [%r1, {%r2, 3}];"), "x [G0 @-8] [16 @0] G0+4 [R1 {R2 3} @0];");
  EXPECT_EQ(statements_of("ld %r1, table[3]; mov %r1, table[3];"), "ld R1 [G0 @12];mov R1 G0+12;");
  EXPECT_EQ(statements_of(".reg .v4 .f32 v; x v, v.y, v.a;"), "x {R1 R2 R3 R4} R2 R4;");
  EXPECT_EQ(statements_of("x %r1.b0, -%r1, %r1+4;"), "x %r1.b0 -%r1 %r1+4;");
}

TEST(PtxSyntax, FoldsConstantsByTheManualsRules) {
  EXPECT_EQ(statements_of("x 0x1F, 017, 0b101, 7U, 0, WARP_SZ;"), "x 31 15 5 7 0 32;");
  EXPECT_EQ(statements_of("x 0f3F000000, -0f3F000000, 0d4000000000000000, .5, 1e-1, 3. / 2.;"),
            "x f32:0.500000 f32:-0.500000 f64:2.000000 f64:0.500000 f64:0.100000 f64:1.500000;");
  EXPECT_EQ(statements_of("x 1+2*3, (1+2)*3, 10-3-2, 1<<4|1, 0 ? 1 : 2, 0xe+1;"), "x 7 9 5 17 2 15;");
  EXPECT_EQ(statements_of("x -8>>1, (.u64)-8>>60, -1<1, -1<1U, -7/2, -1 % 10, 1<<64;"), "x -4 15 1 0 -3 5 0;");
  EXPECT_EQ(statements_of("x (.s64)0x8000000000000000 / -1;"), "x -9223372036854775808;");
}

TEST(PtxSyntax, ANestedBlockHasItsOwnRegistersAndLabels) {
  EXPECT_EQ(statements_of("x %r1, p; { .reg .b32 %r<2>, %tmp; .reg .pred p; x %r1, %r5, %tmp, p; } x %r1, %r5, p;"),
            "x R1 R0;x R4 R5 R2 R3;x R1 R5 R0;");
  EXPECT_EQ(statements_of("done: x; { bra done; bra out; done: x; } bra done; out:"), "x ;bra L3;bra L5;x ;bra L0;");
  EXPECT_EQ(statements_of("bra k; k: bra table; table:"), "bra L1;bra L2;");
  EXPECT_EQ(statements_of("ts: .branchtargets N<2>, z; N1: brx.idx %r1, ts; z: x; N0:"), "brx.idx R1 (L2 L0 L1);x ;");
}

TEST(PtxSyntax, MakesOnlyTheUsedRegistersOfARange) {
  const Module module = module_with(".entry k() { .reg .b64 %rd<4000000000>; x %rd3999999999, %rd3999999999; }");
  EXPECT_THAT(module.functions[0].registers, ElementsAre(Type::b64));
}

TEST(PtxSyntax, LaysOutInitialValues) {
  const Module module = module_with(R"(
      .extern .global .s16 rows[][2];
      .visible .global .s16 rows[][2] = {{1, -2}, {3}, {5}};
      .const .f32 reals[4] = {0.5, 0f40000000, 3};
      .common .global .u8 packed[3] = {0xFF00(0x1234), 0xFF0000(generic(reals)+4)};)");
  ASSERT_EQ(module.variables.size(), 3U);
  EXPECT_FALSE(module.variables[0].is_extern());
  EXPECT_THAT(values_of<std::int16_t>(module.variables[0]), ElementsAre(1, -2, 3, 0, 5, 0));
  EXPECT_THAT(values_of<float>(module.variables[1]), ElementsAre(0.5, 2, 3, 0));
  EXPECT_THAT(values_of<std::uint8_t>(module.variables[2]), ElementsAre(0x12, 0, 0));
  const Relocation& address = module.variables[2].relocations.at(0);
  EXPECT_TRUE(address.offset == 1 && address.bytes == 1 && address.first_byte == 2);
  EXPECT_TRUE(address.target.index == 1 && address.addend == 4);
}

TEST(PtxSyntax, APositionKeepsItsWholeChainOfCallers) {
  const std::string kernel = kernel_with(R"(
      .loc 1 10 1
      .loc 1 20 1, function_name f, inlined_at 1 10 1
      .loc 1 11 1
      .loc 1 20 1, function_name f, inlined_at 1 11 1
      .loc 1 20 2, function_name f, inlined_at 1 10 1
      .loc 1 30 1, function_name .debug_str+16, inlined_at 1 20 1
      ret;)");
  const Module module = module_with(kernel + R"(.file 1 "k.cu")");
  std::vector<unsigned> lines;
  for (auto at = module.functions[0].statements[0].position; at != kNoPosition; at = module.positions[at].inlined_at)
    lines.push_back(module.positions[at].line);
  EXPECT_THAT(lines, ElementsAre(30, 20, 11));
  EXPECT_EQ(module_with(kernel).functions[0].statements[0].position, kNoPosition) << "there is no such file";
}

TEST(PtxSyntax, SaysWhatAFileIsIfItIsNotPtx) {
  EXPECT_EQ(error_of_file(" // nothing\n"), "a.ptx:1: the file is empty: it contains no PTX");
  EXPECT_THAT(error_of_file("\177ELF\2\1"), HasSubstr("cubin"));
  EXPECT_THAT(error_of_file("\x50\xED\x55\xBA\1"), HasSubstr("fatbin"));
  EXPECT_EQ(error_of_file(std::string_view("a\n\0b", 4)), "a.ptx:2: this is binary data, not PTX text");
  EXPECT_THAT(error_of_file(".target sm_90"), HasSubstr("expected `.version`"));
  EXPECT_THAT(error_of_file(".version 8.0 .entry k() {}"), HasSubstr("expected `.target`"));
  EXPECT_THAT(error_of(".address_size 32"), HasSubstr("a.ptx:2: `.address_size 32` is not supported"));
}

TEST(PtxSyntax, NamesTheLineOfAMistake) {
  EXPECT_EQ(error_of(kernel_with("\nmov %r9, 1;")), "a.ptx:3: the register `%r9` is not declared");
  EXPECT_EQ(error_of(kernel_with("\nmov %r1, %envreg32;")), "a.ptx:3: the register `%envreg32` is not declared");
  EXPECT_EQ(error_of(kernel_with("{ a: }\nbra a;\n")), "a.ptx:3: `a` is not declared");
  EXPECT_EQ(error_of(kernel_with("a:\na:")), "a.ptx:3: the label `a` is defined twice");
  EXPECT_EQ(error_of(kernel_with(".reg .b32 p;")), "a.ptx:2: `p` is declared twice");
  EXPECT_EQ(error_of(kernel_with("mov %r1, 1\nret;")), "a.ptx:2: expected `;` at the end of this statement");
  EXPECT_EQ(error_of(kernel_with("@%r1 ret;")), "a.ptx:2: the guard `%r1` is not a .pred register");
  EXPECT_EQ(error_of(kernel_with("x 1/0;")), "a.ptx:2: this divides by zero");
  EXPECT_EQ(error_of(kernel_with("x 09;")), "a.ptx:2: `09` is not a number that fits 64 bits");
  EXPECT_EQ(error_of(".entry k() { mov %r"), "a.ptx:2: the register `%r` is not declared; is the file cut short?");
  EXPECT_EQ(error_of(".func f() {}\n.func f() {}"), "a.ptx:3: `f` is already defined at line 2");
  EXPECT_EQ(error_of(".global .u8 a[1] = {1, 2};"), "a.ptx:2: `a` has too many values: there is room for 1");
  EXPECT_EQ(error_of(".entry k() {\nret;\n"), "a.ptx:3: expected the rest of `k`, but the file ends; is it cut short?");
}

TEST(PtxSyntax, RefusesWhatIsPastALimit) {
  for (const std::string_view opening : {"{", "(", "[", "-", "1?1:"})
    EXPECT_THAT(error_of(kernel_with("x " + repeated(opening, 100'000))), HasSubstr("nested more than"));
  EXPECT_THAT(error_of(kernel_with(repeated("{", kMaxNesting))), HasSubstr("nested more than"));
  EXPECT_THAT(error_of(".global .u8 a" + repeated("[1]", kMaxNesting + 1)), HasSubstr("dimensions"));
  EXPECT_THAT(error_of(".global .u64 a[1<<32][1<<32];"), HasSubstr("over the limit"));
  EXPECT_THAT(error_of(".global .u8 a[2][1<<30] = {{1}, {1}};"), HasSubstr("over the limit"));
  EXPECT_THAT(error_of(".global .u8 a<4000000000>;"), HasSubstr("over the limit"));
  EXPECT_THAT(error_of(kernel_with("t: .branchtargets a<4000000000>; brx %r1, t;")), HasSubstr("over the limit"));
}

}  // namespace
}  // namespace gridlock::ptx::syntax_test
