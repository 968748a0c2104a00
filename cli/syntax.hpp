// The command line as data, from which the man page and the shells' completions are made.
#pragma once

#include <string>
#include <vector>

namespace gridlock::cli {

struct OptionSyntax {
  std::vector<std::string> names;  ///< With their dashes. A positional argument's has none.
  std::string value;               ///< Such as "FILE". Empty for a flag.
  std::vector<std::string> choices;
  std::string help;
};

struct CommandSyntax {
  std::string name;
  std::string description;
  std::string footer;
  std::vector<OptionSyntax> options;
};

struct Syntax {
  std::string version;
  CommandSyntax program;
  std::vector<CommandSyntax> commands;
};

}  // namespace gridlock::cli
