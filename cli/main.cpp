#include <csignal>

#include "cli/commands.hpp"
#include "cli/containment.hpp"

int main(int count, char** words) {
  namespace cli = gridlock::cli;
  // A write past `ulimit -f` must fail as on a full disk. Were it ignored, the checked program would inherit that.
  std::signal(SIGXFSZ, [](int /*signal*/) {});
  const auto execute = [](const auto& command) { return cli::execute(command); };
  return static_cast<int>(cli::status_of([&] { return std::visit(execute, cli::parse_arguments(count, words)); }));
}
