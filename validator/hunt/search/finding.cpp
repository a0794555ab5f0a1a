#include "hunt/search/finding.hpp"

#include <algorithm>

#include "suite/element.hpp"
#include "support/hash.hpp"

namespace ptxgate::hunt {
namespace {

/// There is none if the tool hangs, and the hunt has no time to wait for it again.
std::optional<Testimony> hear(Bench& bench, const Program& program, Route route) {
  constexpr int kRepeats = 2;
  Testimony heard{.route = route, .optimised = bench.attempt(program, {route})};
  if (!heard.optimised.is_finding()) return heard;
  heard.at_level_zero = bench.attempt(program, {route, false});
  heard.repeats = true;
  for (int repeated = 0; repeated < kRepeats && heard.repeats; ++repeated) {
    if (heard.optimised.timed_out && !bench.has_time()) return std::nullopt;
    const Attempt again = bench.attempt(program, {route});
    heard.repeats =
        again.symptom == heard.optimised.symptom && again.digest == heard.optimised.digest;
  }
  return heard;
}

std::optional<WrongWord> first_wrong_word(std::string_view output, std::string_view expected) {
  std::optional<WrongWord> wrong;
  for (std::size_t index = 0; index < std::min(output.size(), expected.size()) / 8; ++index) {
    const auto value = element_at<Word>(output, index);
    const auto right = element_at<Word>(expected, index);
    if (value == right) continue;
    if (!wrong) wrong = {index * sizeof(Word), value, right};
    ++wrong->count;
  }
  return wrong;
}

std::string name_for(const Program& program) {
  constexpr std::size_t kMostOpcodes = 3;
  constexpr std::size_t kDigits = 6;
  Strings parts;
  for (const std::string& stem : stems_of(program)) {
    const std::string opcode = stem.substr(0, stem.find('.'));
    if (parts.size() < kMostOpcodes && std::ranges::count(parts, opcode) == 0)
      parts.push_back(opcode);
  }
  parts.push_back(digest(print_kernel(program, "").text).substr(0, kDigits));
  return join(parts, "_");
}

}  // namespace

std::optional<Finding> examine(Bench& bench, const Ground& ground, Reduction reduced, Route route) {
  Finding finding{.name = name_for(reduced.program), .reduced = std::move(reduced)};
  const Program& program = finding.reduced.program;
  const std::optional<Testimony> first = hear(bench, program, route);
  if (!first || !first->optimised.is_finding()) return std::nullopt;
  finding.testimonies.push_back(*first);
  Meaning meaning = bench.meaning_of(program);
  if (!meaning.objection.empty()) return std::nullopt;
  finding.expected = std::move(meaning.output);
  if (finding.symptom() == Symptom::kWrong)
    finding.wrong = first_wrong_word(bench.last_output(), finding.expected);
  for (const Route other : ground.routes()) {
    if (other == route) continue;
    if (const auto heard = hear(bench, program, other)) finding.testimonies.push_back(*heard);
  }
  finding.pattern = pattern_of(program);
  finding.outline = outline_of(program);
  finding.kernel = print_kernel(program, finding.name);
  return finding;
}

double Group::first_seconds() const {
  return std::ranges::min(findings, {}, &Finding::seconds)->seconds;
}

std::vector<Group> group_findings(const std::deque<Finding>& findings) {
  std::vector<const Finding*> simplest_first;
  simplest_first.reserve(findings.size());
  for (const Finding& finding : findings) simplest_first.push_back(&finding);
  std::ranges::stable_sort(simplest_first, {}, [](const Finding* finding) {
    return std::pair(finding->pattern.size(), finding->kernel.instructions);
  });
  std::vector<Group> groups;
  for (const Finding* finding : simplest_first) {
    const auto kin = std::ranges::find_if(groups, [&](const Group& group) {
      const Finding& leader = group.leader();
      return leader.symptom() == finding->symptom() &&
             leader.first().optimised.timed_out == finding->first().optimised.timed_out &&
             leader.is_convicted() == finding->is_convicted() &&
             (finding->outline == leader.outline || includes(finding->pattern, leader.pattern));
    });
    (kin == groups.end() ? groups.emplace_back() : *kin).findings.push_back(finding);
  }
  std::ranges::stable_sort(groups, {}, &Group::first_seconds);
  return groups;
}

}  // namespace ptxgate::hunt
