#include "report/render/markdown.hpp"

#include <fmt/format.h>

#include "report/model/shorten.hpp"
#include "report/render/markdown_text.hpp"
#include "report/sections/sections.hpp"

namespace ptxgate::report {
namespace {

// In characters.
constexpr std::size_t kLongestEntry = 160;
constexpr std::size_t kLongestLine = 500;
// In bytes. No part may crowd out those after it.
constexpr std::size_t kRoomForPanel = 4000;
constexpr std::size_t kRoomForFailures = 24000;
constexpr std::size_t kRoomForEnding = 400;

constexpr std::size_t kMostItems = 25;
constexpr std::size_t kMostDetailLines = 14;
constexpr const char* kElsewhere = "`--html` and `--json` have them";

std::string mark(Standing standing) {
  constexpr std::array kMarks{"", "", "✅ ", "⚠️ ", "❓ ", "❌ "};
  return kMarks.at(static_cast<std::size_t>(standing));
}

std::string entry_text(const Entry& entry, std::size_t width) {
  return mark(entry.standing.value_or(Standing::kUntested)) + markdown_words(entry.text, width);
}

std::string paragraph(const Entry& line) {
  const std::string words = entry_text(line, kLongestLine);
  // Markdown would read these at the start as a list, a rule or a quotation.
  const auto end = words.find_first_not_of("0123456789");
  const bool nests =
      end != std::string::npos && contains(end == 0 ? "+->" : ".)", words.substr(end, 1));
  return nests ? words.substr(0, end) + "\\" + words.substr(end) : words;
}

/// The first items that fit, and a line that counts the others.
template <class Items, class Draw>
std::string leading(const Items& items, std::size_t room, Draw draw) {
  std::string text;
  std::size_t shown = 0;
  for (; shown < std::min(items.size(), kMostItems); ++shown) {
    const std::string next = draw(items[shown]);
    if (text.size() + next.size() > room) break;
    text += next;
  }
  if (shown < items.size())
    text += fmt::format("\nAnd {} more; {}.\n", items.size() - shown, kElsewhere);
  return text;
}

std::string table_row(const Entries& entries) {
  std::string text = "|";
  for (const auto& entry : entries)
    text += " " + replace_all(entry_text(entry, kLongestEntry), "|", "\\|") + " |";
  return text + "\n";
}

std::string panel_text(const Panel& panel) {
  std::string text = "### " + markdown_words(panel.title, kLongestEntry) + "\n\n";
  if (!panel.note.empty()) text += paragraph({panel.note}) + "\n\n";
  if (!panel.lines.empty()) {
    text += leading(panel.lines, kRoomForPanel,
                    [](const Entry& line) { return "- " + paragraph(line) + "\n"; });
    text += "\n";
  }
  if (panel.rows.empty()) return text;
  return text + table_row(plain_entries(panel.heading)) + "|" +
         join(Strings(panel.heading.size(), " --- |"), "") + "\n" +
         leading(panel.rows, kRoomForPanel, table_row) + "\n";
}

std::string failure_text(const Failure& failure) {
  Strings details = abridged(failure.details, kMostDetailLines);
  if (!failure.others.empty()) details.push_back(failure.others);
  for (auto& line : details) line = shortened(printable(line), 2 * kLongestLine);
  return fmt::format(
      "{}**{}** in {}\\\nReason: {}\n\n{}", mark(Standing::kFail), failure.verdict,
      markdown_words(failure.subject, kLongestLine),
      markdown_words(join(failure.messages, "; "),
                     std::clamp<std::size_t>(failure.messages.size(), 1, 3) * kLongestLine),
      details.empty() ? "" : markdown_block(details) + "\n");
}

}  // namespace

std::string to_markdown(const Results& results) {
  const Report report = report_of(results);
  std::string text =
      fmt::format("## {}ptxgate {}: {}\n\n{}\n\n", mark(report.headline.standing),
                  markdown_words(results.command, kLongestEntry), report.headline.word,
                  markdown_words(report.headline.rest, kLongestLine));
  const std::string failures =
      report.failures.empty()
          ? ""
          : "### Failures\n\n" + leading(report.failures, kRoomForFailures, failure_text) + "\n";
  std::size_t room = kMarkdownLimit - text.size() - failures.size() - kRoomForEnding;
  std::size_t left_out = 0;
  const auto what_fits = [&](Topic topic) {
    std::string parts;
    for (const auto& panel : report.about(topic)) {
      const std::string part = panel_text(panel);
      if (parts.size() + part.size() < room) {
        parts += part;
      } else {
        ++left_out;
      }
    }
    room -= parts.size();
    return parts;
  };
  for (const Topic topic : {Topic::kReadiness, Topic::kAlerts, Topic::kBasis, Topic::kConclusions})
    text += what_fits(topic);
  text += failures;
  for (const Topic topic : {Topic::kBaseline, Topic::kFiles}) text += what_fits(topic);
  for (const auto& [topic, title] :
       {std::pair(Topic::kExceptions, "Waived and skipped"), {Topic::kTime, "Time"}}) {
    if (const std::string folded = what_fits(topic); !folded.empty())
      text += fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n", title, folded);
  }
  if (left_out > 0)
    text += fmt::format("There was no room for {}; {}.\n", counted(left_out, "table"), kElsewhere);
  return text;
}

}  // namespace ptxgate::report
