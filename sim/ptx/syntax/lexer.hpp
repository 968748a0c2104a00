// Cuts PTX into tokens, one ahead of its reader, and words the errors.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gridlock::ptx::syntax {

struct Token {
  enum class Kind : std::uint8_t {
    end,
    name,       ///< With the qualifiers that touch it: "%tid.x", "ld.shared::cta.u32".
    directive,  ///< One word, with its dot.
    number,
    string,  ///< With its quotes.
    mark,    ///< Punctuation or an operator.
  };

  Kind kind = Kind::end;
  std::string_view text{};
  unsigned line = 1;
};

class Lexer {
 public:
  /// Both must outlive the lexer. Throws InputError unless `text` is text, and within the limit of size.
  Lexer(std::string_view text, std::string_view file_name);

  [[nodiscard]] const Token& peek() const { return next_; }
  [[nodiscard]] bool at(Token::Kind kind) const { return next_.kind == kind; }

  /// Most tokens that are asked for have one character, which is too short to be worth a call to memcmp.
  [[nodiscard]] bool at(std::string_view text) const {
    return next_.text.size() == text.size() && next_.text[0] == text[0] && (text.size() == 1 || next_.text == text);
  }

  Token take() {
    const Token taken = next_;
    advance();
    return taken;
  }
  bool accept(std::string_view text) {
    if (!at(text)) return false;
    advance();
    return true;
  }
  void expect(std::string_view text);

  /// `what` completes "expected ...".
  Token expect(Token::Kind kind, std::string_view what);

  /// A name that can be declared, which has no qualifiers.
  Token expect_identifier();

  /// Without its quotes and escapes.
  std::string expect_string();

  /// The `//` comment that follows the token taken last, on its line. Empty if there is none.
  [[nodiscard]] std::string_view trailing_comment() const;

  /// Passes over `{ ... }`, which holds no other braces, without making tokens of it.
  void skip_braces();

  [[noreturn]] void fail(unsigned line, std::string_view message) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

  /// Counts one level of nesting while it lives, so that no reader recurses past the limit.
  class Nested {
   public:
    explicit Nested(Lexer& lexer);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --lexer_.nesting_; }

   private:
    Lexer& lexer_;
  };

 private:
  void refuse_binary() const;
  void advance();
  [[nodiscard]] char ahead(std::size_t distance) const;
  void skip_character();
  template <class Predicate>
  void skip_until(Predicate stops);
  bool skip_comment();
  void skip_blanks();
  void scan_word();
  void scan_qualifier();
  void scan_number();
  void scan_string();
  void scan_mark();
  Token::Kind scan();

  std::string_view text_;
  std::string_view file_name_;
  std::size_t at_ = 0;
  std::size_t taken_end_ = 0;
  unsigned line_ = 1;
  unsigned taken_line_ = 1;
  unsigned nesting_ = 0;
  Token next_{};
};

/// For a message: in quotes, and cut if it is long.
std::string in_quotes(std::string_view text);

}  // namespace gridlock::ptx::syntax
