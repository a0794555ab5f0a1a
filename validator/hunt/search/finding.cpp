#include "hunt/search/finding.hpp"

#include <fmt/format.h>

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

/// Findings of two kinds never share a group or a name.
std::string kind_of(const Finding& finding) {
  return fmt::format("{} {} {}", static_cast<int>(finding.symptom()),
                     finding.first().optimised.timed_out, finding.is_convicted());
}

/// It leaves out registers and constants, so that another hunt gives this defect the same name.
std::string name_for(const Finding& finding) {
  constexpr std::size_t kMostOpcodes = 3;
  constexpr std::size_t kDigits = 6;
  Strings parts;
  for (const std::string& stem : stems_of(finding.reduced.program)) {
    const std::string opcode = stem.substr(0, stem.find('.'));
    if (parts.size() < kMostOpcodes && std::ranges::count(parts, opcode) == 0)
      parts.push_back(opcode);
  }
  parts.push_back(
      digest(kind_of(finding) + join({finding.pattern.begin(), finding.pattern.end()}, ";"))
          .substr(0, kDigits));
  return join(parts, "_");
}

}  // namespace

std::optional<Finding> examine(Bench& bench, const Ground& ground, Reduction reduced, Route route) {
  Finding finding{.reduced = std::move(reduced)};
  const Program& program = finding.reduced.program;
  Meaning meaning = bench.meaning_of(program);
  if (!meaning.objection.empty()) return std::nullopt;
  finding.expected = std::move(meaning.output);
  std::vector<Route> routes = ground.routes();
  std::ranges::stable_partition(routes, [&](Route each) { return each == route; });
  for (const Route each : routes) {
    const std::optional<Testimony> heard = hear(bench, program, each);
    if (each == route && (!heard || !heard->optimised.is_finding())) return std::nullopt;
    if (!heard) continue;
    if (each != route && (finding.is_convicted() || !heard->convicts())) {
      finding.testimonies.push_back(*heard);
      continue;
    }
    finding.testimonies.insert(finding.testimonies.begin(), *heard);
    finding.wrong = finding.symptom() == Symptom::kWrong
                        ? first_wrong_word(bench.last_output(), finding.expected)
                        : std::nullopt;
  }
  finding.pattern = pattern_of(program);
  finding.outline = outline_of(program);
  finding.name = name_for(finding);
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
      return (finding->outline == leader.outline || includes(finding->pattern, leader.pattern)) &&
             kind_of(leader) == kind_of(*finding);
    });
    (kin == groups.end() ? groups.emplace_back() : *kin).findings.push_back(finding);
  }
  std::ranges::stable_sort(groups, {}, &Group::first_seconds);
  return groups;
}

}  // namespace ptxgate::hunt
