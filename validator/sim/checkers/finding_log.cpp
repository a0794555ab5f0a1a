#include "sim/checkers/finding_log.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace ptxgate::sim {
namespace {

constexpr std::size_t kMostFindings = 32;

bool has_alike(const std::vector<Finding>& findings, const Finding& finding) {
  return std::ranges::any_of(findings, [&](const Finding& known) {
    return known.verdict == finding.verdict &&
           std::ranges::is_permutation(known.lines, finding.lines);
  });
}

}  // namespace

void FindingLog::add(Verdict verdict, const Instruction& op, const Instruction& other,
                     const std::string& message) {
  Finding finding(verdict, message);
  // The lines of compiled PTX mean nothing to a user, so only source lines tell findings apart.
  for (const Instruction* each : {&op, &other}) {
    if ((!each->is_compiled || each->file != nullptr) &&
        std::ranges::count(finding.lines, each->line()) == 0)
      finding.lines.push_back(each->line());
  }
  if (has_alike(findings_, finding)) return;
  // It has no line, so that waivers of the others' lines do not cover those that were not sought.
  if (findings_.size() == kMostFindings)
    throw Finding(verdict, "the checkers stopped after " + counted(kMostFindings, "finding"));
  findings_.push_back(std::move(finding));
}

void FindingLog::warn(Finding warning) {
  if (!has_alike(warnings_, warning) && warnings_.size() < kMostFindings)
    warnings_.push_back(std::move(warning));
}

void FindingLog::excuse_all_but(const FindingLog& other, const std::string& remark) {
  for (const Finding& finding : findings_) {
    if (!has_alike(other.findings_, finding))
      warn({finding.verdict, finding.what() + remark, finding.lines});
  }
  seen_ = other.seen_;
  findings_ = other.findings_;
}

}  // namespace ptxgate::sim
