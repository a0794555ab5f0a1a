#include "helpers/planted_faults.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

void check_canary(const Cell& cell) {
  BOOST_TEST(cell.kernel().known_defect.has_value(), cell.name);
  if (cell.passed()) return;
  const char* assembler = cell.key.variant_name() == "nvrtc-cubin" ? "nvrtc" : "ptxas";
  BOOST_TEST(name_of(cell.kernel().blame.value_or(Blame{}).component) ==
             (cell.kernel().path.value_or(PathTaken{}).compiled ? "driver-jit" : assembler));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(gpu_builtin_suite, Workspace)

BOOST_AUTO_TEST_CASE(no_false_alarm_over_five_seeds_and_every_path_is_proved) {
  if (!has_gpu()) return;
  std::map<std::string, bool> was_fixed;
  for (const char* seed : {"1", "2", "3", "4", "5"}) {
    const Run run = ptxgate({"run", "--require-gpu", "--evidence", "gpu", "--seed", seed}, {});
    BOOST_TEST(run.exit_code == 0, run.output);
    BOOST_TEST(!contains(join(run.results.warnings, "\n"), "proves little"), run.output);
    const Target gpu = parse_target(run.results.environment.gpus.at(0).target);
    for (const auto& kernel : read_suites({})) {
      const bool ran = run.verdicts(kernel.label() + "/*") != "skipped";
      BOOST_TEST(ran == kernel.build.suits(gpu), kernel.label());
    }
    for (const auto& cell : run.cells("*")) {
      if (cell.verdict == Verdict::kSkipped) continue;
      if (cell.kernel().is_canary) {
        check_canary(cell);
        BOOST_TEST(was_fixed.try_emplace(cell.name, cell.passed()).first->second == cell.passed(),
                   cell.name << " shows its defect under some seeds only");
      } else {
        check_proved(cell);
        BOOST_TEST((cell.kernel().timing.value_or(Timing{}).clock == KernelClock::kEvents),
                   cell.name);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(the_driver_encodes_the_tensor_maps_of_a_manifest) {
  if (!has_gpu()) return;
  const Run run = ptxgate({"run", "fixtures/tensor_maps"}, {});
  BOOST_TEST(run.exit_code == 0, run.output);
  const bool is_hopper = run.results.environment.gpus.at(0).target == "sm_90";
  // The manifest leaves NVRTC out.
  for (const char* cells : {"*/fatbin/*/gpu/*", "*/ptx-90a/*/gpu/*"})
    BOOST_TEST(run.verdicts(cells) == (is_hopper ? "pass" : "skipped"), run.output);
}

BOOST_AUTO_TEST_SUITE_END()
