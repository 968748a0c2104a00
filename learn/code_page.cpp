#include "learn/code_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "gridlock/vocabulary.hpp"

namespace gridlock::learn {
namespace {

/// How many of its runs of three letters are in `typed`.
std::size_t likeness_of(const std::string& code, const std::string& typed) {
  constexpr std::size_t kRun = 3;
  std::size_t shared = 0;
  for (std::size_t start = 0; start + kRun <= code.size(); ++start) {
    if (boost::icontains(typed, code.substr(start, kRun))) ++shared;
  }
  return shared;
}

[[noreturn]] void refuse_unknown_code(std::vector<std::string> codes, const std::string& typed) {
  constexpr std::size_t kMostOffered = 3;
  std::erase_if(codes, [&](const std::string& code) { return likeness_of(code, typed) == 0; });
  std::ranges::stable_sort(codes, std::greater(), [&](const std::string& code) { return likeness_of(code, typed); });
  codes.resize(std::min(codes.size(), kMostOffered));
  const std::string nearest = codes.empty() ? "" : fmt::format(" The nearest are {}.", fmt::join(codes, ", "));
  throw InputError(fmt::format("there is no code `{}`.{} `gridlock explain` lists them all", typed, nearest));
}

/// One side of a diff: the lines that are not marked with `other`.
std::string side_of_diff(const std::string& diff, char other) {
  std::string text;
  for (const std::string& line : split_into_lines(diff)) {
    if (!line.starts_with(other)) text += line.substr(line.empty() ? 0 : 1) + '\n';
  }
  return text;
}

}  // namespace

std::vector<std::string> codes_in(const std::filesystem::path& folder) {
  std::vector<std::string> codes;
  std::error_code error;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder, error)) {
    if (file.extension() == ".md") codes.push_back(file.stem());
  }
  if (error) throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  std::ranges::sort(codes);
  return codes;
}

CodePage read_code_page(const std::filesystem::path& folder, const std::string& code) {
  const std::vector<std::string> codes = codes_in(folder);
  if (!std::ranges::binary_search(codes, code)) refuse_unknown_code(codes, code);
  const Document document = read_document(folder / (code + ".md"));
  const Section& page = document.sections.front();
  const auto is_example = [](const Passage& passage) {
    return passage.info.size() >= 2 && passage.info.front() == "diff";
  };
  const auto example = std::ranges::find_if(page.passages, is_example);
  if (example == page.passages.end()) document.refuse(page.line, "it has no code that is marked `diff FILE`");
  return {.code = code,
          .title = page.heading,
          .passages = page.passages,
          .file_name = example->info[1],
          .options = {example->info.begin() + 2, example->info.end()},
          .faulty = side_of_diff(example->text, '+'),
          .fixed = side_of_diff(example->text, '-')};
}

}  // namespace gridlock::learn
