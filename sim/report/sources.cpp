#include "sim/report/sources.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

namespace gridlock::sim {
namespace {

void quote(Finding& finding, const SourceReader& read, std::map<std::string, std::optional<std::string>>& files) {
  for (Role& role : finding.roles) {
    for (Note& note : role.notes) {
      const auto [file, is_new] = files.try_emplace(note.location.file);
      std::optional<std::string>& text = file->second;
      if (is_new) text = read(note.location.file);
      if (!text) continue;
      note.source = line_of(*text, note.location.line);
      note.caller_source = line_of(*text, note.caller_line);
    }
  }
}

}  // namespace

std::string line_of(const std::string& text, unsigned number) {
  constexpr std::string_view kSpace = " \t\r";
  std::istringstream lines(text);
  std::string line;
  for (unsigned index = 0; index < number; ++index) {
    if (!std::getline(lines, line)) return {};
  }
  line.erase(line.find_last_not_of(kSpace) + 1);
  line.erase(0, line.find_first_not_of(kSpace));
  std::ranges::replace(line, '\t', ' ');
  return line;
}

std::optional<std::string> read_source_file(const std::string& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) return std::nullopt;
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

void quote_sources(Report& report, const SourceReader& read) {
  std::map<std::string, std::optional<std::string>> files;
  for (std::vector<Finding>* findings : {&report.findings, &report.warnings}) {
    for (Finding& finding : *findings) {
      quote(finding, read, files);
    }
  }
  for (Picture::Source& source : report.picture.sources) {
    source.text = read(source.file).value_or(source.text);
  }
}

void for_each_location(Report& report, const std::function<void(Location&)>& visit) {
  for (std::vector<Finding>* findings : {&report.findings, &report.warnings}) {
    for (Finding& finding : *findings) {
      std::ranges::for_each(finding.locations, visit);
      for (Role& role : finding.roles) {
        std::ranges::for_each(role.notes, visit, &Note::location);
      }
    }
  }
}

}  // namespace gridlock::sim
