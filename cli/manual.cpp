// The man page.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <iostream>

#include "cli/commands.hpp"

namespace gridlock::cli {
namespace {

constexpr std::string_view kEndOfManual = R"(.SH ENVIRONMENT
.TP
.BR CXX ", " CXXFLAGS
The compiler for lessons and .kernel.cpp files (default: c++), and more flags for it.
.TP
.B GRIDLOCK_NVCC
The nvcc to use (default: CUDACXX, or the first in PATH).
.TP
.B NO_COLOR
Turns colour off.
.SH EXAMPLES
.EX
gridlock learn
gridlock run counter\-barrier/as\-published \-\-html report.html
gridlock run program.cu \-\-exhaustive
gridlock exec \-\- make test
gridlock explain missing\-acquire
gridlock diff \-\-all \-\-recorded
.EE
.SH SEE ALSO
The manual is installed in share/doc/gridlock; it starts at README.md.
)";

/// The mark in front keeps a dot from being read as a request.
std::string roff_text(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  return "\\&" + text;
}

void print_option(const OptionSyntax& option) {
  const std::string value = option.choices.empty() ? option.value : fmt::format("{}", fmt::join(option.choices, "|"));
  std::cout << fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                           roff_text(fmt::format("{}", fmt::join(option.names, ", "))), roff_text(value),
                           roff_text(option.help));
}

}  // namespace

ExitStatus execute(const ManualCommand& command) {
  const Syntax& syntax = command.syntax;
  std::cout << fmt::format(".TH GRIDLOCK 1 \"\" \"gridlock {}\"\n", syntax.version)
            << ".SH NAME\ngridlock \\- find and explain GPU synchronization bugs on a CPU\n"
            << ".SH SYNOPSIS\n.B gridlock\n.I command\n.RI [ argument ...]\n"
            << fmt::format(".SH DESCRIPTION\n{}\n.PP\n{}\n", roff_text(syntax.program.description),
                           roff_text(syntax.program.footer));
  std::ranges::for_each(syntax.program.options, print_option);
  std::cout << ".SH COMMANDS\n";
  for (const CommandSyntax& each : syntax.commands) {
    std::cout << fmt::format(".SS gridlock {}\n{}.\n{}\n", each.name, roff_text(each.description),
                             roff_text(each.footer));
    std::ranges::for_each(each.options, print_option);
  }
  std::cout << kEndOfManual;
  return ExitStatus::clean;
}

}  // namespace gridlock::cli
