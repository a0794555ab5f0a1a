#include "helpers/sample_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>

namespace ptxgate::test {
namespace {

constexpr const char* kToolkit = "13.0.88";
constexpr const char* kDriver = "580.65.06";

/// Eighteen launches at 7 ms with spikes to 9, then 3 ms.
timing::Series settling_series() {
  timing::Series series{.warm_up = 18,
                        .shape = timing::SeriesShape::kSteady,
                        .median_ms = 3,
                        .low_ms = 2.98,
                        .high_ms = 3.02,
                        .spread = 0.01};
  for (int launch = 0; launch < 60; ++launch)
    series.samples_ms.push_back(launch >= 18      ? 2.98 + 0.01 * (launch % 5)
                                : launch % 7 == 3 ? 9
                                                  : 7);
  return series;
}

Cell& add_cell(Results& results, const std::string& kernel, const char* variant, const char* jit,
               Evidence evidence, const char* target) {
  Cell& cell = results.cells.emplace_back();
  cell.conclude({Verdict::kPass});
  cell.name = fmt::format("{}/n=1/{}/{}/{}/{}", kernel, variant, jit, name_of(evidence), target);
  cell.key.subject.name = kernel;
  cell.key.case_name = "n=1";
  cell.key.variant = Variant::named(variant);
  if (!cell.key.variant) cell.key.build = variant;
  cell.key.jit = from_name<JitMode>(jit).value_or(JitMode::kOff);
  cell.key.toolkit = kToolkit;
  cell.key.target = parse_target(target);
  cell.key.evidence = evidence;
  return cell;
}

void measure(Cell& cell) {
  const bool compiled = cell.key.variant_name() == "ptx-80" || cell.key.jit_name() == "forced";
  cell.key.driver = kDriver;
  cell.key.device = 0;
  facts_of(cell).path = {compiled ? "compute_80" : "sm_90", compiled};
  facts_of(cell).resources = {32, 1024, 0, 0.5, "registers", 1.5};
  facts_of(cell).timing = {.compile_ms = 400,
                           .load_ms = compiled ? 50 : 0.25,
                           .warm_load_ms = 0.2,
                           .first_launch_ms = 7,
                           .kernel_ms = 3,
                           .loads_ms = std::vector{50.0},
                           .busy_host = false,
                           .series = settling_series(),
                           .clock = KernelClock::kEvents,
                           .card = CardState{1980, 2619, {}},
                           .relative_to_fatbin = 1,
                           .gb_per_s = 100,
                           .of_copy_rate = 0.04,
                           .fastest_block_size = 256};
}

}  // namespace

Results sample_run(std::size_t kernels) {
  Results results = start_results("run");
  Environment& environment = results.environment;
  environment.toolkits = {{.version = kToolkit, .nvrtc = kToolkit}};
  environment.gpus = {{.name = "Sample GPU",
                       .target = "sm_90",
                       .driver = kDriver,
                       .cuda = "13.0",
                       .multiprocessors = 132,
                       .cores_per_multiprocessor = 128,
                       .copy_gb_per_s = 2500,
                       .timer = timing::TimerCheck{},
                       .driver_costs = {{"launch", {0.0045, 0.004, 0.005}}}}};
  environment.stages = {{"building", 2, true}, {"GPU", 1, false}};
  for (std::size_t index = 0; index < kernels; ++index) {
    const std::string kernel = fmt::format("k{}", index);
    for (const char* variant : {"fatbin", "ptx-80", "nvrtc-cubin"}) {
      for (const char* jit : {"off", "forced"})
        measure(add_cell(results, kernel, variant, jit, Evidence::kGpu, "sm_90"));
    }
    facts_of(add_cell(results, kernel, "ptx-100", "off", Evidence::kCpu, "sm_100")).instructions =
        1000;
    add_cell(results, kernel, "fatbin", "off", Evidence::kStatic, "sm_90");
    for (const char* variant : {"fatbin", "ptx-80"})
      add_cell(results, kernel, variant, "off", Evidence::kStatic, "sm_120");
  }
  return results;
}

Results sample_app(const std::string& name) {
  Results results = sample_run(0);
  results.command = "app";
  AppRecord record{.name = name,
                   .baseline = "old/off",
                   .fastest = "old/off",
                   .targets = {"sm_120"},
                   .findings = {name + " fails exactly with library set new and forced JIT."},
                   .files = {{"/lib/" + name, 2, 1, 1, "compute_80", {{"sm_120", 1}}, {"future"}}}};
  for (const std::string set : {"old", "new"}) {
    for (const std::string jit : {"off", "forced"}) {
      Cell& cell = add_cell(results, name, set.c_str(), jit.c_str(), Evidence::kGpu, "sm_90");
      const AppUsage used{jit == "off" ? 1 : 1.5, 0.5, 0.25, 1U << 20U};
      cell.key.subject.kind = Subject::Kind::kApplication;
      cell.payload =
          AppRun{used, "", set, name, "exited with status 0", "identical", 1, 4096, {name}};
      if (set == "new" && jit == "forced") cell.conclude({Verdict::kGarbage, "NaN in line 3"});
      record.totals.push_back({used, set, jit, cell.passed()});
    }
  }
  results.app = {{record}, 1U << 30U};
  return results;
}

Cell& cell_named(Results& results, const std::string& pattern) {
  const auto found =
      std::ranges::find_if(results.cells, [&](const Cell& cell) { return cell.matches(pattern); });
  BOOST_TEST_REQUIRE((found != results.cells.end()), "no cell matches " << pattern);
  return *found;
}

void spoil(Cell& cell) {
  const WrongElement element{7, "2.5", "2", 4096};
  cell.conclude({Verdict::kMismatch, "2 of 100 elements of 'y' are wrong", "a line of the log",
                 Difference{"y", 2, 100, element, element}});
  if (cell.app() == nullptr)
    facts_of(cell).blame = {Culprit::kDriverJit, kDriver, {"right at level 0"}};
  cell.reproduce = "ptxgate run --filter " + cell.name;
  cell.saved = "saved";
}

void add_comparison(Results& results) {
  RunComparison comparison{.baseline = "old.json",
                           .threshold_percent = 5,
                           .environment = {"driver 575.51.03 -> 580.65.06"},
                           .conclusion = "The time went to kernels"};
  for (auto& cell : results.cells) {
    cell.change = cell.fails_gate() ? Change::kNewFailure : Change::kSame;
    if (!cell.kernel().timing) continue;
    comparison.timings.push_back(
        comparison.timings.empty()
            ? TimingChange{cell.name,
                           TimePart::kKernel,
                           1.5,
                           3,
                           timing::Trend::kSlower,
                           {"registers 16 -> 32"}}
            : TimingChange{cell.name, TimePart::kKernel, 3, 3, timing::Trend::kSame, {}});
  }
  results.comparison = comparison;
}

void put_everywhere(Results& results, const std::string& text) {
  spoil(results.cells.front());
  for (auto& cell : results.cells) {
    // A stored variant that is not known is kept as text.
    cell.key.build = cell.key.variant_name();
    cell.key.variant.reset();
    for (std::string* field : {&cell.name, &cell.key.subject.name, &cell.key.case_name,
                               &cell.key.build, &cell.key.toolkit, &cell.key.driver, &cell.message,
                               &cell.log, &cell.reproduce, &cell.saved})
      *field += text;
  }
  results.cells.back().verdict = Verdict::kSkipped;
  results.cells.at(1).verdict = Verdict::kCrash;
  results.cells.at(1).excuse = {.reason = text};
  facts_of(results.cells.at(2)).is_canary = true;
  facts_of(results.cells.at(2)).known_defect = {text, text, DefectState::kFixed};
  results.warnings = results.problems = {text};
  results.waivers = {{text, Verdict::kCrash, text, text, text, Waiver::State::kExpired}};
  GpuRecord& gpu = results.environment.gpus.front();
  gpu.name = gpu.driver = gpu.cuda = text;
  gpu.timer = {.problem = text};
  gpu.driver_costs[text] = {};
  results.environment.stages.front().name = results.environment.started = text;
  results.environment.toolkits.front() = {text, text, text, text, text};
  results.files.emplace_back().path = "lib" + text;
  results.comparison = {
      text, 5, {text}, {{text, TimePart::kJit, 1, 2, timing::Trend::kSlower, {text}}}, text};
}

}  // namespace ptxgate::test
