#include "ptx/cursor.hpp"

#include <algorithm>
#include <bit>

#include "ptx/tokens.hpp"

namespace ptxgate::ptx {
namespace {

bool starts_with_digit(std::string_view token) {
  return !token.empty() && token.front() >= '0' && token.front() <= '9';
}

bool starts_number(std::string_view token) {
  return starts_with_digit(token) || token == "-" || token == "~" || token == "WARP_SZ";
}

int precedence_of(std::string_view token) {
  static const std::map<std::string_view, int> kLevels{{"|", 1}, {"^", 2}, {"&", 3}, {"<", 4},
                                                       {"+", 5}, {"-", 5}, {"*", 6}};
  const auto found = kLevels.find(token);
  return found == kLevels.end() ? 0 : found->second;
}

Word combine(char operation, Word left, Word right) {
  switch (operation) {
    case '|': return left | right;
    case '^': return left ^ right;
    case '&': return left & right;
    case '<': return left << (right % 64);
    case '+': return left + right;
    case '-': return left - right;
    default: return left * right;
  }
}

void flatten(const Operand& operand, std::vector<Operand>& into) {
  if (operand.kind != Operand::Kind::kList) into.push_back(operand);
  for (const auto& item : operand.items) flatten(item, into);
}

}  // namespace

Cursor::Cursor(std::string_view ptx) {
  PtxTokens tokens(ptx);
  const char* counted_to = ptx.data();
  std::uint32_t line = 1;
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    line += static_cast<std::uint32_t>(std::count(counted_to, token.data(), '\n'));
    counted_to = token.data();
    // ".reg.b32" is two directives.
    while (token.starts_with('.') && token.find('.', 1) != std::string_view::npos) {
      tokens_.push_back({token.substr(0, token.find('.', 1)), line});
      token.remove_prefix(tokens_.back().text.size());
    }
    tokens_.push_back({token, line});
  }
}

Cursor::Level::Level(Cursor& cursor) : depth_(cursor.depth_) {
  constexpr int kDeepestNesting = 256;
  if (depth_ == kDeepestNesting) throw SyntaxError("brackets or signs nested more than 256 deep");
  ++depth_;
}

std::string_view Cursor::peek(std::size_t ahead) const {
  return position_ + ahead < tokens_.size() ? tokens_[position_ + ahead].text : "";
}

std::string_view Cursor::next() {
  if (at_end()) refuse();
  return tokens_[position_++].text;
}

bool Cursor::take(std::string_view token) {
  if (peek() != token) return false;
  ++position_;
  return true;
}

void Cursor::expect(std::string_view token) {
  if (!take(token)) refuse();
}

void Cursor::skip_past(std::string_view token) {
  while (next() != token) continue;
}

void Cursor::skip_brackets() {
  expect("(");
  for (int open = 1; open > 0;) {
    const std::string_view token = next();
    open += int{token == "("} - int{token == ")"};
  }
}

std::uint32_t Cursor::line() const {
  return at_end() ? 0 : tokens_[position_].line;
}

void Cursor::refuse() const {
  throw SyntaxError("the syntax at '" + std::string(peek()) + "' in line " +
                    std::to_string(line()) + " of the PTX");
}

Word Cursor::expression(int least_precedence) {
  Word value = term();
  for (int level = precedence_of(peek()); level > least_precedence; level = precedence_of(peek())) {
    const char operation = next().front();
    if (operation == '<') expect("<");
    value = combine(operation, value, expression(level));
  }
  return value;
}

Word Cursor::term() {
  const Level level(*this);
  if (take("-")) return -term();
  if (take("~")) return ~term();
  if (take("WARP_SZ")) return kLanes;
  if (take("(")) {
    const Word value = integer();
    expect(")");
    return value;
  }
  const std::string lowered = lower_case(peek());
  std::string_view digits = lowered;
  take_suffix(digits, "u");
  int base = digits.starts_with('0') ? 8 : 10;
  if (take_prefix(digits, "0x")) {
    base = 16;
  } else if (take_prefix(digits, "0b")) {
    base = 2;
  }
  const auto value = parse_integer<Word>(digits, base);
  if (!value) refuse();
  next();
  return *value;
}

std::optional<Operand> Cursor::float_literal() {
  const bool negative = peek() == "-";
  std::string text = lower_case(peek(negative ? 1 : 0));
  const bool is_f32 = text.starts_with("0f");
  const bool is_hex = is_f32 || text.starts_with("0d");
  const bool is_decimal = starts_with_digit(text) && !text.starts_with("0x") &&
                          text.find_first_of(".e") != std::string::npos;
  if (!is_hex && !is_decimal) return std::nullopt;
  const auto hex_bits = is_hex ? parse_integer<Word>(text.substr(2), 16) : std::nullopt;
  if (is_hex && !hex_bits) refuse();
  position_ += negative ? 2 : 1;
  if (!is_hex && text.ends_with('e')) {
    text += next();
    text += next();
  }
  const Word bits = hex_bits ? *hex_bits : std::bit_cast<Word>(std::strtod(text.c_str(), nullptr));
  return Operand{.kind = is_f32 ? Operand::Kind::kSingle : Operand::Kind::kDouble,
                 .value = bits ^ (Word{negative} << (is_f32 ? 31U : 63U))};
}

std::string Cursor::opcode() {
  std::string text(next());
  while (peek().starts_with('.') || (peek() == ":" && peek(1) == ":")) {
    const int parts = peek() == ":" ? 3 : 1;
    for (int part = 0; part < parts; ++part) text += next();
  }
  return text;
}

Operand Cursor::name_with_offset() {
  if (starts_number(peek())) return {.kind = Operand::Kind::kInteger, .value = integer()};
  if (peek().size() == 1 && std::isalpha(static_cast<unsigned char>(peek()[0])) == 0 &&
      peek() != "_")
    refuse();
  Operand named{.name = std::string(next())};
  if (named.name == "generic" && take("(")) {
    named = {.kind = Operand::Kind::kGenericAddress, .name = std::string(next())};
    expect(")");
  }
  if (take("+") || peek() == "-") named.value = integer();
  return named;
}

Operand Cursor::list(std::string_view closing) {
  const Level level(*this);
  Operand all{.kind = Operand::Kind::kList};
  while (!take(closing)) {
    if (!all.items.empty()) expect(",");
    all.items.push_back(operand());
  }
  return all;
}

Operand Cursor::operand() {
  if (auto literal = float_literal()) return *std::move(literal);
  if (take("{")) {
    Operand vector = list("}");
    if (!take("|")) return vector;
    return {.kind = Operand::Kind::kPair, .items = {vector, name_with_offset()}};
  }
  if (peek() == "(" && starts_number(peek(1)) && peek(2) != "," && peek(2) != ")")
    return {.kind = Operand::Kind::kInteger, .value = integer()};
  if (take("(")) return list(")");
  if (take("[")) {
    Operand address = name_with_offset();
    address.kind = Operand::Kind::kAddress;
    if (take(",")) {
      address.items = list("]").items;
    } else {
      expect("]");
    }
    return address;
  }
  // vmad can negate a register.
  const bool negated = take("!") || (!starts_number(peek(1)) && peek(1) != "(" && take("-"));
  Operand first = name_with_offset();
  first.negated = negated;
  if (!take("|")) return first;
  return {.kind = Operand::Kind::kPair, .items = {first, name_with_offset()}};
}

std::vector<Operand> Cursor::tokens_as_names(std::size_t start) {
  std::vector<Operand> names;
  for (seek(start); peek() != ";";) names.push_back({.name = std::string(next())});
  return names;
}

Declaration Cursor::declaration_head() {
  Declaration head{.space = space_named(next().substr(1)).value_or(Space::kRegister)};
  bool describes_pointee = false;
  while (peek().starts_with('.')) {
    const std::string_view word = next().substr(1);
    if (word == "align") {
      const Word alignment = std::max<Word>(term(), 1);
      if (!describes_pointee) head.alignment = alignment;
    } else if (word == "ptr") {
      describes_pointee = true;
    } else if (word == "attribute") {
      skip_brackets();
    } else if (word == "v2" || word == "v4") {
      head.vector = word == "v2" ? 2 : 4;
    } else if (const auto type = type_named(word)) {
      head.type = *type;
    } else if (!space_named(word)) {
      head.problem = "." + std::string(word);
    }
  }
  head.alignment = std::max(head.alignment, head.bytes());
  return head;
}

Declaration Cursor::declarator(Declaration head) {
  head.name = next();
  if (take("<")) {
    head.numbered = term();
    expect(">");
  }
  int dimensions = 0;
  for (; take("["); ++dimensions) {
    head.elements *= peek() == "]" ? 0 : integer();
    expect("]");
  }
  if (!take("=")) return head;
  const std::size_t start = position_;
  try {
    flatten(operand(), head.initial);
    if (dimensions > 1 && head.initial.size() != head.elements * head.vector)
      throw SyntaxError("a partial initialiser of several dimensions");
    if (head.elements == 0) head.elements = head.initial.size() / head.vector;
  } catch (const SyntaxError& error) {
    head.problem = error.what();
    head.initial = tokens_as_names(start);
  }
  return head;
}

}  // namespace ptxgate::ptx
