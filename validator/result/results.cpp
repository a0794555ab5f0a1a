#include "result/results.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "result/program_readiness.hpp"

namespace ptxgate::inline result {

std::string utc_now() {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
}

Results start_results(const std::string& command) {
  return {.command = command, .environment = {.ptxgate = PTXGATE_VERSION, .started = utc_now()}};
}

void Tally::add(const Cell& cell) {
  switch (cell.verdict) {
    case Verdict::kPass: ++passed; break;
    case Verdict::kSkipped: ++skipped; break;
    case Verdict::kNotRun: ++not_run; break;
    default: ++(cell.waived() ? waived : failed);
  }
}

Tally tally(const std::vector<Cell>& cells) {
  Tally counts;
  for (const auto& cell : cells) counts.add(cell);
  return counts;
}

bool has_only_waived_cells(const Results& results) {
  const Tally counts = tally(results.cells);
  return counts.waived > 0 && counts.waived + counts.skipped == counts.total();
}

Strings reasons_unjudged(const Results& results) {
  if (!results.problems.empty()) return results.problems;
  const Tally counts = tally(results.cells);
  if (counts.not_run > 0) return {counted(counts.not_run, "cell") + " did not run"};
  // A shard's share may be empty. The merge asks this of all the shards together.
  if (!results.gated || results.shard) return {};
  if (counts.checked() == 0) return {"nothing was checked"};
  if (has_only_waived_cells(results) && std::ranges::none_of(results.cells, program_was_right))
    return {"nothing passed: every cell that was checked failed and is waived"};
  return {};
}

Gate judge_gate(const Results& results) {
  if (std::ranges::any_of(results.cells, &Cell::fails_gate) ||
      std::ranges::count(results.waivers, Waiver::State::kExpired, &Waiver::state) > 0) {
    return Gate::kFail;
  }
  if (!reasons_unjudged(results).empty()) return Gate::kUnjudged;
  return results.gated && tally(results.cells).checked() > 0 ? Gate::kPass : Gate::kNone;
}

}  // namespace ptxgate::inline result
