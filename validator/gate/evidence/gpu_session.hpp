#pragma once

#include <map>

#include "gate/build/prepared_kernel.hpp"
#include "gate/evidence/cell_timing.hpp"
#include "gate/evidence/judged.hpp"

namespace ptxgate::gate {

/// A GPU cell on its way through a worker.
struct GpuRun {
  const PlannedCell* planned = nullptr;
  const Selection* selection = nullptr;
  gpu::CellRequest request;
  Judged judged;
  bool repeatable = false;
};

/// Runs the cells of one kernel and toolkit on their GPUs, and proves their paths.
class GpuSession {
 public:
  /// Workers keep their modules loaded until they are given one from another `images` folder.
  GpuSession(const PreparedKernel& prepared, const GateOptions& options, fs::path images)
      : builder_(*prepared.plan->builder),
        prepared_(prepared),
        options_(options),
        images_(std::move(images)) {}

  /// Returns what `run` needs. If the cell cannot be loaded, it already has its verdict.
  GpuRun set_up(const PlannedCell& planned);

  /// Gives the run its verdict. `data_folder` holds its case's files.
  void run(GpuRun& run, const fs::path& data_folder, bool busy_host);

  /// The outcome of a cell that has run, with its assembler or JIT at optimisation level 0.
  Outcome run_unoptimised(const GpuRun& run);

 private:
  /// An artefact in its file, and what one GPU takes from it in one JIT mode.
  struct Module {
    Selection selection;
    fs::path file;
    std::optional<double> compile_ms;
    Strings own_variables;  ///< Those that are restored before each run.
  };

  Module module_of(const Artefact& artefact, Target target, JitMode jit) const;
  void describe_module(gpu::CellRequest& request, const Module& module) const;
  Outcome explain_missing_image(const PlannedCell& planned, const Selection& selection) const;
  gpu::CellReply send(const Site& site, JitMode jit, const gpu::CellRequest& request) const;

  toolkit::Builder& builder_;
  const PreparedKernel& prepared_;
  const GateOptions& options_;
  fs::path images_;
  std::map<std::tuple<Variant, Target, JitMode>, Module> modules_;
};

}  // namespace ptxgate::gate
