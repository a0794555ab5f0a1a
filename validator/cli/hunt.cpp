#include "hunt/hunt.hpp"

#include <fmt/format.h>

#include <random>

#include "cli/reporting.hpp"
#include "cli/shared_options.hpp"

namespace ptxgate::cli {
namespace {

constexpr const char* kHuntUsage = R"(Usage: ptxgate hunt -o DIR [OPTION...]

Searches ptxas and the driver's JIT for miscompilations. It generates well-defined PTX, runs it on
the GPU and in the interpreter, and reduces each program on which they differ. DIR gets a suite for
'ptxgate run', a summary, and a bug report for each defect. With no GPU it finds only crashes.

  ptxgate hunt --seconds 300 -o found/
  ptxgate run found/ --toolkit /opt/cuda-13.2 --driver-dir compat/)";

std::vector<Option> hunt_options() {
  return Reporting::with_options({
      {"output,o", "DIR", "a new or empty folder for what is found"},
      {"seconds", "N", "how long to search (default: 300)"},
      {"programs", "N", "stop sooner, after this many programs"},
      {"seed", "N", "for the programs and their input (default: a new one each time)"},
      {"only", "TOOL", "ptxas or driver-jit (default: both)"},
      {"toolkit", "DIR", "the CUDA toolkit whose ptxas is tested (default: as for run)"},
      {"driver-dir", "DIR", "use this forward-compatibility driver, and not the installed one"},
      {"device", "N", "the GPU to use (default: 0)"},
      {"target", "GPU", "what ptxas compiles for if there is no GPU (default: sm_90)"},
      {"require-gpu", "", "exit with 3 if there is no GPU"},
      {"timeout", "S", "seconds for each compilation and launch of a batch (default: 10)"},
      {"jobs", "N", "batches to try at once (default: one for each core)"},
  });
}

void protect_findings(const Arguments& arguments, const fs::path& output) {
  for (const char* own : {"summary.md", "ptxgate.toml"}) {
    const std::string report = Reporting::option_that_writes(arguments, output / own);
    if (!report.empty())
      throw InputError(
          fmt::format("--{}: the hunt writes {} itself; name another file", report, own));
  }
}

hunt::HuntOptions read_hunt_options(const Arguments& arguments, const std::string& program) {
  if (!arguments.operands().empty())
    throw InputError("hunt takes no '" + arguments.operands().front() + "'; see --help");
  hunt::HuntOptions options{.output = arguments.text("output"), .program = program};
  if (options.output.empty())
    throw InputError("name a folder for the findings with -o; see --help");
  protect_findings(arguments, options.output);
  options.seconds = arguments.number("seconds", 0.001, kLongestTimeout, options.seconds);
  options.programs = arguments.integer("programs", 1, UINT64_MAX, options.programs);
  options.seed = arguments.integer("seed", 0, UINT64_MAX, std::random_device()());
  options.jobs = read_jobs(arguments);
  // With less, a busy machine could pass for an assembler that hangs.
  options.timeout = arguments.number("timeout", 1, kLongestTimeout, options.timeout);
  options.toolkit = arguments.text("toolkit");
  options.driver_folder = arguments.text("driver-dir");
  options.device = static_cast<int>(arguments.integer("device", 0, UINT16_MAX, 0));
  options.require_gpu = arguments.has("require-gpu");
  for (const char* name : {"toolkit", "driver-dir", "device"})
    arguments.repeat(name, options.repeated_options);
  const std::vector<Target> targets = read_targets(arguments);
  if (targets.size() > 1) throw InputError("--target: a hunt has one target");
  if (!targets.empty()) options.target = targets.front();
  if (arguments.has("only")) {
    const auto tool = from_name<Culprit>(arguments.text("only"));
    options.uses_ptxas = tool == Culprit::kPtxas;
    options.uses_jit = tool == Culprit::kDriverJit;
    if (!options.uses_ptxas && !options.uses_jit)
      throw InputError("--only: choose ptxas or driver-jit, not '" + arguments.text("only") + "'");
  }
  return options;
}

}  // namespace

ExitCode hunt_command(const Invocation& invocation) {
  const auto arguments = Arguments::parse(invocation.arguments, kHuntUsage, hunt_options());
  if (!arguments) return kExitPass;
  const hunt::HuntOptions options = read_hunt_options(*arguments, invocation.program);
  const Reporting reporting(*arguments);
  Results results = start_results("hunt");
  reporting.attempt(results, [&] {
    hunt::run_hunt(options, results, [&] { Reporting::print_heading(results); });
  });
  return reporting.finish(results);
}

}  // namespace ptxgate::cli
