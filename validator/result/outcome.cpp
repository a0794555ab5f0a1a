#include "result/outcome.hpp"

#include <utility>

#include "result/fields.hpp"
#include "support/source_line_json.hpp"

namespace ptxgate::inline result {

bool Outcome::was_compared() const {
  // The interpreter ends a run at a stray write. Where the run went on, `compared` is set.
  const bool is_stray_write =
      verdict == Verdict::kOutOfBounds || verdict == Verdict::kInputModified;
  return compared || passed() || verdict == Verdict::kSlower ||
         (is_wrong_output(verdict) && !is_stray_write);
}

void Outcome::add(Outcome other) {
  if (!is_failure(other.verdict)) return;
  if (!is_failure(verdict)) {
    *this = std::move(other);
    return;
  }
  std::vector<Outcome> more = std::exchange(other.further, {});
  other.compared = false;
  further.push_back(std::move(other));
  further.insert(further.end(), more.begin(), more.end());
}

void Outcome::promote(std::size_t index) {
  Outcome demoted = std::exchange(*this, {});
  *this = demoted.further.at(index);
  further = std::exchange(demoted.further, {});
  compared = demoted.was_compared();
  demoted.compared = false;
  further[index] = std::move(demoted);
}

void to_json(Json& stored, const Outcome& outcome) {
  stored = {{"verdict", outcome.verdict}, {"message", outcome.message}};
  if (!outcome.log.empty()) stored["log"] = outcome.log;
  if (outcome.difference) stored["difference"] = outcome.difference;
  if (outcome.source) stored["source"] = outcome.source;
  if (outcome.other_source) stored["other_source"] = outcome.other_source;
  if (!outcome.further.empty()) stored["further"] = outcome.further;
  if (outcome.compared) stored["compared"] = true;
  if (outcome.over_budget) stored["over_budget"] = true;
}

void from_json(const Json& stored, Outcome& outcome) {
  const Outcome absent;
  outcome = {
      stored.value("verdict", absent.verdict), stored.value("message", absent.message),
      stored.value("log", absent.log),         stored.value("difference", absent.difference),
      stored.value("source", absent.source),   stored.value("other_source", absent.other_source),
      stored.value("further", absent.further), stored.value("compared", false),
      stored.value("over_budget", false)};
}

std::set<Verdict> Outcome::verdicts() const {
  std::set all{verdict};
  for (const auto& other : further) all.insert(other.verdict);
  return all;
}

}  // namespace ptxgate::inline result
