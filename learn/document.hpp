// A Markdown file, cut into the parts that lessons and the codes' pages are made of.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock::learn {

constexpr std::uintmax_t kMaxDocumentBytes = std::uintmax_t{1} << 20;

struct Passage {
  unsigned line = 0;
  std::string text{};                ///< As it was written. Of fenced code, what is between the fences.
  std::vector<std::string> info{};   ///< Of fenced code: the words after its opening fence.
  std::vector<std::string> items{};  ///< Of a list.
  bool is_code = false;
};

struct Section {
  unsigned line = 0;
  std::string heading{};
  std::vector<Passage> passages{};
};

struct Document {
  std::filesystem::path file;
  std::vector<Section> sections;  ///< The first is headed by the title.

  /// Null if there is none.
  [[nodiscard]] const Section* find(std::string_view heading) const;

  /// Throws InputError.
  [[noreturn]] void refuse(unsigned line, std::string_view problem) const;
};

/// Throws InputError, with the file and the line.
Document read_document(const std::filesystem::path& file);

/// Markdown again.
std::string markdown_of(const std::vector<Passage>& passages);

/// For a terminal: code is indented, and has no fences.
std::string terminal_text_of(const std::vector<Passage>& passages);

/// Any HTML in it is left out.
std::string html_of_markdown(std::string_view markdown);

/// Without their line endings.
std::vector<std::string> split_into_lines(const std::string& text);

}  // namespace gridlock::learn
