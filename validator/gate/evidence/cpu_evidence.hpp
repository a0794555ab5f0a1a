#pragma once

#include "gate/evidence/cpu_session.hpp"
#include "gate/evidence/judged.hpp"
#include "gate/expect/case_data.hpp"

namespace ptxgate::gate {

/// Judges cpu cells. Any thread may call.
class CpuEvidence {
 public:
  /// Cells of one case whose PTX is the same to the interpreter, so that one run serves them all.
  struct Job {
    std::vector<KernelCell> cells;
    std::vector<const Interpretable*> codes;  ///< For each cell.
    std::optional<Outcome> obstacle;          ///< Why they cannot be interpreted.
  };

  explicit CpuEvidence(const GateOptions& options) : options_(options) {}

  /// Groups the case's cells into jobs.
  std::vector<Job> plan(const CaseWork& work);

  /// Returns a verdict for each of the job's cells.
  std::vector<Judged> run(const Job& job, CaseData& data) const;

 private:
  struct Selected {
    Interpretable code;
    std::string meaning;
  };

  Judged judge(const Job& job, const Interpretable& code, CaseData& data) const;

  const GateOptions& options_;
  Memo<std::pair<const PreparedKernel*, Variant>, Selected> selected_;
};

}  // namespace ptxgate::gate
