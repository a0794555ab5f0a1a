#include "cli/gate_options.hpp"

#include <algorithm>

#include "cli/reporting.hpp"
#include "cli/shared_options.hpp"

namespace ptxgate::cli {
namespace {

/// These options take effect when a bundle is built, so `run` cannot apply them to one.
constexpr std::array kBuiltIn{"archs", "target", "include", "define", "nvcc-option"};

std::set<Evidence> read_evidence(const Arguments& arguments) {
  std::set<Evidence> kinds;
  for (const auto& name : arguments.list("evidence")) {
    const auto kind = from_name<Evidence>(lower_case(trim(name)));
    if (!kind || kind == Evidence::kPosed)
      throw InputError("--evidence: choose from gpu, cpu and static, not '" + name + "'");
    kinds.insert(*kind);
  }
  return kinds;
}

std::vector<int> read_devices(const Arguments& arguments) {
  if (!arguments.has("device")) return {0};
  std::vector<int> devices;
  if (lower_case(trim(arguments.text("device"))) == "all") return devices;
  for (const auto& name : arguments.list("device")) {
    const auto index = parse_integer<std::uint16_t>(trim(name));
    if (!index)
      throw InputError("--device: '" + name +
                       "' must be all, or GPU numbers such as 0,2; GPUs are numbered as "
                       "CUDA_VISIBLE_DEVICES lists them");
    if (std::ranges::count(devices, *index) == 0) devices.push_back(*index);
  }
  return devices;
}

bool read_thoroughness(const Arguments& arguments) {
  const std::string effort = lower_case(trim(arguments.text("timing")));
  if (effort.empty() || effort == "quick" || effort == "thorough") return effort == "thorough";
  throw InputError("--timing: choose quick or thorough, not '" + effort + "'");
}

gate::RealBuild read_real_build(const Arguments& arguments) {
  gate::RealBuild real{.sources = arguments.all("compiled-source")};
  for (const auto& name : arguments.list("allow-drift")) {
    const std::string key = lower_case(trim(name));
    if (key != "source" && key != "defines" && key != "options" && key != "include")
      throw InputError("--allow-drift: choose from source, defines, options and include, not '" +
                       name + "'");
    real.allowed.push_back(key);
  }
  if (real.sources.empty() && !real.allowed.empty())
    throw InputError("--allow-drift needs a --compiled-source");
  return real;
}

}  // namespace

std::vector<Option> with_build_options(const std::vector<Option>& others) {
  std::vector<Option> options{
      {"archs", "LIST", R"(the architectures to compile for: "80-real;90" or "8.0 9.0+PTX")"},
      {"target", "GPU", "a GPU that the code must work on: sm_120, 12.0, H100, future", true},
      {"toolkit", "DIR",
       "a CUDA toolkit (default: the first nvcc on PATH, in CUDA_HOME, CUDA_PATH or "
       "/usr/local/cuda, or in the active Python or conda environment)",
       true},
      {"include,I", "DIR", "add a folder of headers to every kernel", true},
      {"define,D", "NAME=VALUE", "add a macro to every kernel", true},
      {"nvcc-option", "WORD", "add an option to every kernel, as --nvcc-option=-lineinfo", true},
      {"compiled-source", "FILE",
       "a file that your build compiles with exactly these folders, macros and options; refuse a "
       "manifest that builds anything else",
       true},
      {"allow-drift", "LIST",
       "keys that may differ from that build: any of source, defines, options and include"},
      {"timeout", "S",
       "seconds for each compilation for one architecture, and for each module load, launch and "
       "call of the reference (default: 120)"},
      {"jobs", "N", "compilers or interpreters to run at once (default: one for each core)"},
      {"cache-dir", "DIR",
       "where compiled code is kept (default: $XDG_CACHE_HOME/ptxgate, or ~/.cache/ptxgate)"},
      {"cache-size", "MIB", "the size limit of the cache (default: 2048)"}};
  options.insert(options.end(), others.begin(), others.end());
  return Reporting::with_options(options);
}

gate::GateOptions read_gate_options(const Arguments& arguments, const std::string& program) {
  constexpr unsigned kMibShift = 20;
  constexpr std::uint64_t kMostCacheMib = 1U << 30U;
  constexpr std::uint64_t kLargestBudget = 100'000'000'000;
  gate::GateOptions options;
  if (arguments.has("archs"))
    options.archs =
        Arguments::naming("archs", [&] { return parse_archs(arguments.text("archs")); });
  options.targets = read_gpus(arguments);
  if (arguments.has("evidence")) options.evidence = read_evidence(arguments);
  options.filters = arguments.all("filter");
  options.interpret_every_level =
      arguments.has("evidence") || contains(join(options.filters, " "), "/cpu/");
  options.cpu_budget = arguments.integer("cpu-budget", 1, kLargestBudget, options.cpu_budget);
  if (arguments.has("cpu-budget")) options.cpu_bytes = options.cpu_unweighed = options.cpu_budget;
  for (const auto& folder : arguments.all("toolkit")) options.toolkits.emplace_back(folder);
  for (const auto& folder : arguments.all("driver-dir"))
    options.driver_folders.emplace_back(folder);
  options.cache_bytes =
      arguments.integer("cache-size", 1, kMostCacheMib, toolkit::Cache::kDefaultLimit >> kMibShift)
      << kMibShift;
  options.cache = arguments.has("cache-dir") ? fs::path(arguments.text("cache-dir"))
                                             : toolkit::Cache::default_folder();
  options.save_failures = arguments.text("save-failures");
  options.seed = arguments.integer("seed", 0, UINT64_MAX, options.seed);
  options.timeout = read_timeout(arguments, options.timeout);
  options.jobs = read_jobs(arguments);
  options.devices = read_devices(arguments);
  options.thorough = read_thoroughness(arguments);
  options.cold_l2 = arguments.has("cold-l2");
  options.require_gpu = arguments.has("require-gpu");
  options.strict = arguments.has("strict");
  options.isolate_cells = arguments.has("isolate");
  if (options.isolate_cells && arguments.text("isolate") != "cell")
    throw InputError("--isolate: the only choice is 'cell'");
  for (const std::string name : {"require-gpu", "driver-dir"}) {
    if (arguments.has(name) && !options.evidence.contains(Evidence::kGpu))
      throw InputError("--" + name + " needs gpu in --evidence");
  }
  if (!options.save_failures.empty()) require_writable(options.save_failures / "buffer.npy");
  options.program = program;
  for (const char* name : kBuiltIn) arguments.repeat(name, options.repeated_build_options);
  arguments.repeat("toolkit", options.repeated_build_options);
  for (const char* name : {"device", "driver-dir", "timeout", "cpu-budget", "timing", "cold-l2"})
    arguments.repeat(name, options.repeated_options);
  return options;
}

gate::Inputs read_gate_inputs(const Arguments& arguments, const gate::GateOptions& options) {
  gate::Inputs inputs = gate::read_inputs(
      arguments.operands(),
      {arguments.all("include"), arguments.all("define"), arguments.all("nvcc-option")},
      read_real_build(arguments), options);
  if (inputs.bundles.empty()) return inputs;
  const auto refuse = [&](const std::string& option) {
    if (arguments.has(option))
      throw InputError("--" + option + " cannot change " + inputs.bundles.begin()->first +
                       ", which is already built; give it to ptxgate build");
  };
  std::ranges::for_each(kBuiltIn, refuse);
  refuse("compiled-source");
  if (!inputs.has_sources) refuse("toolkit");
  return inputs;
}

}  // namespace ptxgate::cli
