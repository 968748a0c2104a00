#include "cli/output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <iostream>
#include <utility>

#include "cli/editor_text.hpp"
#include "sim/base/files.hpp"
#include "sim/os/environment.hpp"
#include "sim/report/text.hpp"

namespace gridlock::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

bool is_terminal(int descriptor = STDERR_FILENO) {
  return isatty(descriptor) != 0 && sim::environment_value("TERM") != "dumb";
}

std::vector<std::string> files_of(const Outputs& outputs) {
  return {outputs.json_file, outputs.html_file, outputs.sarif_file};
}

}  // namespace

bool uses_colour(int descriptor) {
  return is_terminal(descriptor) && !sim::environment_value("NO_COLOR");
}

ExitStatus exit_status_of(Verdict verdict) {
  if (verdict == Verdict::findings) return ExitStatus::findings;
  return verdict == Verdict::clean ? ExitStatus::clean : ExitStatus::inconclusive;
}

void write_output(const std::string& file, const std::string& text) {
  if (file == "-") {
    std::cout << text;
  } else if (!file.empty()) {
    sim::write_file(file, text);
  }
}

int program_output(const Outputs& outputs) {
  const auto is_standard_output = [](const std::string& file) { return file == "-" || file == "/dev/stdout"; };
  return std::ranges::any_of(files_of(outputs), is_standard_output) ? STDERR_FILENO : STDOUT_FILENO;
}

void require_no_overwrite(std::string_view what, const std::string& file, const std::vector<std::string>& others) {
  std::error_code error;
  const auto resolved = [&](const std::string& name) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name, error), error);
  };
  for (const std::string& other : others) {
    if (!file.empty() && resolved(file) == resolved(other) && !error) {
      throw InputError(fmt::format("{} would overwrite {}", what, other));
    }
  }
}

void require_no_overwrite(const Outputs& outputs, std::vector<std::string> others) {
  for (const std::string& file : files_of(outputs)) {
    require_no_overwrite("the report", file, others);
    if (!file.empty()) others.push_back(file);
  }
}

void write_report_files(const Report& report, const Outputs& outputs, const RuleOf& rule_of) {
  write_output(outputs.json_file, to_json(report));
  if (!outputs.sarif_file.empty())
    write_output(outputs.sarif_file, sim::json_text(sarif_of(report, GRIDLOCK_VERSION, rule_of)));
  if (!outputs.html_file.empty()) write_output(outputs.html_file, to_html(report));
}

void print_findings(const Report& report, const Outputs& outputs) {
  std::cerr << (outputs.is_short ? editor_findings(report) : sim::render_findings(report, {.colour = uses_colour()}));
}

std::string shell_word(const std::string& file) {
  std::string word = file.starts_with('-') ? "./" + file : file;
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 || std::string_view("-_./").find(static_cast<char>(each)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted;
  for (const char each : word) {
    quoted += each == '\'' ? std::string("'\\''") : std::string(1, each);
  }
  return fmt::format("'{}'", quoted);
}

std::string replay_command(const std::string& trace_file) {
  return "gridlock replay " + shell_word(trace_file);
}

void ProgressBar::clear() {
  if (std::exchange(shown_, false)) std::cerr << kClearLine;
}

Options ProgressBar::attached_to(Options options) {
  options.on_coverage = [this](const Coverage& coverage) { show(coverage); };
  if (is_terminal()) options.on_progress = [this](std::uint64_t done, std::uint64_t total) { show(done, total); };
  return options;
}

Options ProgressBar::attached_after_first_schedule(Options options) {
  options = attached_to(std::move(options));
  if (!options.on_progress) return options;
  options.on_progress = [this](std::uint64_t done, std::uint64_t total) {
    if (total != 0) show(done, total);
  };
  return options;
}

double ProgressBar::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ProgressBar::replace_line(const std::string& line) {
  constexpr double kQuietSeconds = 0.5;
  if (seconds() < kQuietSeconds) return;
  shown_ = true;
  std::cerr << fmt::format("{}{}", kClearLine, line);
}

void ProgressBar::show(const Coverage& coverage) {
  show_status(fmt::format("{} states, depth {}", coverage.states, coverage.depth));
}

void ProgressBar::show_status(const std::string& status) {
  constexpr double kSecondsBetweenLines = 10;
  const std::string line = fmt::format("{}: {}, {:.0f} s", label_, status, seconds());
  if (is_terminal()) return replace_line(line);
  if (seconds() < last_line_ + kSecondsBetweenLines) return;
  last_line_ = seconds();
  std::cerr << line + '\n';
}

void ProgressBar::show(std::uint64_t done, std::uint64_t total) {
  constexpr std::size_t kWidth = 16;
  const std::size_t filled = total == 0 ? 0 : kWidth * std::min(done, total) / total;
  const std::string count = total == 0 ? "first schedule" : fmt::format("{}/{} schedules", done, total);
  replace_line(fmt::format("{} [{:<{}}] {}, {:.0f} s", label_, std::string(filled, '#'), kWidth, count, seconds()));
}

}  // namespace gridlock::cli
