#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "gate/evidence/judged.hpp"
#include "gate/plan/kernel_plan.hpp"

namespace ptxgate::gate {

/// Puts verdicts into a run's cells as they come, so that an interrupted run keeps them.
/// Threads may record different cells at once.
class Ledger {
 public:
  explicit Ledger(std::vector<Cell>& cells) : cells_(cells) {}

  bool is_open(const PlannedCell& planned) const {
    return cells_.at(planned.index).verdict == Verdict::kNotRun;
  }

  void record(const PlannedCell& planned, const Judged& judged) const {
    Cell& cell = cells_.at(planned.index);
    cell.conclude(judged);
    static_cast<Observed&>(std::get<KernelFacts>(cell.payload)) = judged.observed;
    cell.seconds = judged.seconds;
    cell.saved = judged.saved;
    cell.excuse = judged.excuse;
    const std::scoped_lock lock(mutex_);
    for (const auto& [subject, text] : judged.warnings) {
      auto& [index, kept] = warnings_.try_emplace(subject, planned.index, text).first->second;
      if (planned.index < index) std::tie(index, kept) = std::pair(planned.index, text);
    }
  }

  /// For each subject, the warning of the first cell that has one.
  Strings warnings() const {
    Strings all;
    for (const auto& [subject, first] : warnings_) all.push_back(first.second);
    return all;
  }

 private:
  std::vector<Cell>& cells_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::pair<std::size_t, std::string>> warnings_;
};

}  // namespace ptxgate::gate
