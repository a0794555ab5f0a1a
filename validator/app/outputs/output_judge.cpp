#include "app/outputs/output_judge.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include "app/manifest/placeholders.hpp"
#include "app/outputs/output_compare.hpp"

namespace ptxgate::app {

std::optional<Outcome> judge_ending(const Application& app, const Execution& run) {
  const ProcessEnd& end = run.end;
  Outcome outcome{.verdict = Verdict::kCrash, .log = end.output};
  if (run.flooded) {
    outcome.verdict = Verdict::kOverflow;
    outcome.message = fmt::format(
        "the program printed more than the limit of {} MiB, and was ended", kLargestText >> 20U);
  } else if (end.timed_out) {
    outcome.verdict = Verdict::kTimeout;
    outcome.message = fmt::format("the program timed out after {:g} s", app.timeout);
  } else if (end.signalled()) {
    outcome.message = "the program " + end.describe();
  } else if (WEXITSTATUS(end.status) != app.status) {
    outcome.message = fmt::format("the program {}, not {}", end.describe(), app.status);
  } else {
    return std::nullopt;
  }
  // Many programs print their error messages to standard output.
  if (const auto printed = run.outputs.find(kStandardOutput);
      outcome.log.empty() && printed != run.outputs.end()) {
    constexpr std::size_t kLastBytes = 500;
    const MappedFile file(printed->second);
    outcome.log =
        printable(file.bytes().substr(std::max(file.bytes().size(), kLastBytes) - kLastBytes));
  }
  return outcome;
}

bool OutputJudge::needs_standard() const {
  return app_.other_files || std::ranges::any_of(app_.outputs, [](const OutputRule& rule) {
           return rule.expect.empty();
         });
}

std::vector<OutputRule> OutputJudge::rules_for(const Execution& run, const Execution* other) const {
  std::vector<OutputRule> rules = app_.outputs;
  if (!app_.other_files) return rules;
  auto written = run.outputs;
  if (other != nullptr) written.insert(other->outputs.begin(), other->outputs.end());
  for (const auto& rule : app_.outputs) written.erase(rule.name);
  for (const auto& [name, file] : written) rules.emplace_back(*app_.other_files).name = name;
  return rules;
}

fs::path OutputJudge::expected_file(const OutputRule& rule) const {
  return app_.here / Placeholders(app_, input_).fill(rule.expect);
}

OutputMatch OutputJudge::judge_one(const OutputRule& rule, const Execution& run,
                                   const Execution* standard, const Rewordings& reword) const {
  const auto actual = run.outputs.find(rule.name);
  if (run.folders.contains(rule.name))
    return failed_match(Verdict::kUnwritten, rule.name + " is a folder; name each file in it");
  if (actual == run.outputs.end())
    return failed_match(Verdict::kUnwritten, rule.name + " was not written");
  if (!rule.expect.empty()) {
    const fs::path expected = expected_file(rule);
    OutputMatch match = compare_output(rule, actual->second, expected, reword.of_file);
    if (!match.outcome.passed())
      match.outcome.message += fmt::format(" (against {})", expected.filename().string());
    return match;
  }
  if (standard == nullptr || !standard->outputs.contains(rule.name))
    return failed_match(Verdict::kMismatch, rule.name + " was written, which is not expected");
  return compare_output(rule, actual->second, standard->outputs.at(rule.name), reword.of_run);
}

OutputMatch OutputJudge::judge(const Execution& run, const Execution* standard,
                               const Instability& unstable, const Rewordings& reword) const {
  const std::vector<OutputRule> rules = rules_for(run, standard);
  for (const auto& rule : rules) {
    if (!run.outputs.contains(rule.name)) continue;
    if (auto overflow = check_cap(rule, run.outputs.at(rule.name)))
      return {.outcome = *std::move(overflow), .identical = false};
  }
  OutputMatch whole{.empty = true};
  for (const auto& rule : rules) {
    OutputMatch match = judge_one(rule, run, standard, reword);
    whole.empty &= match.empty;
    whole.identical &= match.identical;
    if (match.outcome.passed()) continue;
    match.against_run = rule.expect.empty() && !run.folders.contains(rule.name);
    if (match.not_finite) return match;
    const bool in_both = run.outputs.contains(rule.name) && standard != nullptr &&
                         standard->outputs.contains(rule.name);
    const bool excused = unstable.outputs.contains(rule.name) ||
                         (unstable.file_names && app_.other_files && !in_both);
    if (excused || !whole.outcome.passed()) continue;
    whole.outcome = std::move(match.outcome);
    whole.against_run = match.against_run;
  }
  return whole;
}

Strings OutputJudge::unvouched_nans(const Execution& run) const {
  Strings names;
  for (const auto& rule : rules_for(run, nullptr)) {
    if (rule.expect.empty() && holds_nan(rule, run.outputs.at(rule.name)))
      names.push_back(rule.name);
  }
  return names;
}

Strings OutputJudge::weak_outputs(const Execution& run, const Execution& standard) const {
  Strings names;
  for (const auto& rule : rules_for(run, nullptr)) {
    if (zeros_would_pass(
            rule, rule.expect.empty() ? standard.outputs.at(rule.name) : expected_file(rule)))
      names.push_back(rule.name);
  }
  return names;
}

void OutputJudge::find_instability(const Execution& first, const Execution& second,
                                   const Execution* reference, Instability& found,
                                   const Reword& reword) const {
  for (const auto& rule : rules_for(first, &second)) {
    const auto one = first.outputs.find(rule.name), other = second.outputs.find(rule.name);
    const bool in_first = one != first.outputs.end(), in_second = other != second.outputs.end();
    if (!in_first && !in_second) continue;
    std::string difference = rule.name + " is written by only one of them";
    if (in_first && in_second) {
      const Outcome outcome = compare_output(rule, other->second, one->second, reword).outcome;
      // A file that both runs left unreadable is a failure, not a difference between them.
      if (outcome.passed() || MappedFile(one->second).bytes() == MappedFile(other->second).bytes())
        continue;
      if (judge_one(rule, first, reference).outcome.passed() &&
          judge_one(rule, second, reference).outcome.passed()) {
        continue;
      }
      difference = outcome.message;
    }
    found.file_names |= in_first != in_second;
    found.outputs.insert(rule.name);
    if (found.example.empty()) found.example = difference;
  }
}

}  // namespace ptxgate::app
