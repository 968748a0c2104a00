#include "cli/output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iostream>

#include "sim/report/files.hpp"
#include "sim/report/text.hpp"

namespace gridlock::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  return value != nullptr ? value : "";
}

bool is_terminal() {
  return isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb";
}

}  // namespace

bool uses_colour() {
  return is_terminal() && environment("NO_COLOR").empty();
}

ExitStatus exit_status_of(Verdict verdict) {
  if (verdict == Verdict::findings) return ExitStatus::findings;
  return verdict == Verdict::clean ? ExitStatus::clean : ExitStatus::inconclusive;
}

void write_json(const std::string& file, const std::string& text) {
  if (file == "-") {
    std::cout << text;
  } else if (!file.empty()) {
    sim::write_file(file, text);
  }
}

void require_different_files(const std::string& json_file, const std::string& trace_file) {
  std::error_code error;
  const auto resolved = [&](const std::string& file) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(file, error), error);
  };
  if (!json_file.empty() && resolved(json_file) == resolved(trace_file) && !error) {
    throw InputError(fmt::format("the report would overwrite the trace {}", trace_file));
  }
}

ExitStatus deliver(const Report& report, const std::string& replay, const std::string& json_file) {
  std::cerr << sim::render_text(report, {.colour = uses_colour(), .replay = replay});
  write_json(json_file, to_json(report));
  return exit_status_of(report.verdict);
}

std::string replay_command(const std::string& trace_file) {
  const std::string word = trace_file.starts_with('-') ? "./" + trace_file : trace_file;
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 || std::string_view("-_./").find(static_cast<char>(each)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return "gridlock replay " + word;
  std::string quoted;
  for (const char each : word) {
    quoted += each == '\'' ? std::string("'\\''") : std::string(1, each);
  }
  return fmt::format("gridlock replay '{}'", quoted);
}

ProgressBar::~ProgressBar() {
  if (shown_) std::cerr << kClearLine;
}

Options ProgressBar::attached_to(Options options) {
  if (is_terminal()) options.on_progress = [this](std::uint64_t done, std::uint64_t total) { show(done, total); };
  return options;
}

void ProgressBar::show(std::uint64_t done, std::uint64_t total) {
  constexpr std::size_t kWidth = 16;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  if (elapsed.count() < 0.5) return;
  shown_ = true;
  const std::size_t filled = total == 0 ? 0 : kWidth * std::min(done, total) / total;
  const std::string count = total == 0 ? "first schedule" : fmt::format("{}/{} schedules", done, total);
  std::cerr << fmt::format("{}{} [{:<{}}] {}, {:.0f} s", kClearLine, label_, std::string(filled, '#'), kWidth, count,
                           elapsed.count());
}

}  // namespace gridlock::cli
