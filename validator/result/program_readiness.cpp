#include "result/program_readiness.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace ptxgate::inline result {
namespace {

/// How far a kernel got, in rising order.
enum class Reach { kNeverLaunched, kRefused, kLaunched, kRan, kChecked };

constexpr std::array kReasonsByReach{"it was never launched", "its launch was refused",
                                     "it was launched, but did not run to its end",
                                     "it ran, but the program's output was not judged"};

Reach reach_of(const ProgramKernel& kernel, const Cell& cell) {
  if (kernel.state == ProgramKernel::State::kNeverLaunched) return Reach::kNeverLaunched;
  // Only a launch that is accepted says which code it runs.
  if (kernel.state == ProgramKernel::State::kLaunched)
    return kernel.code.empty() ? Reach::kRefused : Reach::kLaunched;
  return cell.was_compared() || cell.fails_gate() ? Reach::kChecked : Reach::kRan;
}

std::string program_of(const Cell& cell) {
  const CellKey& key = cell.key;
  return key.build == kOnlyVariant ? key.label() : key.label() + "/" + key.build;
}

TargetReadiness row_of(const Cell& first, const std::vector<Cell>& cells) {
  std::map<std::pair<std::string, std::string>, std::pair<Reach, bool>> kernels;
  std::set<std::string> programs;
  for (const Cell& cell : cells) {
    if (cell.key.gpu != first.key.gpu || cell.app() == nullptr) continue;
    programs.insert(program_of(cell));
    for (const ProgramKernel& kernel : cell.app()->kernels) {
      auto& [reach, failed] = kernels[{program_of(cell), kernel.name}];
      reach = std::max(reach, reach_of(kernel, cell));
      failed |= kernel.failed && cell.fails_gate();
    }
  }
  TargetReadiness row{
      .target = first.key.target_name(), .kernels = kernels.size(), .gpu = first.key.gpu};
  for (const auto& [key, state] : kernels) {
    const auto& [program, name] = key;
    row.failed += state.second ? 1 : 0;
    if (state.first == Reach::kChecked) continue;
    row.unchecked.push_back({programs.size() > 1 ? program + ": " + name : name,
                             kReasonsByReach.at(static_cast<std::size_t>(state.first))});
  }
  row.checked = row.kernels - row.unchecked.size();
  return row;
}

}  // namespace

bool program_was_right(const Cell& cell) {
  const auto is_of_output = [](Verdict verdict) {
    return (is_wrong_output(verdict) && verdict != Verdict::kOutOfBounds) ||
           verdict == Verdict::kWrongPath;
  };
  return cell.key.is_posed() && cell.app() != nullptr && cell.app()->ran_a_kernel() &&
         cell.was_compared() && std::ranges::none_of(cell.verdicts(), is_of_output);
}

std::vector<TargetReadiness> assess_programs(const std::vector<Cell>& cells) {
  std::vector<TargetReadiness> rows;
  std::set<std::string> seen;
  for (const Cell& cell : cells) {
    if (cell.key.is_posed() && seen.insert(cell.key.gpu).second)
      rows.push_back(row_of(cell, cells));
  }
  return rows;
}

}  // namespace ptxgate::inline result
