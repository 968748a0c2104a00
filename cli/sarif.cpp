#include "cli/sarif.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <filesystem>

#include "cli/editor_text.hpp"

namespace gridlock::cli {
namespace {

using sim::Json;

/// A file below the working folder gets a relative one, which is what code scanning matches.
std::string uri_of(const std::filesystem::path& file) {
  const std::string from_here =
      std::filesystem::absolute(file).lexically_normal().lexically_relative(std::filesystem::current_path());
  const bool is_outside = from_here.starts_with("../");
  std::string uri = is_outside ? "file://" : "";
  for (const unsigned char each :
       is_outside ? std::filesystem::absolute(file).lexically_normal().string() : from_here) {
    const bool is_plain =
        std::isalnum(each) != 0 || std::string_view("-._~/").find(static_cast<char>(each)) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(each)) : fmt::format("%{:02X}", each);
  }
  return uri;
}

/// In a message, braces mark placeholders and brackets mark links.
Json sarif_message(std::string text) {
  for (const auto& [mark, escaped] : {std::pair("{", "{{"), {"}", "}}"}, {"[", "\\["}, {"]", "\\]"}}) {
    boost::replace_all(text, mark, escaped);
  }
  return {{"text", text}};
}

Json sarif_location(const Location& location) {
  // Code scanning drops a result that has no region, so one about a whole file gets its first line.
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", uri_of(location.file)}}},
            {"region", {{"startLine", std::max(location.line, 1U)}}}}}};
}

Json stacks_of(const Finding& finding) {
  Json stacks = Json::array();
  for (const Role& role : finding.roles) {
    for (const Note& note : role.notes) {
      if (note.callees.empty() && note.callers.empty()) continue;
      std::vector<Frame> all = note.callees;
      all.push_back({.location = note.location});
      all.insert(all.end(), note.callers.begin(), note.callers.end());
      Json frames = Json::array();
      for (const Frame& frame : all) {
        frames.push_back({{"location", sarif_location(frame.location)}});
      }
      const Json stack{{"message", sarif_message(sentence_of(role, note))}, {"frames", frames}};
      if (std::find(stacks.begin(), stacks.end(), stack) == stacks.end()) stacks.push_back(stack);
    }
  }
  return stacks;
}

Json related_locations(const Finding& finding) {
  Json related = Json::array();
  for (const Role& role : finding.roles) {
    for (const Note& note : role.notes) {
      if (note.location.file.empty()) continue;
      Json location = sarif_location(note.location);
      location.update({{"id", related.size()}, {"message", sarif_message(sentence_of(role, note))}});
      related.push_back(location);
      if (note.callers.empty()) continue;
      Json caller = sarif_location(note.callers.front().location);
      caller.update({{"id", related.size()}, {"message", sarif_message("called from here")}});
      related.push_back(caller);
    }
  }
  return related;
}

class SarifRun {
 public:
  SarifRun(const Report& report, const RuleOf& rule_of) : report_(report), rule_of_(rule_of) {}

  void add(const Finding& finding, std::string_view level) {
    const Json rule{{"id", finding.code},
                    {"shortDescription", sarif_message(fmt::format("{}: {}", to_string(finding.kind), finding.code))},
                    {"fullDescription", sarif_message(rule_of_(finding))},
                    {"help", sarif_message(fmt::format(
                                 "`gridlock explain {}` shows the rule, a faulty kernel and its fix.", finding.code))}};
    const auto has_its_code = [&](const Json& known) { return known["id"] == finding.code; };
    if (std::none_of(rules_.begin(), rules_.end(), has_its_code)) rules_.push_back(rule);
    Location place = main_location_of(finding);
    if (place.file.empty()) place.file = report_.target;
    results_.push_back({{"ruleId", finding.code},
                        {"level", level},
                        {"message", sarif_message(fmt::format("{}. Fix: {}", finding.message, finding.fix))},
                        {"locations", place.file.empty() ? Json::array() : Json::array({sarif_location(place)})},
                        {"relatedLocations", related_locations(finding)},
                        {"stacks", stacks_of(finding)},
                        {"partialFingerprints", {{"gridlock/v1", finding.fingerprint}}},
                        {"properties", {{"fix_confirmed", finding.fix_confirmed}}}});
  }

  [[nodiscard]] Json json(std::string_view version) const {
    // An inconclusive run has no results, and must not pass for a clean one.
    Json invocation{{"executionSuccessful", report_.verdict != Verdict::inconclusive}};
    if (report_.inconclusive_reason) {
      const Json notification{{"level", "error"},
                              {"message", sarif_message("inconclusive: " + *report_.inconclusive_reason)}};
      invocation["toolExecutionNotifications"] = Json::array({notification});
    }
    return {
        {"tool", {{"driver", {{"name", "gridlock"}, {"version", version}, {"rules", rules_}}}}},
        {"invocations", Json::array({invocation})},
        {"results", results_},
        {"properties", {{"verdict", to_string(report_.verdict)}, {"proved", report_.proved}, {"seed", report_.seed}}}};
  }

 private:
  const Report& report_;
  const RuleOf& rule_of_;
  Json rules_ = Json::array();
  Json results_ = Json::array();
};

}  // namespace

Json sarif_of(const Report& report, std::string_view version, const RuleOf& rule_of) {
  SarifRun run(report, rule_of);
  for (const Finding& finding : report.findings) {
    run.add(finding, "error");
  }
  for (const Finding& warning : report.warnings) {
    run.add(warning, "warning");
  }
  return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", Json::array({run.json(version)})}};
}

}  // namespace gridlock::cli
