#include "hunt/hunt.hpp"

#include <fmt/format.h>

#include <atomic>

#include "hunt/program/generator.hpp"
#include "hunt/write/cells.hpp"
#include "hunt/write/wording.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"

namespace ptxgate::hunt {
namespace {

/// Enough that starting the assembler is a small part of the time.
constexpr std::uint64_t kBatchPrograms = 24;
/// A reduction whose candidates hang could otherwise take the rest of the hunt.
constexpr double kLongestReduction = 30;
/// What a reduction that is under way gets after the hunt's time is up.
constexpr double kGraceSeconds = 5;
constexpr std::uint64_t kMostFilesOfAKind = 20;

std::optional<std::size_t> first_to_fail_alike(Bench& bench, std::span<const Program> candidates,
                                               Route route, const Attempt& failed) {
  // A crash or a hang takes the whole module with it, so such candidates are tried one by one.
  const std::size_t at_once = failed.symptom == Symptom::kWrong ? candidates.size() : 1;
  for (std::size_t first = 0; first < candidates.size() && bench.has_time(); first += at_once) {
    const std::vector<Attempt> attempts = bench.attempt(
        candidates.subspan(first, at_once), {.route = route, .is_hasty = failed.timed_out});
    const auto alike = std::ranges::find_if(attempts, [&](const Attempt& each) {
      return each.symptom == failed.symptom && each.timed_out == failed.timed_out;
    });
    if (alike != attempts.end()) return first + static_cast<std::size_t>(alike - attempts.begin());
  }
  return std::nullopt;
}

/// What the jobs share. Each generates a batch, tries it, and reduces what fails.
class Hunt {
 public:
  explicit Hunt(const Ground& ground)
      : ground_(ground),
        options_(ground.options()),
        deadline_(deadline_after(options_.seconds)),
        last_moment_(deadline_after(options_.seconds + kGraceSeconds)),
        folder_(ground) {}

  void work(std::size_t job) try {
    Bench bench(ground_, job, last_moment_);
    while (!stopped_ && Clock::now() < deadline_) {
      throw_if_interrupted();
      const std::uint64_t batch = batches_++;
      if (batch > (options_.programs - 1) / kBatchPrograms) break;
      try_batch(bench, batch);
    }
  } catch (...) {
    stopped_ = true;
    throw;
  }

  void conclude(Results& results) {
    effort_.seconds = watch_.seconds();
    effort_.is_complete = !stopped_;
    const std::vector<Group> groups = group_findings(findings_);
    add_cells(results, groups, effort_, ground_, folder_);
    const auto convicted = static_cast<std::size_t>(std::ranges::count_if(
        groups, [](const Group& group) { return group.leader().is_convicted(); }));
    if (convicted < groups.size()) {
      results.warnings.push_back(fmt::format("{} could not be blamed on the compiler; see {}",
                                             counted(groups.size() - convicted, "finding"),
                                             (options_.output / "unsettled").string()));
    }
    std::ranges::copy(effort_.gaps(options_.output), std::back_inserter(results.warnings));
    if (effort_.refused > effort_.total() / 2)
      results.problems.push_back("most programs were refused: " + first_refusal_);
    if (effort_.unconfirmed > 0 && convicted == 0)
      results.problems.emplace_back("something failed, and the hunt could not find out why");
    folder_.update(groups, effort_);
    if (std::error_code ignored; effort_.unconfirmed == 0)
      fs::remove(options_.output / "unconfirmed", ignored);
    fmt::print(stderr, "Tried {}, and found {}; see {}\n", effort_.describe(),
               counted(convicted, "defect"), printable((options_.output / "summary.md").string()));
  }

 private:
  std::shared_ptr<const Steering> steering() {
    const std::scoped_lock lock(mutex_);
    return steering_;
  }

  void try_batch(Bench& bench, std::uint64_t batch) {
    const Route route = ground_.routes()[batch % ground_.routes().size()];
    const std::uint64_t first = batch * kBatchPrograms;
    const std::shared_ptr<const Steering> known = steering();
    std::vector<Program> programs;
    while (programs.size() < std::min(kBatchPrograms, options_.programs - first)) {
      programs.push_back(
          generate_program(ground_.forms(), *known, options_.seed, first + programs.size()));
    }
    const std::vector<Attempt> attempts = bench.attempt(programs, {route});
    std::map<std::size_t, fs::path> suspects;
    for (std::size_t index = 0; index < programs.size(); ++index) {
      count(attempts[index], route, first + index, programs[index]);
      if (!attempts[index].is_finding()) continue;
      suspects[index] = folder_.set_aside("unconfirmed", first + index, programs[index],
                                          reason_of(route, attempts[index].message));
    }
    for (const FailedModule& module : bench.unexplained()) set_aside(module, route);
    for (const auto& [index, file] : suspects) {
      if (stopped_ || Clock::now() >= last_moment_) break;
      // What was found since it was generated may explain it.
      const bool is_explained = !steering()->allows(programs[index]) ||
                                pursue(bench, programs[index], route, attempts[index]);
      if (!is_explained) continue;
      fs::remove(file);
      const std::scoped_lock lock(mutex_);
      --effort_.unconfirmed;
    }
  }

  std::string reason_of(Route route, const std::string& message) const {
    return fmt::format("It failed with {}: {}", ground_.assembler(route).name(), message);
  }

  void set_aside(const FailedModule& module, Route route) {
    const std::scoped_lock lock(mutex_);
    ++effort_.unconfirmed;
    if (++failed_modules_ > kMostFilesOfAKind) return;
    folder_.set_aside(fmt::format("unconfirmed/module_{}.ptx", failed_modules_), module.text,
                      reason_of(route, module.message));
  }

  void count(const Attempt& attempt, Route route, std::uint64_t number, const Program& program) {
    constexpr double kProgressSeconds = 10;
    const std::scoped_lock lock(mutex_);
    if (attempt.symptom == Symptom::kLost) return;
    ++effort_.programs[route];
    if (attempt.symptom == Symptom::kNone) ++effort_.agreed[route];
    if (attempt.is_finding()) ++effort_.unconfirmed;
    if (attempt.symptom == Symptom::kRefused && effort_.refused++ < kMostFilesOfAKind) {
      folder_.set_aside("refused", number, program, attempt.message);
      if (first_refusal_.empty()) first_refusal_ = attempt.message;
    }
    if (watch_.seconds() < effort_.seconds + kProgressSeconds) return;
    effort_.seconds = watch_.seconds();
    fmt::print(stderr, "Hunting: {}; {} reduced, {} refused\n", effort_.describe(),
               findings_.size(), effort_.refused);
  }

  /// Reduces, examines and records it. Returns false if it does not fail alone.
  bool pursue(Bench& bench, const Program& program, Route route, const Attempt& failed) {
    const Clock::time_point end = std::min(last_moment_, deadline_after(kLongestReduction));
    const FirstFailing first_failing = [&](std::span<const Program> candidates) {
      return first_to_fail_alike(bench, candidates, route, failed);
    };
    Reduction reduced = reduce_program(ground_.forms(), program, first_failing,
                                       [&] { return !stopped_ && Clock::now() < end; });
    std::optional<Finding> finding = examine(bench, ground_, std::move(reduced), route);
    if (!finding) return false;
    record(*std::move(finding));
    return true;
  }

  void record(Finding finding) {
    const std::scoped_lock lock(mutex_);
    finding.seconds = watch_.seconds();
    auto steered = std::make_shared<Steering>(*steering_);
    steered->avoid(finding.reduced.program);
    steered->avoid(finding.reduced.as_generated);
    steered->discourage(finding.reduced.as_generated);
    steering_ = std::move(steered);
    const Finding& kept = findings_.emplace_back(std::move(finding));
    const std::vector<Group> groups = group_findings(findings_);
    Effort so_far = effort_;
    so_far.seconds = kept.seconds;
    folder_.update(groups, so_far);
    if (std::ranges::any_of(groups, [&](const Group& group) { return &group.leader() == &kept; })) {
      fmt::print(stderr, "{:.0f} s: {}{}: {}\n", kept.seconds,
                 kept.is_convicted() ? "" : "unsettled: ", kept.name, summary_of(kept));
    }
  }

  const Ground& ground_;
  const HuntOptions& options_;
  Stopwatch watch_;
  Clock::time_point deadline_;
  Clock::time_point last_moment_;
  std::atomic<bool> stopped_ = false;
  std::atomic<std::uint64_t> batches_ = 0;

  std::mutex mutex_;  ///< For all that follows.
  FoundFolder folder_;
  Effort effort_;
  std::uint64_t failed_modules_ = 0;
  std::string first_refusal_;
  std::deque<Finding> findings_;
  std::shared_ptr<const Steering> steering_ = std::make_shared<Steering>();
};

}  // namespace

void run_hunt(const HuntOptions& options, Results& results, const std::function<void()>& started) {
  FoundFolder::require_empty(options.output);
  results.environment.seed = options.seed;
  const Ground ground(options);
  if (const auto& toolkit = ground.toolkit())
    results.environment.toolkits.push_back(toolkit::record_of(*toolkit));
  if (ground.has_gpu()) results.environment.gpus.push_back(ground.gpu().record);
  results.environment.no_gpu = ground.gpu().absent;
  results.warnings = ground.warnings();
  started();
  Hunt hunt(ground);
  try {
    parallel_for(options.jobs, options.jobs, [&](std::size_t job) { hunt.work(job); });
  } catch (const std::exception&) {
    hunt.conclude(results);
    throw;
  }
  hunt.conclude(results);
}

}  // namespace ptxgate::hunt
