// Standard error, where reports and progress go.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.hpp"
#include "cli/sarif.hpp"
#include "gridlock/report.hpp"
#include "sim/report/text.hpp"

namespace gridlock::cli {

/// Only on a terminal, and not under NO_COLOR or TERM=dumb.
bool uses_colour(int descriptor = STDERR_FILENO);

ExitStatus exit_status_of(Verdict verdict);

/// To standard output for "-", and nowhere for an empty name.
void write_output(const std::string& file, const std::string& text);

/// The descriptor for a program's own output: standard output, unless a report goes there.
int program_output(const Outputs& outputs);

/// Throws InputError if `file`, to which `what` is to be written, is one of `others`.
void require_no_overwrite(std::string_view what, const std::string& file, const std::vector<std::string>& others);

/// The same for each of the outputs, which must also differ from one another.
void require_no_overwrite(const Outputs& outputs, std::vector<std::string> others);

void write_report_files(const Report& report, const Outputs& outputs);
void write_report_files(const Report& report, const Outputs& outputs, const RuleOf& rule_of);

/// Only its warnings and findings.
void print_findings(const Report& report, const Outputs& outputs);

/// Prints the report, writes its files, and returns the exit status. `replays` has a command for each finding.
ExitStatus deliver(const Report& report, const std::vector<std::string>& replays, const Outputs& outputs);

/// A file's name as a command takes it, quoted for a shell.
std::string shell_word(const std::string& file);

/// `gridlock replay FILE`, quoted for a shell.
std::string replay_command(const std::string& trace_file);

/// Appears on a terminal once a run has taken half a second, and leaves nothing behind. Elsewhere only an exhaustive
/// search shows its progress, as a line every 10 s.
class ProgressBar {
 public:
  explicit ProgressBar(std::string_view label) : label_(sim::printable(label)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// `options` must not be used once this bar is gone.
  Options attached_to(Options options);

  /// For a program, whose first schedule may be printing to the terminal.
  Options attached_after_first_schedule(Options options);

  /// With the label and the time. It shows elsewhere too, every 10 s.
  void show_status(const std::string& status);

  /// Makes room for other output.
  void clear();
  [[nodiscard]] double seconds() const;

 private:
  void show(std::uint64_t done, std::uint64_t total);
  void show(const Coverage& coverage);
  void replace_line(const std::string& line);

  std::string label_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double last_line_ = 0;
  bool shown_ = false;
};

}  // namespace gridlock::cli
