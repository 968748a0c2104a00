// A PTX file as it is written, with its names resolved. It says nothing of what instructions mean.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gridlock/vocabulary.hpp"
#include "sim/ptx/cluster_directives.hpp"
#include "sim/ptx/types.hpp"

namespace gridlock::ptx {

enum class Space : std::uint8_t { generic, global, constant, shared, local, param };

/// Which definition a name stands for, when several units are linked.
enum class Linkage : std::uint8_t { internal, external, visible, weak };

/// Something declared, by its index.
struct Symbol {
  enum class Kind : std::uint8_t {
    module_variable,    ///< In `Module::variables`.
    function_variable,  ///< In the enclosing `Function::variables`.
    function,           ///< In `Module::functions`.
  };

  Kind kind = Kind::module_variable;
  std::uint32_t index = 0;
};

/// An address in a variable's initialiser.
struct Relocation {
  std::uint64_t offset = 0;  ///< Where it goes.
  unsigned bytes = 8;
  unsigned first_byte = 0;  ///< Of the address; not 0 only for a mask such as `0xFF00(name)`, which takes one byte.
  Symbol target{};
  std::int64_t addend = 0;
};

struct Variable {
  std::string name{};
  Space space = Space::global;
  Type type = Type::b8;
  std::uint64_t bytes = 0;  ///< 0 for an array with no size.
  unsigned alignment = 1;   ///< As declared, or else that of the element.
  Linkage linkage = Linkage::internal;
  bool is_managed = false;
  std::vector<std::byte> initial{};  ///< At most `bytes`; the rest is zero.
  std::vector<Relocation> relocations{};
  unsigned line = 0;

  [[nodiscard]] bool is_extern() const { return linkage == Linkage::external; }
};

struct Operand {
  enum class Kind : std::uint8_t {
    reg,      ///< `index` into `Function::registers`. A part of a vector register, `v.x`, is a register of its own.
    special,  ///< `name`, such as "%tid.x": a special register. Also "%r1.b0", "-%r1" and "%r1+4".
    integer,  ///< `value`. Constant expressions and WARP_SZ are folded.
    f32,      ///< `value` holds the bits, from `0f3F800000`.
    f64,      ///< `value` holds the bits, from `0d...` or a decimal literal.
    symbol,   ///< `symbol`, and `value` is added to its address: `name`, `name+8`.
    label,    ///< `index` into `Function::statements`; it equals their number for a label at the very end.
    sink,     ///< `_`, or the name of a `.callprototype` or `.calltargets`.
    address,  ///< `[parts[0] + value]`, where the part is a reg, a symbol or an integer. `[map, {x, y}]` has more.
    vector,   ///< `{a, b}`, or a whole vector register.
    pair,     ///< `a|b`.
    list,     ///< `(a, b)` in a call, or the labels that the name of a `.branchtargets` stands for.
  };

  Kind kind = Kind::sink;
  bool negated = false;  ///< `!p`.
  std::uint32_t index = 0;
  std::uint64_t value = 0;
  Symbol symbol{};
  std::string name{};
  std::vector<Operand> parts{};
};

constexpr std::uint32_t kNoPosition = ~std::uint32_t{0};

/// What a `.loc` says.
struct SourcePosition {
  unsigned file = 0;                       ///< A key of `Module::files`.
  unsigned line = 0;                       ///< 0 where the compiler knows none.
  std::uint32_t inlined_at = kNoPosition;  ///< In `Module::positions`, and lower than this one's own index.
  unsigned column = 0;
};

struct Statement {
  std::string mnemonic{};  ///< The opcode with its qualifiers, as written: "ld.shared::cta.v2.u32".
  std::optional<Operand> guard{};
  std::vector<Operand> operands{};
  unsigned line = 0;                     ///< In the PTX file.
  std::uint32_t position = kNoPosition;  ///< In `Module::positions`.
  bool is_added = false;                 ///< By an Edit. Its copies count as one instruction.
};

struct Function {
  std::string name{};
  bool is_kernel = false;
  bool has_body = false;  ///< A declaration and its later definition are one Function.
  Linkage linkage = Linkage::internal;
  unsigned line = 0;

  /// Those of every nested block too. Of a range such as `%r<900>`, only the ones that are used.
  std::vector<Type> registers{};
  std::vector<Variable> variables{};  ///< Its .param, .local and .shared variables, those of nested blocks too.
  std::vector<Operand> parameters{};  ///< Each is a symbol, or a reg if it was declared `.reg`.
  std::vector<Operand> results{};
  std::vector<Statement> statements{};

  std::optional<Dim3> max_threads{};       ///< `.maxntid`
  std::optional<Dim3> required_threads{};  ///< `.reqntid`
  ClusterDirectives cluster{};
  std::optional<unsigned> min_blocks{};  ///< `.minnctapersm`
  std::optional<unsigned> max_registers{};
};

struct Module {
  std::string name{};                 ///< For messages.
  unsigned target = 0;                ///< 90 for sm_90 and sm_90a.
  bool is_for_debugging = false;      ///< As under nvcc's -G.
  bool is_from_nvvm = false;          ///< NVIDIA's compiler wrote it, as for nvcc, NVRTC and Numba.
  std::vector<Variable> variables{};  ///< With the .global and .const variables that functions declare.
  std::vector<Function> functions{};
  std::map<unsigned, std::string> files{};
  std::vector<SourcePosition> positions{};
};

/// The compiler gives no line to an instruction that it has hoisted or merged. The next that has one is the best guess.
std::uint32_t position_of(const Module& module, const Function& function, const Statement& statement);

/// Throws InputError, which begins with "NAME:LINE: ".
Module parse(std::string_view text, std::string name);

}  // namespace gridlock::ptx
