#pragma once

#include <stdexcept>

#include "ptx/module.hpp"

namespace ptxgate::ptx {

/// Names what cannot be read. The parser catches it and stores the text as a `problem`.
struct SyntaxError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A position in the tokens of a PTX text, with readers for numbers, operands and declarations.
/// They throw SyntaxError.
class Cursor {
 public:
  explicit Cursor(std::string_view ptx);

  bool at_end() const { return position_ >= tokens_.size(); }
  std::string_view peek(std::size_t ahead = 0) const;
  std::string_view next();
  bool take(std::string_view token);
  void expect(std::string_view token);
  void skip_past(std::string_view token);
  /// Skips a pair of round brackets, with all that it holds.
  void skip_brackets();
  std::size_t position() const { return position_; }
  void seek(std::size_t position) { position_ = position; }
  std::uint32_t line() const;

  /// A constant integer expression.
  Word integer() { return expression(0); }
  std::string opcode();
  Operand operand();
  /// Goes back to `start`, and reads each token before the next semicolon as a name.
  std::vector<Operand> tokens_as_names(std::size_t start);

  /// Reads what all the names of a declaration share, from the state space to the type.
  Declaration declaration_head();
  /// Reads one name of a declaration, with its size and initial value.
  Declaration declarator(Declaration head);

  /// Counts one level of recursion while it lives, so that no input can exhaust the stack.
  class Level {
   public:
    explicit Level(Cursor& cursor);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --depth_; }

   private:
    int& depth_;
  };

 private:
  struct Token {
    std::string_view text;
    std::uint32_t line;
  };

  [[noreturn]] void refuse() const;
  Word expression(int least_precedence);
  Word term();
  std::optional<Operand> float_literal();
  Operand name_with_offset();
  Operand list(std::string_view closing);

  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace ptxgate::ptx
