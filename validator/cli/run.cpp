#include <algorithm>
#include <iostream>

#include "cli/gate_options.hpp"
#include "cli/reporting.hpp"
#include "cli/shared_options.hpp"
#include "compare/compare.hpp"
#include "gate/gate.hpp"
#include "gate/plan/shard.hpp"
#include "support/hash.hpp"

namespace ptxgate::cli {
namespace {

constexpr const char* kRunUsage = R"(Usage: ptxgate run [SUITE...] [OPTION...]

Builds each kernel as a fatbin, as embedded PTX and through NVRTC, runs each with and without
CUDA_FORCE_PTX_JIT, and checks the output against a CPU reference. It also interprets the PTX on the
CPU, which needs no GPU and finds races. SUITE is a ptxgate.toml, its folder or a bundle; with none,
the built-in suite.

  ptxgate run --require-gpu --junit gate.xml
  ptxgate run kernels/ --archs "80-real;90" --target "RTX 5090" --filter 'axpy/*/forced/*'
  ptxgate run kernels/ --timing thorough --baseline last-release.json
  ptxgate run cuda12.bundle cuda13.bundle --device all --driver-dir /usr/local/cuda/compat)";

std::vector<Option> run_options() {
  return with_build_options({
      {"filter", "GLOB", "only cells whose name, or whose kernel's name, matches", true},
      {"evidence", "LIST",
       "any of gpu, cpu and static (default: all); if you list cpu, the PTX levels that the GPU "
       "runs are interpreted too"},
      {"cpu-budget", "N",
       "instructions that the interpreter may spend on a case, up to 10^11 (default: 3000000000)"},
      {"require-gpu", "", "exit with 3 unless cells ran on a GPU"},
      require_checked_option(),
      {"device", "LIST", "the GPUs to use: 0,2 or all (default: 0)"},
      {"driver-dir", "DIR", "also run on this forward-compatibility driver", true},
      {"seed", "N", "for the input data (default: 1)"},
      {"timing", "EFFORT", "quick or thorough (default: quick)"},
      {"cold-l2", "", "empty the L2 cache before each launch"},
      {"baseline", "OLD.json",
       "also fail if fewer cells are checked, or kernels are slower, than in this result"},
      slowdown_option(),
      {"isolate", "cell", "give every GPU cell a new process"},
      {"shard", "I/N",
       "split the kernels into N parts and run part I; 'auto' takes I and N from Slurm or GitLab"},
      {"save-failures", "DIR", "save the buffers of each wrong result as .npy"},
      {"list", "", "print the cells' names and run nothing"},
  });
}

/// Says which cells of the baseline this run should have. A cell that the command line leaves out
/// is not lost coverage. A kernel that is gone from the suite is, and shard 1 reports it.
compare::Scope scope_of_run(const gate::GateOptions& options,
                            const std::set<std::string>& whole_suite,
                            const std::optional<Shard>& shard) {
  std::set<std::string> own;
  if (shard) own.insert(shard->kernels.begin(), shard->kernels.end());
  return [&, own](const Cell& old) {
    if (!shard || !options.selects(old)) return options.selects(old);
    return whole_suite.contains(old.key.subject.name) ? own.contains(old.key.subject.name)
                                                      : shard->index == 1;
  };
}

}  // namespace

ExitCode run_command(const Invocation& invocation) {
  const auto arguments = Arguments::parse(invocation.arguments, kRunUsage, run_options());
  if (!arguments) return kExitPass;
  const gate::GateOptions options = read_gate_options(*arguments, invocation.program);
  const double threshold = read_slowdown(*arguments);
  const std::string baseline_file = arguments->text("baseline");
  if (arguments->has("threshold") && baseline_file.empty())
    throw InputError("--threshold needs a --baseline");
  const Reporting reporting(*arguments);
  gate::Inputs inputs = read_gate_inputs(*arguments, options);
  std::set<std::string> whole_suite;
  for (const auto& kernel : inputs.suite) whole_suite.insert(kernel.name);
  Results results = start_results("run");
  if (arguments->has("shard"))
    results.shard =
        gate::take_share(inputs.suite, arguments->text("shard"), options, !arguments->has("list"));
  std::optional<Results> baseline;
  if (!baseline_file.empty())
    compare::require_comparable(baseline.emplace(compare::read_comparable(baseline_file)),
                                baseline_file, false, options.cold_l2);
  if (baseline && results.shard)
    results.shard->options["the baseline's checksum"] = digest(read_file(baseline_file));
  if (arguments->has("list")) {
    const gate::GateRun planned(inputs, options, results);
    for (const auto& cell : results.cells) std::cout << cell.name << '\n';
    return kExitPass;
  }
  std::optional<gate::GateRun> gate;
  reporting.attempt(results, [&] {
    gate::GateRun& run = gate.emplace(inputs, options, results);
    Reporting::print_heading(results);
    run.judge_cells();
  });
  if (gate) gate->add_reproduce_commands();
  gate.reset();
  if (baseline && results.problems.empty())
    compare::compare_runs(*baseline, baseline_file, threshold, results,
                          scope_of_run(options, whole_suite, results.shard));
  return reporting.finish(results);
}

}  // namespace ptxgate::cli
