#pragma once

#include <span>

#include "app/app_context.hpp"

namespace ptxgate::app {

/// Runs and judges the cells of one input.
class InputJudge {
 public:
  /// Runs the reference, if there is one.
  InputJudge(AppContext& context, std::size_t input);

  /// Runs the cells of one build and library set, in the order of their modes, and returns them
  /// judged; returns none if the reference failed. With no reference, the first build whose plain
  /// runs pass gives the output that later ones are compared with.
  std::vector<Cell> judge_variant(std::span<const AppCell> cells);

 private:
  struct Runs;

  Runs run_all(std::span<const AppCell> cells);
  Outcome judge_output(const Execution& run, const Runs& runs, std::string& agreement);
  Outcome judge_run(const AppPoint& point, const Execution& run, const Runs& runs,
                    std::string& agreement);
  std::string doubt_path(const AppPoint& point, const Execution& run, const Runs& runs);
  std::vector<Cell> judge_cells(std::span<const AppCell> cells, const Runs& runs);
  void adopt_if_sound(Runs& runs);
  void warn(const Runs& runs);
  void warn_of_errors(const Cell& cell, const Runs& runs);

  AppContext& context_;
  const Application& app_;
  OutputJudge judge_;
  std::optional<Execution> standard_;
  std::string standard_name_;
  bool reference_failed_ = false;
};

}  // namespace ptxgate::app
