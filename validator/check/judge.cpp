#include "check/judge.hpp"

#include <fmt/format.h>

#include <set>

#include "check/compare.hpp"

#include "support/text.hpp"

namespace ptxgate::check {
namespace {

constexpr std::array kPoisons{Poison::kNan, Poison::kLarge, Poison::kNan, Poison::kLarge};

struct Finding {
  Outcome outcome;
  std::size_t trial = 0;
};

/// Judges one output buffer over all the trials.
class OutputJudge {
 public:
  OutputJudge(const Case& tested, const std::vector<BufferData>& data,
              const std::vector<Trial>& trials, std::span<const Trial> accepted, std::size_t index)
      : case_(tested),
        all_data_(data),
        trials_(trials),
        accepted_(accepted),
        index_(index),
        buffer_(tested.buffers[index]),
        data_(data[index]) {}

  std::size_t index() const { return index_; }
  std::optional<std::size_t> counter() const { return buffer_.length; }

  std::optional<Finding> too_many_results() const {
    if (!buffer_.length) return std::nullopt;
    const std::size_t counter = *buffer_.length;
    const auto count_in = [&](std::string_view bytes) {
      return number_at(case_.buffers[counter].type, bytes, 0);
    };
    const Number expected = count_in(all_data_[counter].expected);
    for (std::size_t trial = 0; trial < trials_.size(); ++trial) {
      const std::string& bytes = *trials_[trial].outputs[counter];
      // A counter that was never written is reported as unwritten, not as too large.
      if (count_in(bytes) <= buffer_.count ||
          (case_.buffers[counter].is_poisoned() &&
           holds_poison(bytes, bytes.size(), 0, kPoisons.at(trial)))) {
        continue;
      }
      return Finding{{.verdict = Verdict::kOverflow,
                      .message = fmt::format(
                          "{:.0f} results exceed the cap of {} on '{}'; the reference has {:.0f}",
                          count_in(bytes), buffer_.count, buffer_.name, expected)},
                     trial};
    }
    return std::nullopt;
  }

  std::optional<Finding> judge() const {
    if (auto finding = unwritten()) return finding;
    for (std::size_t trial = 0; trial < trials_.size(); ++trial) {
      const auto has_same_output = [&](const Trial& other) {
        return other.outputs[index_] == trials_[trial].outputs[index_];
      };
      if ((trial > 0 && has_same_output(trials_[0])) ||
          std::ranges::any_of(accepted_, has_same_output))
        continue;
      const auto found =
          compare(buffer_, output(trial), data_.expected, {data_.written, data_.input});
      if (!found) continue;
      if (may_be_innocent(trial)) return Finding{inconclusive(found->difference), trial};
      if (auto finding = disagreement()) return finding;
      return Finding{classify(*found), trial};
    }
    return stray_write();
  }

  bool is_repeatable() const {
    Buffer exact = buffer_;
    exact.tolerance = {};
    for (std::size_t trial = 1; trial < trials_.size(); ++trial) {
      if (compare(exact, output(trial), output(0), {.written = data_.written})) return false;
    }
    return true;
  }

 private:
  std::string_view output(std::size_t trial) const { return *trials_[trial].outputs[index_]; }

  /// No variation explains a kernel that did nothing, and rounding does not change most results.
  bool may_be_innocent(std::size_t trial) const {
    constexpr std::uint64_t kFewElements = 16;
    constexpr double kLastPlaces = 1e-5;
    if (!buffer_.varies || output(trial) == data_.input) return false;
    if (buffer_.varies == Variation::kSchedule) return true;
    // An integer may hold the bits of a float.
    Buffer loose = buffer_;
    loose.tolerance.rtol = std::max(loose.tolerance.rtol, kLastPlaces);
    const auto gross = compare(loose, output(trial), data_.expected, {.written = data_.written});
    return !gross ||
           gross->difference.wrong <= std::max(kFewElements, gross->difference.compared / 2);
  }

  Outcome inconclusive(const Difference& difference) const {
    return {.verdict = Verdict::kSkipped,
            .message = fmt::format(
                "{} of {} of '{}' {}, which proves nothing, since that output varies with {}",
                difference.wrong, counted(difference.compared, "element"), buffer_.name,
                difference.wrong == 1 ? "differs" : "differ",
                buffer_.varies == Variation::kSchedule ? "the order of the threads" : "rounding")};
  }

  std::optional<Finding> unwritten() const {
    if (!buffer_.is_poisoned() || trials_.size() < 2 ||
        trials_[0].outputs[index_] == trials_[1].outputs[index_])
      return std::nullopt;
    const std::size_t size = size_of(buffer_.type);
    Difference difference{.buffer = buffer_.name, .compared = buffer_.count};
    for_each_differing(output(0), output(1), size, [&](std::size_t index) {
      if (data_.is_written(index) && holds_poison(output(0), size, index, kPoisons[0]) &&
          holds_poison(output(1), size, index, kPoisons[1]) && difference.wrong++ == 0) {
        difference.first = difference.worst = {static_cast<std::int64_t>(index), "unwritten",
                                               format_element(buffer_.type, data_.expected, index)};
      }
    });
    if (difference.wrong == 0) return std::nullopt;
    return Finding{failure(Verdict::kUnwritten, difference, "never written")};
  }

  std::optional<Finding> stray_write() const {
    const std::size_t size = size_of(buffer_.type);
    Difference difference{.buffer = buffer_.name, .compared = buffer_.count};
    for (std::size_t trial = 0; trial < trials_.size(); ++trial) {
      for (std::size_t index = 0; index < data_.written.size(); ++index) {
        if (!data_.is_written(index) &&
            !holds_poison(output(trial), size, index, kPoisons.at(trial)) &&
            difference.wrong++ == 0) {
          difference.first =
              difference.worst = {static_cast<std::int64_t>(index),
                                  format_element(buffer_.type, output(trial), index), "unwritten"};
        }
      }
      if (difference.wrong > 0) {
        return Finding{failure(Verdict::kMismatch, difference,
                               "written, but the reference leaves them unwritten"),
                       trial};
      }
    }
    return std::nullopt;
  }

  /// Finds a difference between two runs that started from the same memory.
  std::optional<Finding> disagreement() const {
    for (std::size_t trial = 2; trial < trials_.size(); ++trial) {
      if (const auto found =
              compare(buffer_, output(trial), output(trial - 2), {.written = data_.written})) {
        return Finding{
            failure(Verdict::kNondeterministic, found->difference,
                    "different between identical runs (the earlier run is shown as expected)"),
            trial};
      }
    }
    return std::nullopt;
  }

  Outcome classify(const Comparison& found) const {
    const std::uint64_t wrong = found.difference.wrong;
    const auto as = [&](Verdict verdict, const std::string& what) {
      Outcome outcome = failure(verdict, found.difference, what);
      if (buffer_.any_order) outcome.message += "; indices count in sorted order";
      if (trials_.size() > 1 &&
          compare(buffer_, output(1), output(0), {.written = data_.written})) {
        outcome.message +=
            "; the result depends on memory that has no fill, or that lies past a buffer's end";
      }
      return outcome;
    };
    if (found.unchanged == wrong)
      return as(Verdict::kUnwritten, "left as filled, but the reference changes them");
    if (found.nans > 0)
      return as(Verdict::kGarbage, fmt::format("wrong, {} of them NaN", found.nans));
    if (found.infinities > 0)
      return as(Verdict::kOverflow, fmt::format("wrong, {} of them infinite", found.infinities));
    if (found.saturated + found.wrapped == wrong) {
      return as(Verdict::kOverflow,
                found.wrapped > found.saturated ? "wrapped around" : "saturated");
    }
    if (found.unrelated) return as(Verdict::kGarbage, "wrong, and unrelated to the reference");
    const auto& [ulp, rtol, atol] = buffer_.tolerance;
    if (rtol == 0 && atol == 0)
      return as(Verdict::kMismatch,
                ulp == 0 ? "wrong" : fmt::format("off by more than {} ULP", ulp));
    return as(Verdict::kMismatch, fmt::format("outside rtol {:g}, atol {:g}", rtol, atol));
  }

  Outcome failure(Verdict verdict, const Difference& difference, const std::string& what) const {
    return {.verdict = verdict,
            .message = fmt::format("{} of {} of '{}' {} {}", difference.wrong,
                                   counted(difference.compared, "element"), buffer_.name,
                                   difference.wrong == 1 ? "is" : "are", what),
            .difference = difference};
  }

  const Case& case_;
  const std::vector<BufferData>& all_data_;
  const std::vector<Trial>& trials_;
  std::span<const Trial> accepted_;
  std::size_t index_;
  const Buffer& buffer_;
  const BufferData& data_;
};

/// Reports the worst verdict of all buffers, so that waiving a mild one cannot hide a worse one.
std::optional<Finding> gravest_finding(const std::vector<OutputJudge>& judges) {
  for (const auto& judge : judges) {
    if (auto finding = judge.too_many_results()) return finding;
  }
  std::vector<Finding> findings;
  std::set<std::optional<std::size_t>> wrong_buffers;
  for (const auto& judge : judges) {
    if (wrong_buffers.contains(judge.counter())) continue;
    if (auto finding = judge.judge()) {
      findings.push_back(*std::move(finding));
      wrong_buffers.insert(judge.index());
    }
  }
  if (findings.empty()) return std::nullopt;
  std::ranges::stable_partition(
      findings, [](const Finding& each) { return is_failure(each.outcome.verdict); });
  constexpr std::array kGravestFirst{Verdict::kUnwritten, Verdict::kGarbage, Verdict::kOverflow,
                                     Verdict::kNondeterministic};
  std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
    return std::ranges::find(kGravestFirst, finding.outcome.verdict);
  });
  for (std::size_t other = 1; other < findings.size(); ++other)
    findings.front().outcome.add(findings[other].outcome);
  return findings.front();
}

Judgement judge_trials(const Case& tested, const std::vector<BufferData>& data,
                       const std::vector<Trial>& trials, std::span<const Trial> accepted = {}) {
  std::vector<OutputJudge> judges;
  // Counters are judged first, because a wrong count explains why its list is wrong.
  for (const bool lists : {false, true}) {
    for (std::size_t index = 0; index < tested.buffers.size(); ++index) {
      const Buffer& buffer = tested.buffers[index];
      if (buffer.is_output() && buffer.length.has_value() == lists)
        judges.emplace_back(tested, data, trials, accepted, index);
    }
  }
  const auto finding = gravest_finding(judges);
  if (const Trial& last = trials.back(); last.fault) {
    // The outputs are compared all the same, so that a waiver of the stray write hides nothing.
    Outcome outcome = *last.fault;
    outcome.compared = true;
    if (finding) outcome.add(finding->outcome);
    return {.outcome = outcome, .repeatable = false, .shown = last};
  }
  if (finding) {
    return {finding->outcome, std::ranges::all_of(judges, &OutputJudge::is_repeatable),
            trials[finding->trial]};
  }
  return {.outcome = {.verdict = Verdict::kPass}, .shown = trials[0]};
}

bool may_hold_poison(const Case& tested, const Trial& trial) {
  for (std::size_t index = 0; index < tested.buffers.size(); ++index) {
    const Buffer& buffer = tested.buffers[index];
    if (buffer.is_output() && buffer.is_poisoned() &&
        contains(*trial.outputs[index],
                 std::string(size_of(buffer.type), static_cast<char>(kPoisons[0]))))
      return true;
  }
  return false;
}

}  // namespace

Judgement judge_case(Engine& engine, const Case& tested, const std::vector<BufferData>& data,
                     const std::vector<Trial>& accepted) {
  std::vector<Trial> known = accepted;
  for (const Poison poison : kPoisons) {
    known.push_back(run_trial(engine, tested, data, poison, "the kernel", known));
    if (known.back().fault) break;
  }
  return judge_trials(tested, data, {known.begin() + std::ssize(accepted), known.end()}, accepted);
}

Judgement judge_exact_case(Engine& engine, const Case& tested,
                           const std::vector<BufferData>& data) {
  std::vector<Trial> trials{run_trial(engine, tested, data, kPoisons[0], "the kernel")};
  if (!trials[0].fault && may_hold_poison(tested, trials[0]))
    trials.push_back(run_trial(engine, tested, data, kPoisons[1], "the kernel", trials));
  return judge_trials(tested, data, trials);
}

}  // namespace ptxgate::check
