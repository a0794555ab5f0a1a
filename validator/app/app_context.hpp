#pragma once

#include <functional>

#include "app/outputs/output_judge.hpp"
#include "app/run/loaded_code.hpp"

// What the runs on a GPU and the runs as named GPUs have in common.
namespace ptxgate::app {

/// What all the runs of one application share.
struct AppContext {
  const Application& app;
  Executor executor;
  LoadedCode code;
  fs::path save_failures;
  std::function<void(const Cell&)> on_run;
  std::set<std::string> warnings;
  Strings problems;
  bool compared_anything = false;
  std::map<std::string, bool> has_results;  ///< By output: whether its `results` matched a line.
  bool warned_of_errors = false;
};

/// The planned cell with what was measured of its run, and no verdict yet.
Cell measured_cell(AppContext& context, const AppCell& planned, const Execution& run,
                   const std::string& agreement);

/// Keeps the run's outputs in a folder under `parent`, and notes that in the cell.
void save_outputs(const Execution& run, Cell& cell, const fs::path& parent);

/// Nothing if the reference ended well and wrote every output.
std::optional<Outcome> judge_reference(const Application& app, const Execution& reference);
std::string describe_failed_reference(const Application& app, const Execution& reference,
                                      const Outcome& failure);

/// What to do about an output that differs from run to run.
std::string cures_for_instability(const Application& app);

void warn_of_uncompared(AppContext& context, const std::set<std::string>& changed);
void warn_of_weak_outputs(AppContext& context, const Strings& outputs);

}  // namespace ptxgate::app
