#include "ptx/tokens.hpp"

#include <algorithm>
#include <array>

#include "support/hash.hpp"
#include "support/text.hpp"

namespace ptxgate::ptx {
namespace {

constexpr std::size_t kLookAhead = 16384;

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '.' || letter == '$' ||
         letter == '%';
}

}  // namespace

PtxTokens::PtxTokens(std::string_view text) : rest_(without_byte_order_mark(up_to_nul(text))) {}

void PtxTokens::skip_past(std::string_view end) {
  const std::size_t found = rest_.find(end, 2);
  rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
}

bool PtxTokens::skip_blocks(int depth) {
  // Each mark is searched for again only after the place where it was last found is passed.
  constexpr std::array kMarks{'{', '}', '/', '"'};
  std::array<const char*, kMarks.size()> finds{};
  while (depth > 0) {
    const std::string_view window = rest_.substr(0, kLookAhead);
    for (std::size_t mark = 0; mark < kMarks.size(); ++mark) {
      if (finds[mark] == nullptr || finds[mark] <= rest_.data()) {
        finds[mark] = window.data() + std::min(window.find(kMarks[mark]), window.size());
      }
    }
    rest_.remove_prefix(static_cast<std::size_t>(std::ranges::min(finds) - rest_.data()));
    const std::string_view token = next();
    if (token.empty()) return false;
    if (token == "{") ++depth;
    if (token == "}") --depth;
  }
  return true;
}

std::string_view PtxTokens::next() {
  while (!rest_.empty()) {
    if (static_cast<unsigned char>(rest_.front()) <= ' ') {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("//")) {
      skip_past("\n");
    } else if (rest_.starts_with("/*")) {
      skip_past("*/");
    } else {
      break;
    }
  }
  std::size_t size = 0;
  if (rest_.starts_with('"')) size = rest_.find('"', 1) + 1;
  if (size == 0) {
    while (size < rest_.size() && is_word_letter(rest_[size])) ++size;
  }
  const std::string_view token = rest_.substr(0, std::max<std::size_t>(size, 1));
  rest_.remove_prefix(token.size());
  return token;
}

std::string digest_of_meaning(std::string_view ptx) {
  std::string meaning;
  PtxTokens tokens(ptx);
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    meaning.append(" ").append(token);
    if (token == ".target" || token == ".version") tokens.next();
  }
  return digest(meaning);
}

bool is_from_nvvm(std::string_view ptx) {
  return contains(ptx, "NVVM");
}

std::string unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    unsigned char byte = text.front();
    text.remove_prefix(1);
    if (byte == '\\' && !text.empty()) {
      byte = text.front();
      const std::string_view digits = text.substr(0, 3);
      const char* end = std::from_chars(digits.begin(), digits.end(), byte, 8).ptr;
      text.remove_prefix(std::max<std::size_t>(1, end - digits.begin()));
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

}  // namespace ptxgate::ptx
