#include "sim/report/text.hpp"

#include <fmt/color.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <ranges>

#include "model/device.hpp"
#include "sim/base/call_stack.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/phrases.hpp"
#include "sim/report/reliance.hpp"

namespace gridlock {
namespace sim {
namespace {

using Colour = fmt::terminal_color;

std::string describe_search(const Report& report) {
  std::string extent = counted(report.schedules, "schedule");
  if (report.coverage) {
    extent += fmt::format(" and {} (to depth {})", counted(report.coverage->states, "state"), report.coverage->depth);
  }
  return fmt::format("{} of {}, seed {}", extent, report.target.empty() ? to_string(report.launch) : report.target,
                     report.seed);
}

std::string describe_schedule(const Report& report) {
  std::string text = counted(report.preemptions, "preemption");
  if (report.stale_accesses != 0) {
    text += fmt::format(" and {} stale access{}", report.stale_accesses, report.stale_accesses == 1 ? "" : "es");
  }
  return report.is_shortest ? text + ", and no schedule fails sooner" : text;
}

class TextWriter {
 public:
  explicit TextWriter(const TextStyle& style) : style_(style) {}

  std::string write_findings(const Report& report) {
    add_findings(report);
    return std::move(text_);
  }

  std::string write(const Report& report) {
    for (const std::string& step : report.steps) {
      text_ += printable(step) + '\n';
    }
    if (!report.steps.empty()) text_ += '\n';
    add_findings(report);
    text_ += unchecked_text(report);
    if (style_.is_verbose) text_ += assumptions_text(report);
    return write_verdict(report);
  }

  std::string write_verdict(const Report& report) {
    add_verdict(report);
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string paint(std::string_view text, Colour colour) const {
    return style_.colour ? fmt::format(fmt::emphasis::bold | fmt::fg(colour), "{}", printable(text)) : printable(text);
  }

  void add_paragraph(std::string_view label, std::string_view body) {
    text_ += paint(label, Colour::cyan) + ": ";
    for (const char character : printable(body)) {
      text_ += character;
      if (character == '\n') text_.append(label.size() + 2, ' ');
    }
    text_ += "\n\n";
  }

  void add_remark(std::string_view text, Colour colour) {
    text_ += fmt::format("{}   {}\n", paint("      |", Colour::blue), paint(text, colour));
  }

  void add_stack(const Note& note) {
    std::vector<std::string> callees;
    for (const Frame& frame : note.callees | std::views::reverse) {
      callees.push_back(short_form(frame.location));
    }
    // One atomic of libcu++ is ten calls deep, and nobody will change those.
    const auto is_systems = [](const Frame& frame) { return is_in_system_header(frame.location); };
    if (const auto count = std::ranges::find_if_not(note.callees, is_systems) - note.callees.begin();
        count > 3 && !style_.is_verbose) {
      callees.erase(callees.end() - count + 2, callees.end() - 1);
      callees[callees.size() - 2] = fmt::format("{} more", count - 2);
    }
    if (!callees.empty()) add_remark(fmt::format("by way of {}", fmt::join(callees, " > ")), Colour::blue);
    for (const Frame& frame : note.callers) {
      add_remark(fmt::format("called from {}:{}{}{}", frame.location.file, frame.location.line,
                             frame.source.empty() ? "" : ": ", frame.source),
                 Colour::blue);
    }
  }

  void add_role(const Role& role) {
    text_ += fmt::format("  {}\n", printable(role.who));
    std::string_view file;
    for (const Note& note : role.notes) {
      if (note.location.file.empty()) {
        add_remark(note.text + " (to see the line, compile the host code with -g)", Colour::cyan);
        continue;
      }
      if (note.location.file != std::exchange(file, note.location.file)) {
        text_ += fmt::format("{} {}:{}\n", paint("    -->", Colour::blue), printable(on_one_line(note.location.file)),
                             note.location.line);
      }
      text_ += fmt::format("{} {}\n", paint(fmt::format("{:>5} |", note.location.line), Colour::blue),
                           printable(note.source));
      if (!note.text.empty()) add_remark(note.text, Colour::cyan);
      if (!note.remark.empty()) add_remark("^^^ " + note.remark, Colour::red);
      add_stack(note);
    }
    text_ += '\n';
  }

  void add_finding(const Finding& finding, std::string_view severity) {
    text_ += fmt::format("{}[{}]: {}\n\n", severity, finding.code, printable(finding.message));
    for (const Role& role : finding.roles) {
      add_role(role);
    }
    if (!finding.why.empty()) text_ += fmt::format("{}: {}\n", paint("why", Colour::cyan), printable(finding.why));
    for (const Link& link : finding.links) {
      text_ += fmt::format("  ({}) -> ({})  {}  {}\n", link.from, link.to,
                           link.holds ? paint("holds ", Colour::green) : paint("BROKEN", Colour::red),
                           printable(link.reason));
    }
    if (!finding.why.empty()) text_ += '\n';
    if (finding.relies_on) add_paragraph("relies on", guarantee_wording(*finding.relies_on).text);
    add_paragraph("fix", finding.fix);
  }

  void add_findings(const Report& report) {
    for (const Finding& warning : report.warnings) {
      add_finding(warning, paint("warning", Colour::yellow));
    }
    for (std::size_t index = 0; index < report.findings.size(); ++index) {
      const Finding& finding = report.findings[index];
      add_finding(finding, paint("error", Colour::red));
      if (style_.points_to_explain) add_paragraph("the rule", "gridlock explain " + finding.code);
      if (index < style_.replays.size()) add_paragraph("replay", style_.replays[index]);
    }
  }

  void add_verdict(const Report& report) {
    const std::string search = printable(describe_search(report));
    std::string warnings = report.warnings.empty() ? "" : "; " + counted(report.warnings.size(), "warning");
    if (report.suppressed != 0) warnings += fmt::format("; {} suppressed", report.suppressed);
    if (report.verdict == Verdict::findings) {
      text_ += fmt::format("{} after {}; the {}schedule shown has {}{}\n",
                           paint(counted(report.findings.size(), "finding"), Colour::red), search,
                           report.findings.size() > 1 ? "first " : "", describe_schedule(report), warnings);
    } else if (report.verdict == Verdict::inconclusive) {
      text_ += fmt::format("{}: {} (after {}){}\n", paint("inconclusive", Colour::yellow),
                           printable(report.inconclusive_reason.value_or("")), search, warnings);
    } else {
      std::string proof;
      if (report.proved) {
        proof = report.coverage ? "; proved by exhaustive search" : "; proved, since no other schedule can differ";
      }
      text_ += fmt::format("{}: no finding in {}{}{}\n", paint("clean", Colour::green), search, proof, warnings);
    }
  }

  const TextStyle& style_;
  std::string text_;
};

/// Those that are not the default, in the order of Options, each followed by a comma.
std::string machine_in_code(const MachineOptions& machine) {
  std::string text;
  if (machine.device != Options{}.device) {
    text += fmt::format("`.device = gridlock::Device::{}`, ", model::limits_of(machine.device).name);
  }
  if (machine.resident_blocks) text += fmt::format("`.resident_blocks = {}`, ", *machine.resident_blocks);
  if (machine.memory == MemoryModel::sc) text += "`.memory = gridlock::MemoryModel::sc`, ";
  if (machine.progress != ProgressModel::cuda) {
    std::string name(name_of(machine.progress));
    std::ranges::replace(name, '-', '_');
    text += fmt::format("`.progress = gridlock::ProgressModel::{}`, ", name);
  }
  if (machine.block_order == BlockOrder::any) text += "`.block_order = gridlock::BlockOrder::any`, ";
  return text;
}

/// Long schedules are repeated by their seed, which is shorter to type.
std::string replay_in_code(const Report& report, const Finding& finding) {
  constexpr std::size_t kMostTurns = 200;
  if (finding.code == "disagreement") return "check the same input, with GRIDLOCK_DIFF set as it is now";
  const Schedule& schedule = finding.schedule;
  const std::string machine = machine_in_code(report.machine);
  if (schedule.turns.size() + schedule.block_starts.size() + schedule.host_calls.size() > kMostTurns) {
    return fmt::format("check again with {}{}`.seed = {}`, or with `.schedule = finding.schedule`", machine,
                       report.coverage ? "`.exhaustive = true`, " : "", report.seed);
  }
  const std::string input =
      report.target.empty() ? fmt::format("launch `{}`", to_string(report.launch)) : "the same input and options,";
  return fmt::format(
      "check with {}{} and `.schedule = gridlock::Schedule::parse(\"{}\")`; add `.steps = true` to watch it", machine,
      input, to_string(schedule));
}

}  // namespace

std::string render_text(const Report& report, const TextStyle& style) {
  return TextWriter(style).write(report);
}

std::string render_findings(const Report& report, const TextStyle& style) {
  return TextWriter(style).write_findings(report);
}

std::string assumptions_text(const Report& report) {
  std::string text;
  for (const std::string& assumption : report.assumptions) {
    text += fmt::format("assumed: {}\n", printable(assumption));
  }
  return text;
}

std::string unchecked_text(const Report& report) {
  std::string text;
  for (const std::string& line : report.unchecked) {
    text += fmt::format("note: {}\n", printable(line));
  }
  return text;
}

std::string printable(std::string_view text) {
  // In UTF-8, the controls from U+0080 to U+009F have this first byte.
  constexpr unsigned char kFirstOfHighControl = 0xc2;
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    if (byte == kFirstOfHighControl && next >= 0x80 && next < 0xa0) {
      shown += fmt::format("\\u{:04x}", next);
      ++at;
    } else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string verdict_text(const Report& report) {
  const TextStyle plain;
  return TextWriter(plain).write_verdict(report);
}

}  // namespace sim

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kNames{"clean", "findings", "inconclusive"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string_view to_string(FindingClass kind) {
  constexpr std::array<std::string_view, 5> kNames{"race", "hang", "misuse", "memory", "assertion"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string to_string(const Report& report) {
  sim::TextStyle style;
  for (const Finding& finding : report.findings) {
    style.replays.push_back(sim::replay_in_code(report, finding));
  }
  return sim::render_text(report, style);
}

std::ostream& operator<<(std::ostream& out, Verdict verdict) {
  return out << to_string(verdict);
}

std::ostream& operator<<(std::ostream& out, FindingClass kind) {
  return out << to_string(kind);
}

std::ostream& operator<<(std::ostream& out, const Launch& launch) {
  return out << to_string(launch);
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  return out << '\n' << to_string(report);
}

}  // namespace gridlock
