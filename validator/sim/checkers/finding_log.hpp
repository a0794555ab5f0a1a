#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "sim/decode/program.hpp"
#include "sim/finding.hpp"

namespace ptxgate::sim {

/// What the checkers have found. The run goes on after such a finding, so that a waiver of it
/// cannot hide another one or a wrong output. Findings on the same source lines count as one.
class FindingLog {
 public:
  /// Calls `describe` only for a new finding. Throws a Finding once there are too many.
  template <class Describe>
  void note(Verdict verdict, const Instruction& op, const Instruction& other, Describe describe) {
    if (seen_.emplace(verdict, &op, &other).second) add(verdict, op, other, describe());
  }

  void warn(Finding warning);

  /// `other` is an earlier state of this log, with some of the later findings. The rest become
  /// warnings, with `remark` added.
  void excuse_all_but(const FindingLog& other, const std::string& remark);

  const std::vector<Finding>& findings() const { return findings_; }
  /// Faults that do no harm.
  const std::vector<Finding>& warnings() const { return warnings_; }

 private:
  void add(Verdict verdict, const Instruction& op, const Instruction& other,
           const std::string& message);

  std::set<std::tuple<Verdict, const Instruction*, const Instruction*>> seen_;
  std::vector<Finding> findings_;
  std::vector<Finding> warnings_;
};

}  // namespace ptxgate::sim
