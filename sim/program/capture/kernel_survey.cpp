#include "sim/program/capture/kernel_survey.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/files.hpp"
#include "sim/ptx/edits/editor.hpp"
#include "sim/ptx/reach.hpp"

namespace gridlock::sim {
namespace {

/// How many bytes an `ld.param` reads. Empty for any other statement.
std::optional<std::uint64_t> parameter_bytes_loaded_by(const ptx::Statement& statement) {
  const std::string_view mnemonic = statement.mnemonic;
  const std::optional<ptx::Type> type = ptx::type_named(mnemonic.substr(mnemonic.rfind('.') + 1));
  if (!mnemonic.starts_with("ld.param") || !type || statement.operands.size() != 2) return std::nullopt;
  return ptx::bytes_of(*type) * std::max<std::size_t>(statement.operands.front().parts.size(), 1);
}

class Surveyor {
 public:
  Surveyor(const ptx::Module& module, std::uint32_t kernel)
      : module_(module), functions_(ptx::reach_of(module, kernel).functions), kernel_(module.functions.at(kernel)) {}

  KernelSurvey run() {
    for (const ptx::Operand& parameter : kernel_.parameters) {
      survey_.parameter_bytes.emplace_back(kernel_.variables.at(parameter.symbol.index).bytes);
    }
    text_ = fmt::format("sm_{}", module_.target);
    for (const std::uint32_t index : functions_) {
      add_function(module_.functions[index]);
    }
    survey_.approximates &= !has_other_floats_;
    survey_.code_hash = checksum(text_);
    return std::move(survey_);
  }

 private:
  void add_function(const ptx::Function& function) {
    function_ = &function;
    statement_ = nullptr;
    text_ += "\nfunction";
    std::ranges::for_each(function.variables, [this](const ptx::Variable& variable) { add_layout(variable); });
    std::ranges::for_each(function.parameters, [this](const ptx::Operand& parameter) { add_operand(parameter); });
    std::ranges::for_each(function.statements, [this](const ptx::Statement& statement) { add_statement(statement); });
  }

  void add_layout(const ptx::Variable& variable) {
    text_ += fmt::format(" <{} {} {}>", static_cast<int>(variable.space), variable.bytes, variable.alignment);
  }

  void add_statement(const ptx::Statement& statement) {
    statement_ = &statement;
    text_ += '\n' + statement.mnemonic;
    survey_.approximates |= ptx::has_qualifier(statement, "approx") || ptx::has_qualifier(statement, "full");
    for (const std::string_view type : {"f16", "f64", "e4m3", "e5m2"}) {
      has_other_floats_ |= statement.mnemonic.find(type) != std::string::npos;
    }
    if (ptx::has_qualifier(statement, "tensor") || statement.mnemonic.find("tensormap") != std::string::npos)
      survey_.obstacle = "it uses a tensor map, whose bytes are different on a GPU";
    const auto is_register = [](const ptx::Operand& operand) { return operand.kind == ptx::Operand::Kind::reg; };
    if (is_call() && std::ranges::any_of(statement.operands, is_register)) refuse_function_pointer();
    if (statement.guard) add_operand(*statement.guard);
    std::ranges::for_each(statement.operands, [this](const ptx::Operand& operand) { add_operand(operand); });
  }

  [[nodiscard]] bool is_call() const { return statement_ != nullptr && statement_->mnemonic.starts_with("call"); }
  void refuse_function_pointer() {
    survey_.obstacle = "it uses the address of a function, which is different on a GPU";
  }

  void add_operand(const ptx::Operand& operand, const ptx::Operand* whole = nullptr) {
    using OperandKind = ptx::Operand::Kind;
    text_ +=
        fmt::format(" ({} {} {} {}", static_cast<int>(operand.kind), operand.negated, operand.index, operand.value);
    if (operand.kind == OperandKind::special) text_ += operand.name;
    if (operand.kind == OperandKind::special && operand.name.ends_with("smid"))
      survey_.obstacle = "it asks which multiprocessor it runs on, so no schedule shows what it would do on a GPU";
    if (operand.kind == OperandKind::symbol) add_symbol(operand.symbol);
    if (operand.kind == OperandKind::symbol && operand.symbol.kind == ptx::Symbol::Kind::function_variable)
      note_use_of_parameter(operand, whole);
    std::ranges::for_each(operand.parts, [&](const ptx::Operand& part) { add_operand(part, &operand); });
    text_ += ')';
  }

  void add_symbol(ptx::Symbol symbol) {
    switch (symbol.kind) {
      case ptx::Symbol::Kind::function_variable: text_ += fmt::format(" own {}", symbol.index); break;
      case ptx::Symbol::Kind::module_variable: add_variable(symbol.index); break;
      case ptx::Symbol::Kind::function: add_callee(symbol.index); break;
    }
  }

  void add_callee(std::uint32_t index) {
    const ptx::Function& callee = module_.functions.at(index);
    if (!is_call()) refuse_function_pointer();
    if (callee.has_body) {
      text_ += fmt::format(" function {}", std::ranges::find(functions_, index) - functions_.begin());
      return;
    }
    text_ += ' ' + callee.name;
    if (callee.name != "vprintf" && callee.name != "__assertfail")
      survey_.obstacle = fmt::format("it calls `{}`, whose state cannot be copied to a GPU", callee.name);
  }

  void add_variable(std::uint32_t index) {
    const std::size_t place = std::ranges::find(named_, index) - named_.begin();
    text_ += fmt::format(" variable {}", place);
    if (place != named_.size()) return;
    named_.push_back(index);
    const ptx::Variable& variable = module_.variables.at(index);
    if (is_compilers_literal(variable)) return add_literal(variable);
    add_layout(variable);
    if (variable.space == ptx::Space::global || variable.space == ptx::Space::constant)
      survey_.variables.push_back(index);
  }

  /// `assert` has the path of its file among its strings.
  void add_literal(const ptx::Variable& literal) {
    const std::string bytes(reinterpret_cast<const char*>(literal.initial.data()), literal.initial.size());
    const std::string name = '/' + std::filesystem::path(bytes.substr(0, bytes.find('\0'))).filename().string();
    const auto is_that_file = [&](const auto& file) { return ('/' + file.second).ends_with(name); };
    if (std::ranges::none_of(module_.files, is_that_file)) text_ += checksum(bytes);
  }

  /// Anything but a load by its name lets the kernel read all of it.
  void note_use_of_parameter(const ptx::Operand& name, const ptx::Operand* address) {
    const auto is_it = [&](const ptx::Operand& each) { return each.symbol.index == name.symbol.index; };
    const auto parameter = std::ranges::find_if(kernel_.parameters, is_it);
    if (function_ != &kernel_ || statement_ == nullptr || parameter == kernel_.parameters.end()) return;
    std::vector<bool>& is_read = survey_.parameter_bytes[parameter - kernel_.parameters.begin()];
    const std::optional<std::uint64_t> loaded =
        address != nullptr ? parameter_bytes_loaded_by(*statement_) : std::nullopt;
    const std::uint64_t first = loaded ? std::min<std::uint64_t>(address->value + name.value, is_read.size()) : 0;
    std::fill_n(is_read.begin() + first, std::min(loaded.value_or(is_read.size()), is_read.size() - first), true);
  }

  const ptx::Module& module_;
  const std::vector<std::uint32_t> functions_;
  const ptx::Function& kernel_;
  const ptx::Function* function_ = nullptr;
  const ptx::Statement* statement_ = nullptr;
  std::vector<std::uint32_t> named_;  ///< The module's variables, in the order in which the code first names them.
  std::string text_;
  KernelSurvey survey_;
  bool has_other_floats_ = false;
};

}  // namespace

KernelSurvey survey_kernel(const ptx::Module& module, std::uint32_t kernel) {
  return Surveyor(module, kernel).run();
}

bool is_compilers_literal(const ptx::Variable& variable) {
  const std::string& name = variable.name;
  return variable.relocations.empty() &&
         (name.starts_with("$str") || name.starts_with("__unnamed_") || name.starts_with("__const_$"));
}

}  // namespace gridlock::sim
