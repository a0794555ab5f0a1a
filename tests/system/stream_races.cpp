#include "helpers/workspace.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

struct StreamRaces : Workspace {
  static constexpr const char* kSource = "fixtures/runtime/stream_races.cu";

  static const fs::path& program() {
    static const Workspace kPlace;
    static const fs::path kProgram = [] {
      kPlace.tool("nvcc", {"-arch=sm_90", "-lineinfo", "-g", "--cudart=shared",
                           fs::absolute(kSource), "-o", "stream_races"});
      return kPlace.folder / "stream_races";
    }();
    return kProgram;
  }

  /// The program exits with 0, so only a finding can fail it.
  void check_found(const std::string& scenario, const Strings& parts,
                   const std::string& verdict = "race") const {
    BOOST_TEST_CONTEXT(scenario) {
      const Run run = ptxgate({"app", "--as", "H100", "--", program(), "wrong", scenario});
      BOOST_TEST(run.exit_code == 1, run.output);
      BOOST_TEST(run.verdicts("*") == verdict, run.output);
      for (const std::string& part : parts) CHECK_CONTAINS(run.cells("*").front().message, part);
    }
  }

  void check_kernels_race(const Strings& scenarios) const {
    for (const std::string& scenario : scenarios) {
      check_found(scenario,
                  {"`consume` at " + place_in(kSource, "sums[threadIdx.x] +="),
                   "`produce` at " + place_in(kSource, "data[threadIdx.x] ="), "no stream, event"});
    }
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_stream_races, StreamRaces)

BOOST_AUTO_TEST_CASE(work_that_is_ordered_raises_no_alarm) {
  const Run run = ptxgate({"app", "--as", "H100", "--", program(), "right"});
  BOOST_TEST(run.exit_code == 0, run.output);
  BOOST_TEST(run.verdicts("*") == "pass", run.output);
  BOOST_TEST(run.other_warnings().empty(), run.output);
}

BOOST_AUTO_TEST_CASE(streams_race_unless_an_event_orders_them) {
  check_kernels_race({"two_kernels", "wait_before_record"});
  check_found("kernel_and_copy", {"cudaMemcpyAsync reads", "`produce`"});
  check_found("kernel_and_memset", {"cudaMemsetAsync writes", "`consume`"});
  check_found("double_buffering", {"cudaMemcpyAsync writes", "`consume`"});
}

BOOST_AUTO_TEST_CASE(only_the_legacy_stream_orders_others_and_only_blocking_ones) {
  check_kernels_race({"after_the_default_stream", "before_the_default_stream",
                      "through_the_default_stream", "built_for_per_thread_streams",
                      "streams_of_two_threads"});
}

BOOST_AUTO_TEST_CASE(memory_is_freed_in_the_order_of_its_stream) {
  check_found("freed_in_another_stream", {"cudaFreeAsync"});
  check_found("used_after_its_free", {"has been freed"}, "out-of-bounds");
  check_found("graph_memory_after_its_free", {"has been freed"}, "out-of-bounds");
}

BOOST_AUTO_TEST_CASE(a_graph_orders_only_what_its_edges_join) {
  check_found("missing_edge", {"`produce`", place_in(kSource, "cudaGraphAddKernelNode(")});
  check_kernels_race({"forked_too_early"});
  check_found("two_instances", {"`consume`"});
}

BOOST_AUTO_TEST_CASE(a_launch_that_may_overlap_must_wait) {
  check_found("programmatic_edge", {"griddepcontrol.wait"});
  check_found("overlap_in_its_own_stream", {"griddepcontrol.wait"});
}

BOOST_AUTO_TEST_CASE(the_host_races_with_work_that_it_has_not_waited_for) {
  for (const char* scenario :
       {"managed_read_early", "signalled_by_a_host_function", "waiting_for_an_idle_stream",
        "polling_a_stream", "polling_an_event", "many_threads"}) {
    check_found(scenario, {"the host reads", "`produce`"});
  }
  check_found("managed_written_early",
              {"the host writes", "`consume`", place_in(kSource, "managed[0] = 7;")});
  check_found("pinned_read_early", {"the host reads", "cudaMemcpyAsync writes"});
  check_found("source_reused_early", {"the host writes", "cudaMemcpyAsync reads"});
  check_found("graph_source_reused_early", {"the host writes", "cudaMemcpyAsync reads"});
  check_found("graph_result_read_early", {"the host reads", "cudaMemcpyAsync writes"});
  check_found("host_function", {"a host function", "`produce`"});
}

BOOST_AUTO_TEST_CASE(a_graph_for_the_device_to_launch_is_not_judged) {
  const Run run =
      ptxgate({"app", "--as", "H100", "--", program(), "wrong", "launched_from_the_device"});
  BOOST_TEST(run.exit_code == 3, run.output);
  CHECK_CONTAINS(run.cells("*").front().message, "launched from the device");
}

BOOST_AUTO_TEST_SUITE_END()
