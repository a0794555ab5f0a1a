#include "app/as/trial.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>

#include "app/as/diagnosis.hpp"
#include "app/outputs/output_judge.hpp"

namespace ptxgate::app {

Trial::Trial(const Application& app, const AppCell& cell, PosedRun finished, HostCode& host)
    : planned(cell), run(std::move(finished)), unjudged(run.why_unjudged(app, host)) {
  const auto add = [&](const pose::Entry& entry, const char* more) {
    Outcome failure = run.failure_of(entry, host);
    failure.message += more;
    findings.add(std::move(failure));
    faulty.insert(entry.kernel);
  };
  for (const pose::Entry* finding : run.entries(PosedRun::Kind::kFinding)) add(*finding, "");
  // A program that was ended had no chance to read its errors, or to choose its status.
  if (!unjudged.empty()) return;
  for (const pose::Entry* failed : run.unread_failures())
    add(*failed, "; the program never read this error");
  ending = judge_ending(app, run.execution);
}

bool Trial::may_have_failed_by_watch() const {
  return (ending || (output && !output->outcome.passed())) && !is_failure(findings.verdict) &&
         !run.entries(PosedRun::Kind::kWatched).empty();
}

void Trial::require_finished_work() {
  if (!run.execution.left_launches || !output || !output->outcome.passed()) return;
  output.reset();
  unjudged =
      "a process ended with kernels still queued, so they were never checked; wait for them with "
      "cudaDeviceSynchronize before _exit or exec, and let the program wait for its children";
}

std::string Trial::agreement() const {
  if (!output || !output->outcome.passed() || output->empty) return {};
  return output->identical ? "identical" : "similar";
}

/// Every failure of the run. The first gets all that may explain it.
Outcome Trial::failures(const PosedRun* passed_elsewhere, HostCode& host,
                        std::set<std::string>& blamed) const {
  Outcome own = output ? output->outcome : ending.value_or(Outcome{});
  own.log.clear();
  own.message = fmt::format("on {}, {}", run.gpu.name, own.message);
  if (is_failure(own.verdict) && !is_failure(findings.verdict)) {
    const PosedRun::Entries errors = telling_errors(run, passed_elsewhere);
    const ProcessEnd& end = run.execution.end;
    if (ending && errors.empty()) own.message += quote_last_line(run.execution);
    if (end.signalled() && WTERMSIG(end.status) == SIGSEGV)
      own.message += "\none possible cause is a device pointer, which the host cannot use";
    if (errors.empty() && !end.signalled()) {
      for (const std::string& clue : telling_clues(run, passed_elsewhere, host))
        own.message += "\n" + clue;
    }
    for (const pose::Entry* error : errors) {
      own.message += "\n" + run.describe(*error, host);
      blamed.insert(error->kernel);
    }
    // A program that gives up after an error has not crashed.
    if (own.verdict == Verdict::kCrash && !end.signalled() && !errors.empty() &&
        is_failure(errors.front()->verdict))
      own.verdict = errors.front()->verdict;
  }
  Outcome all = findings;
  all.add(std::move(own));
  if (is_failure(all.verdict))
    all.message += "\n" + join(what_differed(run, passed_elsewhere), "\n");
  return all;
}

void Trial::conclude(Cell& cell, const PosedRun* passed_elsewhere, HostCode& host) const {
  const Execution& execution = run.execution;
  std::set<std::string> blamed = faulty;
  Outcome outcome = failures(passed_elsewhere, host, blamed);
  if (passed()) {
    outcome = {Verdict::kPass, "the program " + execution.end.describe()};
    if (!agreement().empty()) outcome.message += ", and its output is " + agreement();
    if (!run.ran_a_kernel()) outcome.message += "; no kernel ran";
  } else if (!is_failure(outcome.verdict)) {
    outcome.message = unjudged;
  }
  const SetCheck& set = execution.libraries;
  if (const std::string doubt = set.intruder + (passed() ? set.unused : "");
      !doubt.empty() && unjudged.empty())
    outcome = {Verdict::kWrongPath, doubt};
  if (!outcome.passed()) outcome.log = last_words(execution);
  outcome.compared = output.has_value() && !outcome.was_compared();
  cell.conclude(std::move(outcome));

  auto& facts = std::get<AppRun>(cell.payload);
  facts.compared_with = compared_with;
  // A failure that names no kernel is held against all that were launched.
  blamed.erase("");
  for (auto [symbol, kernel] : run.kernels()) {
    kernel.failed = is_failure(cell.verdict) &&
                    (blamed.empty() ? kernel.state != ProgramKernel::State::kNeverLaunched
                                    : blamed.contains(symbol));
    facts.kernels.push_back(std::move(kernel));
  }
}

}  // namespace ptxgate::app
