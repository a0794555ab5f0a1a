#pragma once

#include <functional>
#include <tuple>

#include "report/model/panel.hpp"
#include "result/results.hpp"

// How the sections take many cells together.
namespace ptxgate::report {

using Cells = std::vector<const Cell*>;
using CellText = std::function<std::string(const Cell&)>;

Cells cells_where(const Results& results, const std::function<bool(const Cell&)>& is_wanted);

/// A group for each value of `key_of`, in the order of first appearance.
std::vector<Cells> grouped(const Cells& cells, const CellText& key_of);

/// The texts that `text_of` gives for these cells, without repeats and without the empty one.
Strings distinct(const Cells& cells, const CellText& text_of);

inline std::string label_of(const Cell& cell) {
  return cell.key.label();
}
inline std::string case_of(const Cell& cell) {
  return cell.key.case_name;
}
inline std::string label_and_case(const Cell& cell) {
  return label_of(cell) + "/" + case_of(cell);
}
inline std::string variant_of(const Cell& cell) {
  return cell.key.variant_name();
}
inline std::string gpu_of_pose(const Cell& cell) {
  return cell.key.gpu;
}
inline bool is_canary(const Cell& cell) {
  return cell.kernel().is_canary;
}
inline bool is_posed(const Cell& cell) {
  return cell.key.is_posed();
}
inline bool is_posed_by_gpu(const Cell& cell) {
  return cell.key.evidence == Evidence::kPosed;
}
inline bool is_posed_by_interpreter(const Cell& cell) {
  return is_posed(cell) && !is_posed_by_gpu(cell);
}
inline std::string verdict_of(const Cell& cell) {
  return std::string(name_of(cell.verdict));
}

Tally tally_of(const Cells& cells);
Standing standing_of(const Cells& cells);

/// A grid has a column for each target of a static cell, and for each variant of any other.
std::string column_name(const Cell& cell);
std::tuple<std::optional<Target>, Variant> column_rank(const Cell& cell);

/// Gives `panel` a row and a column for each text that `row_of` and `column_of` give.
Panel cross_table(Panel panel, const Cells& cells, const CellText& row_of,
                  const CellText& column_of, const std::function<Entry(const Cells&)>& entry_of);

/// What a cell was built and run with. Reports never mix the cells of two setups in one figure.
struct Setup {
  Evidence evidence = Evidence::kStatic;
  std::string toolkit;
  std::string gpu;     ///< "device 0 (sm_90)", or the product that a program ran as.
  std::string driver;  ///< Empty unless a GPU ran it.

  /// "device 0 (sm_90), driver 580.65.06, toolkit 13.0.88"
  std::string name() const;
  auto operator<=>(const Setup&) const = default;
};

Setup setup_of(const Cell& cell, const Environment& environment);

/// The parts that are not empty.
std::string join_present(Strings parts, std::string_view separator);

/// The first of many names, and how many more there are.
std::string some_of(Strings names);

/// The same for kernels, but a count and a few examples if their names would fill a screen.
std::string some_kernels(const Strings& names);

/// "3 waived", or nothing for a count of 0.
std::string count_if_any(std::size_t count, std::string_view what);

}  // namespace ptxgate::report
