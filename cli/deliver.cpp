// The part of output.hpp that needs the pages which come with the program.
#include <iostream>

#include "cli/editor_text.hpp"
#include "cli/output.hpp"
#include "cli/shipped.hpp"
#include "learn/code_page.hpp"

namespace gridlock::cli {

void write_report_files(const Report& report, const Outputs& outputs) {
  write_report_files(report, outputs, [](const Finding& finding) {
    return learn::read_code_page(shipped_folder("codes"), finding.code).title;
  });
}

ExitStatus deliver(const Report& report, const std::vector<std::string>& replays, const Outputs& outputs) {
  const sim::TextStyle style{
      .colour = uses_colour(), .replays = replays, .points_to_explain = true, .is_verbose = outputs.is_verbose};
  std::cerr << (outputs.is_short ? editor_text(report, outputs.is_verbose) : sim::render_text(report, style));
  write_report_files(report, outputs);
  return exit_status_of(report.verdict);
}

}  // namespace gridlock::cli
