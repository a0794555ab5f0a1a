#include "report/render/markdown_text.hpp"

#include <set>

#include "report/model/shorten.hpp"

namespace ptxgate::report {
namespace {

bool is_alphanumeric(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

bool is_inert(const std::string& word) {
  // GitHub reads these as a link and as an issue.
  if (contains(lower_case(word), "www.") || contains(lower_case(word), "gh-")) return false;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const char letter = word[at];
    const bool before_text = at + 1 < word.size() && !contains(",.;:)", word.substr(at + 1, 1));
    if (is_alphanumeric(letter) || static_cast<unsigned char>(letter) >= 0x80) continue;
    if (contains(",.;'\"()+-=/?>", word.substr(at, 1))) continue;
    if (letter == '%' && !before_text) continue;
    if (letter == ':' && at + 1 == word.size()) continue;
    if ((letter == '_' || letter == ':') && at > 0 && is_alphanumeric(word[at - 1]) &&
        is_alphanumeric(word[at + 1]))
      continue;
    return false;
  }
  return true;
}

/// Parsers give up on a long fence, so this is the shortest run of backticks that the word lacks.
std::string code_span(const std::string& word) {
  std::set<std::size_t> runs;
  std::size_t run = 0;
  for (const char letter : word + " ") {
    if (letter != '`') runs.insert(run);
    run = letter == '`' ? run + 1 : 0;
  }
  std::string fence = "`";
  while (runs.contains(fence.size())) fence += '`';
  const std::string gap = contains(word, "`") ? " " : "";
  return fence + gap + word + gap + fence;
}

}  // namespace

std::string markdown_words(const std::string& text, std::size_t width) {
  Strings words = split(shortened(printable(text), width), " \t\n");
  for (auto& word : words) {
    if (is_inert(word)) continue;
    const std::size_t end = word.find_last_not_of(",;") + 1;
    word = code_span(word.substr(0, end)) + word.substr(end);
  }
  return join(words, " ");
}

std::string markdown_block(const Strings& lines) {
  return "    " + replace_all(printable(join(lines, "\n")), "\n", "\n    ") + "\n";
}

}  // namespace ptxgate::report
