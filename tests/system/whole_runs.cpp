#include "helpers/workspace.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

struct WholeRuns : Workspace {
  static constexpr const char* kSource = "fixtures/runtime/checked.cu";

  /// An H100 gets a cubin with no PTX beside it, a newer GPU gets older PTX, and a T4 nothing.
  static const fs::path& program() {
    static const Workspace kPlace;
    static const fs::path kProgram = [] {
      kPlace.tool("nvcc", {"-gencode=arch=compute_90,code=sm_90",
                           "-gencode=arch=compute_80,code=compute_80", "-lineinfo",
                           "--cudart=shared", fs::absolute(kSource), "-o", "checked"});
      return kPlace.folder / "checked";
    }();
    return kProgram;
  }

  Run run_as(const std::string& gpu, const Strings& arguments,
             const fs::path& file = program()) const {
    Strings words{"app", "--as", gpu, "--devices", "2", "--", file};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return ptxgate(words);
  }

  static void check_end(const Run& run, int exit_code, const std::string& verdict,
                        const Strings& parts) {
    BOOST_TEST(run.exit_code == exit_code, run.output);
    BOOST_TEST(run.verdicts("*") == verdict, run.output);
    for (const std::string& part : parts) CHECK_CONTAINS(run.cells("*").front().message, part);
  }

  void check_pair(const std::string& scenario, const std::string& verdict,
                  const Strings& parts) const {
    check_end(run_as("H100", {scenario}), 1, verdict, parts);
    check_end(run_as("H100", {scenario, "right"}), 0, "pass", {});
  }

  fs::path linked(const Strings& options) const {
    Strings words{"-rdc=true",
                  "--cudart=shared",
                  "-o",
                  "linked",
                  fs::absolute("fixtures/runtime/linked_main.cu"),
                  fs::absolute("fixtures/runtime/linked_part.cu")};
    words.insert(words.end(), options.begin(), options.end());
    tool("nvcc", words);
    return folder / "linked";
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_whole_runs, WholeRuns)

BOOST_AUTO_TEST_CASE(a_finding_names_the_kernel_its_line_and_the_hosts_call) {
  const Strings parts{"fill", place_in(kSource, "// PUT"), "overrun",
                      "offset 256 of 'cudaMalloc #1'"};
  check_pair("overrun", "out-of-bounds", parts);
  check_end(run_as("RTX 5090", {"overrun"}), 1, "out-of-bounds", parts);
  check_pair("freed", "out-of-bounds", {"has been freed"});
}

BOOST_AUTO_TEST_CASE(children_and_destructors_are_watched) {
  check_pair("child", "out-of-bounds", {"fill"});
  check_pair("destructor", "out-of-bounds", {"fill"});
}

BOOST_AUTO_TEST_CASE(unset_memory_is_followed_through_copies_and_launches) {
  check_pair("unset_branch", "uninitialized",
             {place_in(kSource, "// LOAD"), "byte 252", "count_positive"});
  check_pair("unset_result", "uninitialized",
             {place_in(kSource, "// LOAD"), "reaches the host in byte 252"});
  check_pair("unset_managed", "uninitialized", {"cudaMallocManaged #1"});
  check_pair("padding", "uninitialized", {"copy_words"});
  check_pair("unset_member", "uninitialized", {"accumulate"});
}

BOOST_AUTO_TEST_CASE(an_empty_kernel_and_a_refusal_that_was_read_give_warnings) {
  const auto warnings_of = [](const Run& run) { return join(run.results.warnings, "\n"); };
  CHECK_CONTAINS(warnings_of(run_as("RTX 5090", {"compiled_out"})), "its body is empty");
  BOOST_TEST(warnings_of(run_as("H100", {"compiled_out"})) == "");
  CHECK_CONTAINS(warnings_of(run_as("H100", {"unread", "right"})), "64 KiB");
}

BOOST_AUTO_TEST_CASE(bytes_that_nothing_set_come_back_as_poison_with_a_warning) {
  const Run run =
      run_as("H100", {"-c", R"("$0" unwritten | grep -qx "1 cdcdcdcd")", program()}, "sh");
  check_end(run, 0, "pass", {});
  CHECK_CONTAINS(join(run.results.warnings, "\n"), "which nothing has set");
}

BOOST_AUTO_TEST_CASE(an_overlapped_launch_must_wait) {
  check_pair("overlap", "race",
             {place_in(kSource, "// LOAD"), place_in(kSource, "// PUT"),
              "comes before griddepcontrol.wait"});
  check_end(run_as("RTX 5090", {"overlap", "right"}), 1, "race", {"has no griddepcontrol.wait"});
  check_end(run_as("RTX 3090", {"overlap"}), 0, "pass", {});
}

BOOST_AUTO_TEST_CASE(a_failed_launch_fails_the_run_unless_its_error_is_read) {
  check_pair("unread", "resource-limit", {"insist", "64 KiB"});
  check_end(run_as("T4", {"overrun", "right"}), 1, "no-image", {"sm_90", "compute_80"});
}

BOOST_AUTO_TEST_CASE(an_assertion_fails_the_run_though_its_error_is_read) {
  check_pair("assertion", "launch-error", {"fails an assertion: condition"});
}

BOOST_AUTO_TEST_CASE(another_devices_memory_needs_peer_access) {
  check_pair("peer", "out-of-bounds", {"lies on device 0"});
}

BOOST_AUTO_TEST_CASE(a_wait_is_a_deadlock_only_if_nothing_else_could_end_it) {
  check_end(run_as("H100", {"handshake"}), 1, "timeout", {"deadlock"});
  check_end(run_as("H100", {"handshake", "right"}), 3, "not-run", {"another running kernel"});
}

BOOST_AUTO_TEST_CASE(relocatable_code_runs_from_its_cubins_or_its_ptx) {
  const fs::path file = linked({"-lineinfo", "-gencode=arch=compute_90,code=sm_90",
                                "-gencode=arch=compute_80,code=compute_80"});
  for (const char* gpu : {"H100", "future"}) {
    check_end(run_as(gpu, {}, file), 0, "pass", {});
    check_end(run_as(gpu, {"past"}, file), 1, "out-of-bounds", {"linked_part.cu:4", "'table'"});
  }
}

BOOST_AUTO_TEST_CASE(other_ptx_never_stands_in_for_a_cubins) {
  const fs::path file =
      linked({"-gencode=arch=compute_90,code=sm_90", "-gencode=arch=compute_80,code=compute_80"});
  check_end(run_as("H100", {}, file), 3, "not-run", {"sm_90 machine code", "-lineinfo"});
}

BOOST_AUTO_TEST_SUITE_END()
