#include "compare/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compare/differences.hpp"
#include "compare/pairing.hpp"
#include "compare/timing_changes.hpp"
#include "result/program_readiness.hpp"
#include "result/stored.hpp"
#include "result/target_verdicts.hpp"
#include "support/error.hpp"

namespace ptxgate::compare {
namespace {

Change change_of(const Cell* old, const Cell& cell) {
  const bool failed_before = old != nullptr && is_failure(old->verdict);
  if (is_failure(cell.verdict)) {
    // A failure that was waived in the baseline, and is not waived now, counts as new.
    const bool as_before =
        failed_before && std::ranges::includes(old->verdicts(), cell.verdicts()) &&
        cell.further.size() <= old->further.size() && (cell.waived() || !old->waived());
    return as_before ? Change::kOldFailure : Change::kNewFailure;
  }
  if (failed_before && !old->was_compared() && cell.ran_under_checkers()) return Change::kFixed;
  if (!cell.passed()) return Change::kSame;
  if (failed_before) return Change::kFixed;
  return old != nullptr && old->passed() ? Change::kSame : Change::kAdded;
}

/// It was judged, or the checkers ran it and had only no reference to compare it with.
bool gave_coverage(const Cell& cell) {
  return cell.was_checked() || cell.ran_under_checkers();
}

/// A skipped cell still covers what the old one did if the checkers ran, and no more was done
/// before.
bool keeps_coverage(const Cell* old, const Cell& cell) {
  return cell.verdict != Verdict::kSkipped ||
         (cell.ran_under_checkers() && old != nullptr && !old->was_compared());
}

void mark_vanished(Cell& cell, const std::string& why) {
  cell.conclude({Verdict::kVanished, "the baseline checked this, and " + why});
  cell.change = Change::kVanished;
}

/// A kernel agrees with the interpreter however wrong its algorithm is.
bool has_lost_its_reference(const Cell* old, const Cell& cell) {
  return old != nullptr && old->was_checked() && !old->kernel().against_interpreter &&
         cell.passed() && cell.kernel().against_interpreter;
}

/// A program that now skips its work on a GPU still passes there.
bool has_lost_its_kernels(const Cell* old, const Cell& cell) {
  return old != nullptr && old->app() != nullptr && old->app()->ran_a_kernel() &&
         passed_without_kernels(cell);
}

bool ran_targets_code(const ProgramKernel& kernel) {
  return kernel.state == ProgramKernel::State::kRan && kernel.own_code.empty();
}

/// The kernels that ran in the old cell, and that the program still holds but no longer runs.
Strings kernels_no_longer_run(const Cell* old, const Cell& cell) {
  if (old == nullptr || old->app() == nullptr || !old->was_checked() || !cell.key.is_posed() ||
      cell.app() == nullptr || !cell.passed())
    return {};
  std::set<std::string> ran;
  for (const ProgramKernel& kernel : old->app()->kernels) {
    if (ran_targets_code(kernel)) ran.insert(kernel.name);
  }
  Strings lost;
  for (const ProgramKernel& kernel : cell.app()->kernels) {
    if (!ran_targets_code(kernel) && ran.contains(kernel.name)) lost.push_back(kernel.name);
  }
  return lost;
}

/// A cell that passed until a comparison found it slower, or without its reference or its kernels.
/// Of the vanished cells, only these ran on a GPU or as one.
bool failed_by_comparison(const Cell& cell) {
  return cell.change == Change::kSlower ||
         (cell.change == Change::kVanished && cell.key.is_posed() && cell.app() != nullptr) ||
         (cell.change == Change::kVanished && cell.key.evidence == Evidence::kGpu &&
          cell.kernel().path);
}

/// Stands for a cell that the new run lacks.
Cell vanished_cell(const Cell& old) {
  Cell cell{{}, old.name, old.key};
  cell.key.block_size.reset();
  mark_vanished(cell, "this run has no such cell");
  return cell;
}

/// A forced run that passes covers a partial one. And where forcing finds no PTX, the partial run
/// tests all that can be tested.
bool is_covered_by_other_forcing(const Cell& old, const std::vector<Cell>& cells) {
  const bool was_partial = old.key.jit == JitMode::kPartial;
  if (!old.key.is(Subject::Kind::kApplication) ||
      (!was_partial && (old.key.jit != JitMode::kForced || old.passed())))
    return false;
  return std::ranges::any_of(cells, [&](const Cell& cell) {
    return cell.passed() && cell.key.jit == (was_partial ? JitMode::kForced : JitMode::kPartial) &&
           cell.key.label() == old.key.label() && cell.key.case_name == old.key.case_name &&
           cell.key.build == old.key.build;
  });
}

void mark_lost_coverage(const Results& before, const std::vector<const Cell*>& pairs,
                        Results& after, const Scope& scope) {
  const auto code_of = [](const Cell& cell) {
    return join({cell.key.label(), cell.key.case_name, cell.key.variant_name()}, "\n");
  };
  std::set<const Cell*> kept;
  for (const Cell& old : before.cells) {
    if (is_covered_by_other_forcing(old, after.cells)) kept.insert(&old);
  }
  std::set<std::string> run_on_gpu;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const Cell& cell = after.cells[index];
    if (keeps_coverage(pairs[index], cell)) kept.insert(pairs[index]);
    if (cell.key.evidence == Evidence::kGpu && cell.was_checked()) run_on_gpu.insert(code_of(cell));
  }
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (pairs[index] != nullptr && gave_coverage(*pairs[index]) && kept.insert(pairs[index]).second)
      mark_vanished(after.cells[index], "this run skips it: " + after.cells[index].message);
  }
  // A level that a newer GPU runs itself is no longer interpreted, as long as some level is.
  const bool interprets = std::ranges::any_of(
      after.cells, [](const Cell& cell) { return cell.key.evidence == Evidence::kCpu; });
  const Counterparts counterparts(pairs, after.cells);
  for (const auto& old : before.cells) {
    const bool moved_to_gpu =
        interprets && old.key.evidence == Evidence::kCpu && run_on_gpu.contains(code_of(old));
    if (!gave_coverage(old) || kept.contains(&old) || moved_to_gpu) continue;
    // A filter may name a toolkit, driver or GPU that the baseline lacks.
    if (scope(old) || std::ranges::any_of(counterparts.missing_for(old), scope))
      after.cells.push_back(vanished_cell(old));
  }
}

}  // namespace

Results read_comparable(const fs::path& path) {
  Results results = read_stored(path);
  if (results.command == "audit")
    throw InputError(path.string() +
                     " is an audit; compare releases with ptxgate audit NEW --baseline OLD");
  // Two hunts try other programs, so a defect that one lacks may be neither new nor fixed.
  if (results.command == "hunt")
    throw InputError(path.string() +
                     " is a hunt; to see what is fixed, give its folder to ptxgate run");
  reopen_targets(results);
  if (!results.comparison) return results;
  results.comparison.reset();
  for (auto& cell : results.cells) {
    if (!failed_by_comparison(cell)) continue;
    cell.conclude({Verdict::kPass});
    cell.change.reset();
  }
  std::erase_if(results.cells, [](const Cell& cell) {
    return cell.change == Change::kVanished || cell.key.is(Subject::Kind::kDriver);
  });
  for (auto& cell : results.cells) {
    if (cell.passed() || cell.is_excused_by(Excuse::Source::kOldFailure)) cell.excuse.reset();
    cell.change.reset();
  }
  return results;
}

void require_comparable(const Results& before, const std::string& baseline, bool is_app,
                        std::optional<bool> cold_l2) {
  if (tally(before.cells).checked() == 0)
    throw InputError(baseline +
                     " checked nothing, so it is no baseline; store a run that finished");
  if (before.app.has_value() != is_app)
    throw InputError(
        fmt::format("{} is a result of {}, and the other is not; compare like with like", baseline,
                    before.app ? "app" : "run"));
  const bool was_cold = before.environment.cold_l2.value_or(false);
  if (!is_app && !before.environment.gpus.empty() && cold_l2.value_or(was_cold) != was_cold)
    throw InputError(
        fmt::format("{} was timed {} --cold-l2, and the other run not; time both alike", baseline,
                    was_cold ? "with" : "without"));
}

void compare_runs(const Results& before, const std::string& baseline, double threshold_percent,
                  Results& after, const Scope& scope) {
  RunComparison comparison{baseline, threshold_percent,
                           environment_differences(before.environment, after.environment)};
  if (const Strings reasons = reasons_unjudged(before); !reasons.empty())
    after.warnings.push_back(
        fmt::format("{} is of a run that could not be judged ({}), so it may lack cells", baseline,
                    join(reasons, "; ")));
  if (before.shard && before.shard->count > 1 &&
      before.shard->name() != after.shard.value_or(Shard{}).name())
    after.warnings.push_back(fmt::format(
        "{} holds only {}, so other kernels are not compared; merge it with ptxgate report first",
        baseline, before.shard->name()));
  if (before.environment.filters && before.environment.filters != after.environment.filters)
    after.warnings.push_back(baseline +
                             " is of a run with --filter, so other cells are not compared");
  const std::vector<const Cell*> pairs = pair_cells(before.cells, after.cells);
  bool lost_checkers = false;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    Cell& cell = after.cells[index];
    cell.change = change_of(pairs[index], cell);
    if (pairs[index] != nullptr && pairs[index]->key.evidence == Evidence::kCpu &&
        cell.key.evidence == Evidence::kPosed)
      lost_checkers = true;
    if (has_lost_its_reference(pairs[index], cell))
      mark_vanished(cell, "this run has no reference for it");
    if (has_lost_its_kernels(pairs[index], cell)) mark_vanished(cell, "no kernel ran in this run");
    if (const Strings lost = kernels_no_longer_run(pairs[index], cell); !lost.empty())
      mark_vanished(cell, fmt::format("`{}` ran there but not in this run", join(lost, "`, `")));
  }
  if (lost_checkers)
    after.warnings.push_back(baseline +
                             " was interpreted under the checkers, and in this run a GPU posed; "
                             "--evidence cpu keeps the checkers");
  compare_timings(before, pairs, after, comparison);
  mark_lost_coverage(before, pairs, after, scope);
  after.comparison = std::move(comparison);
}

void excuse_old_failures(Results& after) {
  for (auto& cell : after.cells) {
    if (cell.change == Change::kOldFailure && !cell.waived()) cell.excuse = Excuse::old_failure();
  }
}

}  // namespace ptxgate::compare
