#include <exception>
#include <iostream>
#include <new>

#include "cli/commands.hpp"
#include "sim/toolchain/unsupported.hpp"

int main(int count, char** words) {
  using gridlock::cli::ExitStatus;
  ExitStatus status = ExitStatus::internal_error;
  try {
    const auto execute = [](const auto& command) { return gridlock::cli::execute(command); };
    status = std::visit(execute, gridlock::cli::parse_arguments(count, words));
  } catch (const gridlock::InputError& error) {
    std::cerr << "error: " << error.what() << '\n';
    status = ExitStatus::bad_input;
  } catch (const gridlock::sim::Unsupported& missing) {
    std::cerr << "inconclusive: " << missing.what() << '\n';
    status = ExitStatus::inconclusive;
  } catch (const std::bad_alloc&) {
    std::cerr << "inconclusive: gridlock ran out of memory\n";
    status = ExitStatus::inconclusive;
  } catch (const std::exception& error) {
    std::cerr << "internal error: " << error.what() << '\n';
  }
  return static_cast<int>(status);
}
