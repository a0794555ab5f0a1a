#include <fmt/format.h>

#include "helpers/captures.hpp"
#include "suite/manifest.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

/// The words "role type [rtol] [any] [varies]" of each part that a kernel's first launch writes.
std::string captured_rules(const Suite& kernels, const std::string& name) {
  const auto kernel = std::ranges::find(kernels, name, &Kernel::name);
  BOOST_TEST_REQUIRE((kernel != kernels.end()), name);
  std::set<std::string> rules;
  for (const Buffer& part : kernel->cases.front().buffers) {
    if (part.role == Role::kIn) continue;
    rules.insert(fmt::format("{} {}{}{}{}", name_of(part.role), name_of(part.type),
                             part.tolerance.rtol > 0 ? fmt::format(" {}", part.tolerance.rtol) : "",
                             part.any_order ? " any" : "",
                             part.varies ? fmt::format(" {}", name_of(*part.varies)) : ""));
  }
  return join({rules.begin(), rules.end()}, ", ");
}

std::uint64_t bytes_under(const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_capture, CaptureWorkspace)

BOOST_AUTO_TEST_CASE(launches_replay_on_every_level_and_a_wrong_expectation_fails) {
  const Run app =
      capture({program_to_capture(), "plain", "pointers", "variables", "sparse", "textures"});
  BOOST_TEST_REQUIRE(app.exit_code == 0, app.output);
  BOOST_TEST(bytes_under(suite) < 2U << 20U);
  const Suite kernels = read_suites({suite});
  BOOST_TEST(kernels.size() == 12);
  BOOST_TEST(kernels.at(0).cases.size() == 3);
  BOOST_TEST(kernels.at(1).cases.size() == 1, "equal launches are one case");
  BOOST_TEST(captured_rules(kernels, "axpy") == "inout f32 2e-06");
  BOOST_TEST(captured_rules(kernels, "approximate") == "out f32 0.0001");
  BOOST_TEST(captured_rules(kernels, "weigh") == "inout u32, out u32");

  const Run run = ptxgate({"run", suite, "--require-checked", "--warnings-as-errors"});
  BOOST_TEST(run.exit_code == 0, run.output);
  for (const char* level : {"sm_80", "sm_90"})
    BOOST_TEST(run.verdicts(fmt::format("*/cpu/{}/*", level)) == "pass");
  BOOST_TEST(run.verdicts("*/static/future/*") == "pass");

  const Strings planted{"approximate", "reverse", "weigh", "column", "resample"};
  for (const auto& kernel : planted) plant_wrong_expectation(kernel);
  const Run wrong = ptxgate({"run", suite, "--filter", "*/launch-1/*/cpu/sm_90/*"});
  for (const auto& cell : wrong.cells("*"))
    BOOST_TEST(cell.fails_gate() == (std::ranges::count(planted, cell.key.label()) > 0), cell.name);
}

BOOST_AUTO_TEST_CASE(a_fault_of_another_level_is_found) {
  BOOST_TEST_REQUIRE(capture({program_to_capture(), "faulty"}).exit_code == 0);
  const Run run = ptxgate({"run", suite});
  BOOST_TEST(run.exit_code == 1);
  BOOST_TEST(run.verdicts("*/cpu/sm_80/*") == "mismatch");
  BOOST_TEST(run.verdicts("*/cpu/sm_90/*") == "pass");
  CHECK_CONTAINS(run.cells("*/cpu/sm_80/*").front().message, "was captured as H100");
}

BOOST_AUTO_TEST_CASE(two_gpus_that_make_the_same_launch_share_one_expectation) {
  const Run app =
      capture({program_to_capture(), "faulty", "uneven"}, {"--as", "H100", "--as", "A100"});
  BOOST_TEST_REQUIRE(app.exit_code == 0, app.output);
  const Run run = ptxgate({"run", suite});
  BOOST_TEST(run.exit_code == 1);
  BOOST_TEST(run.verdicts("*/cpu/sm_90/*") == "pass");
  BOOST_TEST(run.verdicts("wrong_when_old/*/cpu/sm_80/*") == "mismatch");
  BOOST_TEST(run.verdicts("short_when_old/*/cpu/sm_80/*") == "unwritten");
  BOOST_TEST(run.verdicts("own_input/*/cpu/sm_80/*") == "pass");
  for (const Run* each : {&app, &run}) {
    BOOST_TEST_REQUIRE(each->results.warnings.size() == 1, each->output);
    for (const char* words : {"far_when_old wrote other output as A100", "than as H100"})
      CHECK_CONTAINS(each->results.warnings[0], words);
  }
}

BOOST_AUTO_TEST_CASE(an_unsteady_output_neither_passes_nor_fails_by_luck) {
  const Run app = capture({program_to_capture(), "unsteady"});
  CHECK_CONTAINS(app.output, "last_writer");
  const Suite kernels = read_suites({suite});
  BOOST_TEST(captured_rules(kernels, "total") == "inout f32 0.001");
  BOOST_TEST(captured_rules(kernels, "keep_odd") == "inout u32, inout u32 any");
  BOOST_TEST(captured_rules(kernels, "last_writer") == "inout u32 schedule");
  BOOST_TEST(captured_rules(kernels, "escape_times") == "inout u32 rounding");
  BOOST_TEST(captured_rules(kernels, "timed") == "out u32, scratch u8");
  BOOST_TEST(ptxgate({"run", suite, "--require-checked"}).exit_code == 0);

  for (const char* kernel : {"last_writer", "escape_times"}) plant_wrong_expectation(kernel);
  const Run unsure = ptxgate({"run", suite, "--require-checked"});
  BOOST_TEST(unsure.exit_code == 3, unsure.output);
  BOOST_TEST(unsure.verdicts("last_writer/*/cpu/*") == "skipped");
  CHECK_CONTAINS(unsure.cells("escape_times/*/cpu/*").front().message, "varies with rounding");

  BOOST_TEST_REQUIRE(capture({program_to_capture(), "unsteady"}).exit_code == 2,
                     "an edited suite is no capture");
  fs::remove_all(suite);
  capture({program_to_capture(), "unsteady"});
  plant_wrong_expectation("escape_times", 3000);
  BOOST_TEST(ptxgate({"run", suite, "--filter", "escape_times"}).exit_code == 1);
}

BOOST_AUTO_TEST_CASE(what_cannot_be_captured_is_named) {
  const Run app =
      capture({program_to_capture(), "refused", "large"}, {"--as", "H100", "--capture-limit", "2"});
  BOOST_TEST_REQUIRE(app.exit_code == 0, app.output);
  BOOST_TEST(bytes_under(suite) <= 2U << 20U);
  const Run run = ptxgate({"run", suite, "--evidence", "cpu"});
  BOOST_TEST(run.verdicts("through_own_pointer") == "pass");
  BOOST_TEST(run.verdicts("approximate") == "pass");
  for (const Run* each : {&app, &run}) {
    const std::string warnings = join(each->results.warnings, "\n");
    for (const char* warning :
         {"through_pointer was not captured, because it is given, or stores, a pointer to a",
          "takes_memory was not captured, because it keeps",
          "uses_memory was not captured, because it keeps",
          "tagged was not captured, because it uses memory to which no pointer",
          "idle was not captured, because it writes nothing",
          "axpy was not captured, because the capture would pass its limit of 2 MiB"})
      CHECK_CONTAINS(warnings, warning);
  }
}

BOOST_AUTO_TEST_CASE(a_launch_that_was_chosen_for_one_gpu_is_not_forced_on_another) {
  BOOST_TEST_REQUIRE(capture({program_to_capture(), "tuned", "by-gpu"}).exit_code == 0);
  const Run one = ptxgate({"run", suite});
  BOOST_TEST(one.exit_code == 0, one.output);
  BOOST_TEST(one.verdicts("cub::tuned/*/cpu/sm_80/*") == "skipped");
  CHECK_CONTAINS(join(one.results.warnings, "\n"),
                 "not checked for sm_80: the launch was chosen for other code");
  BOOST_TEST(ptxgate({"run", suite, "--target", "A100"}).verdicts("tile/*/static/*") ==
             "resource-limit");

  const Run app = capture({"sh", "-c", R"("$0" tuned && "$0" by-gpu)", program_to_capture()},
                          {"--as", "H100", "--as", "A100"});
  BOOST_TEST_REQUIRE(app.exit_code == 0, app.output);
  const Run both = ptxgate({"run", suite, "--require-checked"});
  BOOST_TEST(both.exit_code == 0, both.output);
  BOOST_TEST(both.cells("cub::tuned/*/cpu/*").size() == 2);
  BOOST_TEST(both.cells("tile/*/static/*").size() == 2);
}

BOOST_AUTO_TEST_CASE(relocatable_code_is_captured_and_bundled) {
  BOOST_TEST_REQUIRE(capture({relocatable_program()}).exit_code == 0);
  const fs::path bundle = folder / "capture.bundle";
  const Run build = ptxgate({"build", suite, "-o", bundle});
  BOOST_TEST_REQUIRE(build.exit_code == 0, build.output);
  for (const fs::path& operand : {suite, bundle}) {
    const Run run = ptxgate({"run", operand, "--require-checked"});
    BOOST_TEST(run.exit_code == 0, run.output);
    BOOST_TEST(run.cells("*/cpu/*").size() == 4);
    BOOST_TEST(run.verdicts("*/static/future/*") == "pass");
  }
}

BOOST_AUTO_TEST_CASE(only_a_capture_is_overwritten) {
  const Strings command{program_to_capture(), "faulty"};
  write("suite/notes.txt", "mine");
  const Run refused = capture(command);
  BOOST_TEST(refused.exit_code == 2);
  CHECK_CONTAINS(refused.output, "holds notes.txt, which is no part of a capture");
  fs::remove(suite / "notes.txt");

  BOOST_TEST(capture({program_to_capture(), "variables", "fail"}).exit_code == 1);
  CHECK_CONTAINS(manifest(), "the program failed when it was captured");
  write("suite/data/notes.txt", "mine");
  BOOST_TEST(capture(command).exit_code == 0);
  BOOST_TEST(read_file(suite / "data/notes.txt") == "mine");
  for (const auto& file : fs::directory_iterator(suite / "data"))
    BOOST_TEST((file.path().extension() == ".txt" ||
                contains(manifest(), file.path().filename().string())),
               file.path());

  const std::string before = manifest();
  BOOST_TEST(capture({program_to_capture()}).exit_code == 3);
  BOOST_TEST(manifest() == before);
}

BOOST_AUTO_TEST_SUITE_END()
