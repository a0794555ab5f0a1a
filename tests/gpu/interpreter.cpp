#include "helpers/block_sums.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

BOOST_FIXTURE_TEST_SUITE(gpu_interpreter, Workspace)

BOOST_AUTO_TEST_CASE(the_default_run_finds_what_the_gpu_hides) {
  if (!has_gpu()) return;
  const Run run = ptxgate({"run", "fixtures/hidden"}, {});
  CHECK_CONTAINS(run.verdicts("lock_step/*/cpu/*"), "race");
  CHECK_CONTAINS(run.verdicts("unset_shared/*/cpu/*"), "uninitialized");
  BOOST_TEST(run.verdicts("wrong_from_sm_100/*/ptx-100/*/cpu/*") == "mismatch");
}

BOOST_AUTO_TEST_CASE(correct_code_with_no_reference_agrees_with_the_interpreter) {
  if (!has_gpu()) return;
  for (const auto& source : correct_sources()) {
    // ptxas 13.0 makes the lock's holder wait for its warp, so on a GPU that kernel never ends.
    Strings kernels = kernels_in(source);
    std::erase(kernels, "with_a_spin_lock");
    const Run run = ptxgate(
        {"run", block_sums_suite(*this, source, kernels, "variants = ['fatbin', 'ptx-*']")}, {});
    BOOST_TEST(run.exit_code == 0, run.output);
    for (const auto& cell : run.cells("*/ptx-80/*/gpu/*"))
      BOOST_TEST((cell.passed() && cell.kernel().against_interpreter), cell.name);
  }
}

BOOST_AUTO_TEST_CASE(a_gpu_that_differs_from_the_interpreter_fails_with_no_reference) {
  if (!has_gpu()) return;
  write("k.cu", R"(__global__ void k(const int* x, int* y) {
  if (threadIdx.x > 0) return;
#ifdef __CUDACC_RTC__
  y[blockIdx.x] = x[blockIdx.x + 1];
#else
  y[blockIdx.x] = x[blockIdx.x];
#endif
})");
  const Run run = ptxgate({"run", block_sums_suite(*this, folder / "k.cu", {"k"}, "")}, {});
  BOOST_TEST(run.verdicts("*/ptx-80/*/gpu/*") == "pass");
  BOOST_TEST(run.verdicts("*/nvrtc-cubin/*/gpu/*") == "mismatch");
}

BOOST_AUTO_TEST_CASE(a_trap_is_an_error_on_both) {
  if (!has_gpu()) return;
  const fs::path suite =
      block_sums_suite(*this, "fixtures/checkers/wrong.cu", {"traps"}, block_sums_reference());
  const Run run = ptxgate({"run", suite, "--filter", "*/ptx-80/*pu/*"}, {});
  BOOST_TEST(run.verdicts("*/gpu/*") == "launch-error");
  BOOST_TEST(run.verdicts("*/cpu/*") == "launch-error");
}

BOOST_AUTO_TEST_CASE(deep_recursion_needs_the_stack_key_on_both) {
  if (!has_gpu()) return;
  const auto run_with = [&](const std::string& keys) {
    const fs::path suite = block_sums_suite(*this, "fixtures/checkers/recursion.cu", {"recurses"},
                                            block_sums_reference());
    write(suite.filename(), replace_all(read_file(suite), "[[kernel]]", "[[kernel]]\n" + keys));
    return ptxgate({"run", suite, "--filter", "*/ptx-80/off/*pu/*"}, {});
  };
  BOOST_TEST(run_with("").verdicts("*") == "launch-error");
  BOOST_TEST(run_with("stack = 16384").verdicts("*") == "pass");
}

BOOST_AUTO_TEST_SUITE_END()
