#include "sim/ptx/syntax/commented_callers.hpp"

#include <optional>
#include <string>

#include "sim/ptx/syntax/limits.hpp"
#include "sim/ptx/syntax/number_text.hpp"

namespace gridlock::ptx::syntax {
namespace {

struct CommentedPlace {
  std::string_view file;
  unsigned line = 0;
};

/// Takes ":NUMBER" off the end.
std::optional<unsigned> take_last_number(std::string_view& text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::optional<unsigned> number = number_in<unsigned>(text.substr(colon + 1));
  if (number) text = text.substr(0, colon);
  return number;
}

/// "FILE:LINE:COLUMN". LLVM leaves out a column of 0.
std::optional<CommentedPlace> commented_place(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t]") + 1);
  const std::optional<unsigned> last = take_last_number(text);
  if (!last) return std::nullopt;
  const unsigned line = take_last_number(text).value_or(*last);
  return CommentedPlace{.file = text, .line = line};
}

std::string_view without_folder(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

}  // namespace

std::uint32_t CommentedCallers::read(std::string_view comment, Module& module) {
  constexpr std::string_view kCalledFrom = "@[ ";
  std::uint32_t caller = kNoPosition;
  unsigned depth = 0;
  for (std::size_t at = comment.rfind(kCalledFrom); at != std::string_view::npos; at = comment.rfind(kCalledFrom)) {
    const std::optional<CommentedPlace> place = commented_place(comment.substr(at + kCalledFrom.size()));
    if (!place || ++depth > kMaxNesting) break;
    module.positions.push_back({.line = place->line, .inlined_at = caller});
    caller = static_cast<std::uint32_t>(module.positions.size() - 1);
    positions_by_file_[place->file].push_back(caller);
    comment = comment.substr(0, at);
  }
  return caller;
}

void CommentedCallers::find_files(Module& module) const {
  // Empty where several files have one name: the bare name is then all that is known.
  std::map<std::string, std::optional<unsigned>, std::less<>> numbers;
  for (const auto& [number, path] : module.files) {
    const auto [entry, is_new] = numbers.emplace(without_folder(path), number);
    if (!is_new) entry->second.reset();
  }
  unsigned unused = ~0U;
  for (const auto& [name, positions] : positions_by_file_) {
    const auto found = numbers.find(without_folder(name));
    std::optional<unsigned> number = found != numbers.end() ? found->second : std::nullopt;
    for (; !number; --unused) {
      if (module.files.emplace(unused, name).second) number = unused;
    }
    for (const std::uint32_t position : positions) {
      module.positions[position].file = *number;
    }
  }
}

}  // namespace gridlock::ptx::syntax
