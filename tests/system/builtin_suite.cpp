#include "check/expectation.hpp"
#include "check/host_engine.hpp"
#include "check/judge.hpp"
#include "helpers/workspace.hpp"
#include "suite/manifest.hpp"
#include "support/shared_library.hpp"
#include "toolkit/builder.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

/// The reference as a kernel that, if `victim` is set, then moves one element of that output by
/// a little more than bf16's step.
class CorruptingEngine : public check::HostEngine {
 public:
  CorruptingEngine(const Case& tested, Function reference)
      : check::HostEngine(tested, std::move(reference)), buffers_(tested.buffers) {}

  void run() override {
    check::HostEngine::run();
    if (!victim) return;
    const auto [target, position] = *victim;
    const Buffer& buffer = buffers_[target];
    const std::uint64_t offset = check::guard_bytes(buffer) + (position * size_of(buffer.type));
    std::string element(read(target, offset, size_of(buffer.type)));
    if (is_float(buffer.type)) {
      const Number value = number_at(buffer.type, element, 0);
      const std::string moved = encode_element(
          buffer.type, std::isfinite(value) ? value - (value / 32) + (value == 0 ? 0.001 : 0) : 1);
      // A small subnormal rounds back to itself.
      element = moved == element ? encode_element(buffer.type, 2 * value) : moved;
    } else {
      element[0] ^= 1;
    }
    write(target, offset, element);
  }

  std::optional<std::pair<std::size_t, std::size_t>> victim;  ///< A buffer and an element.

 private:
  std::vector<Buffer> buffers_;
};

void check_corruption_is_caught(const Case& tested, void (*reference)(void**)) {
  Strings inputs(tested.buffers.size());
  std::vector<BufferData> data(inputs.size());
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Buffer& buffer = tested.buffers[index];
    if (buffer.fill)
      data[index].input = inputs[index] =
          generate(*buffer.fill, buffer.type, buffer.count, buffer.name);
  }
  CorruptingEngine engine(tested, reference);
  const check::Expectation expectation = check::learn_expectation(engine, tested, data);
  BOOST_TEST_REQUIRE(expectation.outcome.passed());
  for (std::size_t index = 0; index < data.size(); ++index) {
    if (expectation.outputs[index])
      data[index] = {inputs[index], *expectation.outputs[index], expectation.written[index]};
  }
  BOOST_TEST_REQUIRE(check::has_effect(tested, data));
  BOOST_TEST(check::judge_case(engine, tested, data).outcome.passed());
  for (std::size_t index = 0; index < data.size(); ++index) {
    if (!tested.buffers[index].is_output()) continue;
    engine.victim.emplace(index, data[index].written.empty() ? 0 : data[index].written.find('\1'));
    BOOST_TEST(is_wrong_output(check::judge_case(engine, tested, data).outcome.verdict),
               tested.buffers[index].name << " went unnoticed");
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_builtin_suite, Workspace)

BOOST_AUTO_TEST_CASE(every_kernel_fits_every_target_and_passes_in_the_interpreter) {
  const Run run = ptxgate({"run"});
  BOOST_TEST(run.exit_code == 0, run.output);
  std::set<std::string> kernels;
  for (const auto& kernel : read_suites({})) {
    kernels.insert(kernel.name);
    for (const auto& cell : run.cells(kernel.label() + "/*/static/*")) {
      const bool suits = kernel.build.suits(cell.key.target.value_or(Target{}));
      BOOST_TEST(name_of(cell.verdict) == (suits ? "pass" : "skipped"),
                 cell.name << ": " << cell.message);
    }
    const auto& only = kernel.build.only_archs;
    const Target newest{only.empty() ? Target::kFuture : only.back().capability};
    BOOST_TEST(run.verdicts(kernel.label() + "/*/static/" + newest.name() + "/*") == "pass",
               kernel.label());
    CHECK_CONTAINS(run.verdicts(kernel.label() + "/*/cpu/*"), "pass");
  }
  BOOST_TEST(kernels.size() == 95U);
  BOOST_TEST(run.results.readiness.size() == 6U);
  for (const auto& row : run.results.readiness)
    BOOST_TEST((row.checked == row.kernels && row.failed == 0), row.target);
  BOOST_TEST(run.results.warnings.empty(), run.output);
  std::map<std::string, bool> has_passed;
  for (const auto& cell : run.cells("*/cpu/*")) {
    const std::string& name = cell.key.subject.name;
    if (name == "tensor_memory" || name == "tensor_scaled" || cell.is_modelled())
      BOOST_TEST((cell.is_modelled() && name.starts_with("tensor_")), cell.name);
    if (cell.verdict == Verdict::kSkipped && contains(cell.message, "min_arch")) continue;
    has_passed[cell.key.subject.name + ":" + cell.key.subject.option_set + "/" +
               cell.key.variant_name()] |= cell.passed();
  }
  for (const auto& [path, passed] : has_passed) BOOST_TEST(passed, path << " passed in no case");
}

BOOST_AUTO_TEST_CASE(a_canary_in_ptx_that_is_newer_than_the_archs_does_not_fail) {
  const Run run = ptxgate({"run", "--archs", "80", "--filter", "canary_local_vector"});
  BOOST_TEST(run.exit_code == 0, run.output);
  BOOST_TEST(run.verdicts("*/static/future/*") == "pass");
}

BOOST_AUTO_TEST_CASE(corrupting_any_output_of_any_kernel_is_caught) {
  // Not find_toolkit, which starts this program as a worker.
  const toolkit::Toolkit toolkit{.host_compiler = find_program("c++").value_or("c++")};
  toolkit::Builder builder(toolkit, toolkit::Cache({}), 600);
  for (const auto& kernel : read_suites({})) {
    BOOST_TEST_CONTEXT(kernel.name) {
      const SharedLibrary library(
          write(kernel.name + kernel.option_set + ".so", builder.reference(kernel).bytes));
      check_corruption_is_caught(kernel.cases.at(std::min<std::size_t>(1, kernel.cases.size() - 1)),
                                 library.get<void(void**)>("ptxgate_call"));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
