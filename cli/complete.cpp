// What the scripts in cli/completions ask: the words that may come next, one to a line. A line `:files` asks the shell
// to add names of files.
#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/shipped.hpp"
#include "gpu/scenarios/scenario.hpp"
#include "learn/code_page.hpp"
#include "learn/lesson.hpp"

namespace gridlock::cli {
namespace {

struct Completions {
  std::vector<std::string> words{};
  bool adds_files = false;
};

Completions option_words(const CommandSyntax& command) {
  Completions options;
  for (const OptionSyntax& option : command.options) {
    std::ranges::copy_if(option.names, std::back_inserter(options.words),
                         [](const std::string& name) { return name.starts_with("--"); });
  }
  return options;
}

Completions operands_of(const std::string& command) {
  if (command == "explain") return {.words = learn::codes_in(shipped_folder("codes"))};
  Completions operands{.adds_files = command != "learn" && command != "list"};
  if (command == "run" || command == "diff") {
    std::ranges::transform(scenarios::all(), std::back_inserter(operands.words), &scenarios::Scenario::name);
  } else if (command == "learn") {
    std::ranges::transform(learn::lessons_in({shipped_folder("lessons")}), std::back_inserter(operands.words),
                           &learn::Lesson::name);
  }
  return operands;
}

Completions completions_after(const Syntax& syntax, std::span<const std::string> before, bool is_option) {
  if (before.empty() && is_option) return option_words(syntax.program);
  if (before.empty()) {
    Completions commands;
    std::ranges::transform(syntax.commands, std::back_inserter(commands.words), &CommandSyntax::name);
    return commands;
  }
  const auto command = std::ranges::find(syntax.commands, before.front(), &CommandSyntax::name);
  if (command == syntax.commands.end()) return {};
  for (const OptionSyntax& option : command->options) {
    if (option.value.empty() || std::ranges::count(option.names, before.back()) == 0) continue;
    return {.words = option.choices,
            .adds_files = option.value == "FILE" || option.value == "DIR" || option.value == "PROGRAM"};
  }
  return is_option ? option_words(*command) : operands_of(command->name);
}

}  // namespace

ExitStatus execute(const CompleteCommand& command) {
  if (command.words.empty()) return ExitStatus::clean;
  const std::string& typed = command.words.back();
  const Completions found = completions_after(command.syntax, std::span(command.words).first(command.words.size() - 1),
                                              typed.starts_with('-'));
  for (const std::string& word : found.words) {
    if (word.starts_with(typed)) std::cout << word << '\n';
  }
  if (found.adds_files) std::cout << ":files\n";
  return ExitStatus::clean;
}

}  // namespace gridlock::cli
