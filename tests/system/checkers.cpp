#include "helpers/block_sums.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

struct Planted {
  std::string kernel;
  std::string verdict;
  std::string words;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_checkers, Workspace)

BOOST_AUTO_TEST_CASE(faults_that_a_gpu_hides_are_caught_with_none) {
  const Run run = ptxgate({"run", "fixtures/hidden"});
  BOOST_TEST(run.exit_code == 1);
  BOOST_TEST(run.verdicts("*/static/*") == "pass");
  BOOST_TEST(run.verdicts("wrong_from_sm_100/*/ptx-80/*/cpu/*") == "pass");
  BOOST_TEST(run.verdicts("wrong_from_sm_100/*/ptx-100/*/cpu/*") == "mismatch");
  BOOST_TEST(run.verdicts("lock_step/*/cpu/*") == "race");
  BOOST_TEST(run.verdicts("unset_shared/*/cpu/*") == "uninitialized");
  for (const std::string kernel : {"lock_step", "unset_shared"}) {
    for (const auto& cell : run.cells(kernel + "/*/cpu/*"))
      CHECK_CONTAINS(cell.message, marked_line("fixtures/hidden/hidden.cu", kernel));
  }
}

BOOST_AUTO_TEST_CASE(each_checker_names_the_thread_and_the_line) {
  const std::vector<Planted> faults{
      {"no_barrier", "race", "add __syncthreads()"},
      {"blocks_collide", "race", "byte 0 of"},
      {"no_fence", "race", "a fence before a flag"},
      {"atomic_of_block_scope", "race", "atomics of device scope"},
      {"unset_branch", "uninitialized", "decides"},
      {"unset_address", "uninitialized", "address"},
      {"unset_output", "uninitialized", "reaches the output y[0]"},
      {"past_shared", "out-of-bounds", "of shared memory"},
      {"past_input", "out-of-bounds", "'x'"},
      {"misaligned", "launch-error", "align"},
      {"divergent_barrier", "race", "a divergent barrier"},
      {"wrong_mask", "race", "mask"},
      {"waits_for_nobody", "timeout", "deadlock"},
      {"barriers_cross", "timeout", "deadlock"},
      {"traps", "launch-error", "trap"},
      {"fails_an_assertion", "launch-error", "assert"},
      {"unset_variable", "uninitialized", "a variable that was never set"},
      {"waits_on_a_plain_flag", "timeout", "nothing volatile or atomic"},
      {"waits_at_a_barrier_for_ever", "timeout", "deadlock"},
      {"counts_while_it_waits", "timeout", "deadlock"},
      {"ignores_its_ticket", "race", "'message'"},
      {"odd_matrix_stride", "launch-error", "not aligned to 16 bytes"},
      {"neighbour_has_not_started", "out-of-bounds", "the cluster's first barrier"},
      {"reuses_a_source_in_flight", "race", "overwritten before cp.async.bulk.wait_group"},
  };
  const fs::path source = "fixtures/checkers/wrong.cu";
  BOOST_TEST(kernels_in(source).size() == faults.size());
  const fs::path suite =
      block_sums_suite(*this, source, kernels_in(source), block_sums_reference());
  write(suite.filename(), replace_all(read_file(suite), "started\"", "started\"\ncluster = [2]"));
  const Run run = ptxgate({"run", suite, "--archs", "90", "--filter", "*/ptx-90/*/cpu/*"});
  for (const auto& [kernel, verdict, words] : faults) {
    const Cell cell = run.cells(kernel).front();
    BOOST_TEST(name_of(cell.verdict) == verdict, cell.name << ": " << cell.message);
    CHECK_CONTAINS(cell.message, words);
    CHECK_CONTAINS(cell.message, "thread ");
    CHECK_CONTAINS(cell.message, marked_line(source, kernel));
  }
}

BOOST_AUTO_TEST_CASE(correct_code_stays_quiet) {
  for (const auto& source : correct_sources()) {
    const Run run =
        ptxgate({"run", block_sums_suite(*this, source, kernels_in(source), block_sums_reference()),
                 "--archs", "90", "--filter", "*/ptx-*/*/cpu/*"});
    BOOST_TEST(run.verdicts("*") == "pass", run.output);
  }
}

BOOST_AUTO_TEST_CASE(a_finding_inside_a_library_is_shown_at_the_users_own_line) {
  // Cooperative groups have a header of this name too.
  write("helpers.h", R"(#include <cooperative_groups.h>
__device__ inline void meet() {
  const auto tile = cooperative_groups::tiled_partition<64>(cooperative_groups::this_thread_block());
  if (threadIdx.x < 96) tile.sync();
}
)");
  const fs::path source = write("stuck.cu", R"(#include "helpers.h"
__global__ void stuck(const int* x, int* sums) {
  meet();
  __syncthreads();
  sums[blockIdx.x] = x[0];
}
)");
  const Run run = ptxgate(
      {"run", block_sums_suite(*this, source, {"stuck"}, ""), "--filter", "*/ptx-80/*/cpu/*"});
  CHECK_CONTAINS(run.cells("stuck").front().message, "helpers.h:4 spins");
  CHECK_CONTAINS(run.cells("stuck").front().message, "stuck.cu:4 waits");
}

BOOST_AUTO_TEST_CASE(moved_files_and_files_with_accents_keep_their_names_and_lines) {
  // The second copy meets the first one's entries in the cache.
  for (const std::string copy : {"ün/", "deux/"}) {
    write(copy + "dé jà.h",
          "__device__ inline void put(int* to, int value) {\n  *to = value;\n}\n");
    const fs::path source = write(copy + "ké.cu", R"(#include "dé jà.h"
__global__ void racy(const int* x, int* sums) { put(sums, x[threadIdx.x]); }
)");
    const Run run = ptxgate(
        {"run", block_sums_suite(*this, source, {"racy"}, ""), "--filter", "*/ptx-80/*/cpu/*"});
    CHECK_CONTAINS(run.cells("racy").front().message, "at dé jà.h:2");
  }
}

BOOST_AUTO_TEST_CASE(a_long_loop_that_polls_is_no_deadlock_but_a_sleeping_wait_is) {
  const fs::path source = write("loops.cu", R"(__device__ volatile int flag;
__global__ void polls(const int* x, int* sums) {
  int hash = 0;
  for (int i = 0; i < x[100] * 10000 && flag == 0; ++i) hash = hash * 3 + i;
  sums[blockIdx.x] = hash;
}
__global__ void sleeps(const int* x, int* sums) {
  for (int tries = 0; flag == 0; ++tries) {
    if (tries % 4 == 0) __nanosleep(100);
  }
  sums[blockIdx.x] = x[0];
}
)");
  const Run run =
      ptxgate({"run", block_sums_suite(*this, source, kernels_in(source), block_sums_reference()),
               "--filter", "*/ptx-80/*/cpu/*", "--cpu-budget", "1000000"});
  BOOST_TEST(run.verdicts("polls") == "skipped", run.output);
  BOOST_TEST(run.verdicts("sleeps") == "timeout", run.output);
}

BOOST_AUTO_TEST_CASE(deep_recursion_needs_the_stack_key) {
  const auto run_with = [&](const std::string& keys) {
    const fs::path suite = block_sums_suite(*this, "fixtures/checkers/recursion.cu", {"recurses"},
                                            block_sums_reference());
    write(suite.filename(), replace_all(read_file(suite), "[[kernel]]", "[[kernel]]\n" + keys));
    return ptxgate({"run", suite, "--filter", "*/ptx-80/*/cpu/*"});
  };
  BOOST_TEST(run_with("").verdicts("*") == "launch-error");
  BOOST_TEST(run_with("stack = 16384").verdicts("*") == "pass");
}

BOOST_AUTO_TEST_SUITE_END()
