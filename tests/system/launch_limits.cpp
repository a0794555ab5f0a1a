#include "helpers/launch_suite.hpp"
#include "image/cubin.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

struct LaunchLimits : Workspace {
  Run predict(const fs::path& suite, Strings options = {}) const {
    options.insert(options.begin(), {"run", suite, "--evidence", "static"});
    return ptxgate(options);
  }

  /// On the fake driver, which has 4 SMs and runs its own copy of `healthy`.
  Cell run_on_gpu(const std::string& attribute, const std::string& keys,
                  const std::string& first_lines = "") const {
    const fs::path source = write(
        "k.cu", fmt::format("__global__ void {} healthy(int n, const float* x, float* y) {{\n{}\n"
                            "  if (threadIdx.x < n) y[threadIdx.x] = 2 * x[threadIdx.x]; }}",
                            attribute, first_lines));
    std::string manifest = read_file(doubling_suite("healthy"));
    manifest =
        replace_all(manifest, fs::absolute("fixtures/faults/faults.cu").string(), source.string());
    manifest = replace_all(replace_all(manifest, "75;90", "90"), "grid = [1]", keys);
    auto environment = fake_driver();
    environment["FAKE_DRIVER_LOG"] = folder / "driver.log";
    const std::string pattern = "*/fatbin/off/gpu/*";
    return ptxgate({"run", write("ptxgate.toml", manifest), "--filter", pattern}, environment)
        .cells(pattern)
        .front();
  }
};

std::string outcome_of(const Cell& cell) {
  return fmt::format("{}: {}", name_of(cell.verdict), cell.message);
}

std::string static_outcome(const Run& run, const std::string& kernel,
                           const std::string& target = "sm_120") {
  const auto cells = run.cells(kernel + "/*/ptx-90/off/static/" + target + "/*");
  BOOST_TEST(cells.size() == 1U);
  return outcome_of(cells.front());
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_launch_limits, LaunchLimits)

BOOST_AUTO_TEST_CASE(a_cell_is_checked_against_each_product_of_its_capability) {
  const fs::path suite = launch_suite(*this, {{"k", cooperative_keys(1000, 32)}},
                                      "variants = ['ptx-*']\ntargets = ['RTX 5090', 'H100']");
  const Run fitting = predict(suite);
  BOOST_TEST((fitting.exit_code == 0 && fitting.other_warnings().empty()), fitting.output);
  CHECK_CONTAINS(static_outcome(fitting, "k"), "GeForce RTX 5090");
  CHECK_CONTAINS(static_outcome(fitting, "k", "sm_90"), "smallest edition, H100 PCIe");

  const Run run = predict(suite, {"--target", "RTX 5090", "--target", "RTX 5060 Ti"});
  BOOST_TEST(run.exit_code == 1, run.output);
  CHECK_CONTAINS(static_outcome(run, "k"),
                 "resource-limit: a cooperative grid of 1000 blocks exceeds the 864 that GeForce "
                 "RTX 5060 Ti");
}

BOOST_AUTO_TEST_CASE(a_launch_that_cannot_be_judged_gets_a_warning) {
  const fs::path suite = launch_suite(
      *this, {{"small", cooperative_keys(8, 32)}, {"large", cooperative_keys(1000, 32)}});
  for (const std::string target : {"sm_120", "future"}) {
    const Run run = predict(suite, {"--target", target});
    BOOST_TEST(run.exit_code == 0, run.output);
    BOOST_TEST(run.verdicts("*/ptx-90/*") == "pass");
    BOOST_TEST_REQUIRE(run.other_warnings().size() == 1U, run.output);
    CHECK_CONTAINS(run.other_warnings().front(), "large on " + target);
    CHECK_CONTAINS(static_outcome(run, "large", target), "1000 blocks");
    if (target != "future") CHECK_CONTAINS(static_outcome(run, "small"), "assumed to be RTX PRO");
  }
}

BOOST_AUTO_TEST_CASE(a_bundle_keeps_its_products) {
  const fs::path suite = launch_suite(*this, {{"k", cooperative_keys(1000, 32)}});
  const std::string bundle = folder / "k.bundle";
  const Run built = ptxgate({"build", suite, "--target", "RTX 5060 Ti", "-o", bundle});
  BOOST_TEST_REQUIRE(fs::exists(bundle), built.output);
  BOOST_TEST(static_outcome(predict(bundle), "k") ==
             static_outcome(predict(suite, {"--target", "RTX 5060 Ti"}), "k"));
}

BOOST_AUTO_TEST_CASE(shards_for_different_products_do_not_merge) {
  const fs::path suite = launch_suite(*this, {{"k", launch_keys(1, 1)}});
  const auto shard = [&](const std::string& which, const std::string& target) {
    predict(suite, {"--shard", which, "--target", target});
    return write(target + ".json", read_file(folder / "result.json")).string();
  };
  const std::string first = shard("1/2", "RTX 5090");
  BOOST_TEST(ptxgate({"report", first, shard("2/2", "GeForce RTX 5090")}).exit_code == 0);
  CHECK_CONTAINS(ptxgate({"report", first, shard("2/2", "RTX 5060")}).output, "--target");
}

BOOST_AUTO_TEST_CASE(what_is_compiled_into_a_kernel_limits_its_launch) {
  const Run run = predict(
      launch_suite(
          *this,
          {{"rank_kept", launch_keys(4, 32, 2), ".maxclusterrank 2"},
           {"rank", launch_keys(4, 32, 4), ".maxclusterrank 2"},
           {"no_cluster", launch_keys(4, 32), ".explicitcluster"},
           {"sixteen", launch_keys(16, 32), ".explicitcluster .reqnctapercluster 16"},
           {"counted", launch_keys(3, 32), ".blocksareclusters .reqntid 32 .reqnctapercluster 2"},
           {.name = "frame", .keys = launch_keys(1, 1), .frame = 523720}}),
      {"--target", "sm_90", "--target", "sm_120"});
  for (const std::string target : {"sm_90", "sm_120"}) {
    CHECK_CONTAINS(static_outcome(run, "rank_kept", target), "pass: ");
    CHECK_CONTAINS(static_outcome(run, "counted", target), "pass: ");
    CHECK_CONTAINS(static_outcome(run, "rank", target), "exceeds the kernel's .maxclusterrank 2");
    CHECK_CONTAINS(static_outcome(run, "no_cluster", target), "resource-limit: the kernel must");
    CHECK_CONTAINS(static_outcome(run, "frame", target), "resource-limit: 523720 bytes");
  }
  CHECK_CONTAINS(static_outcome(run, "sixteen", "sm_90"), "pass: ");
  CHECK_CONTAINS(static_outcome(run, "sixteen"), "resource-limit: a cluster of 16");
}

BOOST_AUTO_TEST_CASE(the_interpreter_refuses_what_no_target_could_run) {
  // Its blocks store to one word, so the kernel is a race if it is interpreted at all.
  const fs::path suite = launch_suite(*this, {{"k", cooperative_keys(1000, 1)}});
  const auto is_refused = [&](const std::string& targets) {
    return ptxgate({"run", suite, "--evidence", "cpu", "--target", targets})
               .verdicts("*/ptx-90/*") == "resource-limit";
  };
  BOOST_TEST(is_refused("RTX 5060 Ti"));
  BOOST_TEST(is_refused("RTX 5060 Ti,future"));
  BOOST_TEST(!is_refused("RTX 5060 Ti,RTX 5090"));
  BOOST_TEST(!is_refused("future"));
}

BOOST_AUTO_TEST_CASE(a_gpu_cell_opts_in_and_names_the_limit_that_the_driver_hit) {
  BOOST_TEST(run_on_gpu("__cluster_dims__(4, 4)", "grid = [4, 4]").passed());
  CHECK_CONTAINS(outcome_of(run_on_gpu("__cluster_dims__(32)", "grid = [32]")),
                 "resource-limit: a cluster of 32 blocks exceeds 16");
  CHECK_CONTAINS(
      outcome_of(run_on_gpu("__launch_bounds__(128, 1, 2)", "grid = [4]\ncluster = [4]")),
      ".maxclusterrank");
  CHECK_CONTAINS(outcome_of(run_on_gpu("", "grid = [65]\ncooperative = true")),
                 "resource-limit: a cooperative grid of 65 blocks exceeds the 64 that this GPU");
}

BOOST_AUTO_TEST_CASE(a_gpu_cell_gives_back_the_stacks_of_a_large_frame) {
  const auto with_frame = [&](int words) {
    return run_on_gpu("", "grid = [1]", fmt::format("volatile int a[{}]; a[n] = n;", words));
  };
  BOOST_TEST(with_frame(200).passed());
  BOOST_TEST(!contains(read_file(folder / "driver.log"), "stack 1024"));
  BOOST_TEST(with_frame(1000).passed());
  CHECK_CONTAINS(read_file(folder / "driver.log"), "stack 1024");
  CHECK_CONTAINS(outcome_of(with_frame(150000)), "resource-limit: 600000 bytes of local memory");
}

BOOST_AUTO_TEST_CASE(a_gpu_cell_gets_the_stack_that_its_manifest_asks_for) {
  BOOST_TEST(run_on_gpu("", "grid = [1]\nstack = 4096").passed());
  const std::string log = read_file(folder / "driver.log");
  BOOST_TEST(log.find("stack 4096") < log.find("stack 1024"));
  CHECK_CONTAINS(log, "stack 1024");
}

BOOST_AUTO_TEST_CASE(thor_is_assembled_under_the_number_that_the_toolkit_knows) {
  const Run run = predict(launch_suite(*this, {{"k", launch_keys(1, 1)}}),
                          {"--target", "sm_101", "--target", "sm_110"});
  for (const char* target : {"sm_101", "sm_110"})
    CHECK_CONTAINS(static_outcome(run, "k", target), "assembles for sm_110;");
}

BOOST_AUTO_TEST_CASE(a_cubin_gives_its_architecture_and_its_whole_stack) {
  // A function with two results makes ptxas turn the calling convention off.
  write("pair.ptx", R"(.version 7.0
.target sm_75
.address_size 64
.func (.reg .u32 low, .reg .u32 high) pair() { mov.u32 low, 1; mov.u32 high, 2; ret; }
.visible .entry k(.param .u64 out) {
  .reg .u64 address;
  .reg .u32 low, high;
  ld.param.u64 address, [out];
  call (low, high), pair, ();
  st.v2.u32 [address], {low, high};
  ret;
})");
  for (const std::string architecture : {"sm_75", "sm_90a", "sm_120"}) {
    tool("ptxas", {"-arch", architecture, "pair.ptx", "-o", "pair.cubin"});
    BOOST_TEST(image::cubin_kind(read_file(folder / "pair.cubin")).name() == architecture);
  }
  write("deep.cu",
        "__device__ __noinline__ int deep(int n) { volatile int a[150000]; a[n] = n; return a[0]; }"
        "__global__ void k(int* out) { *out = deep(*out); }");
  tool("nvcc", {"-cubin", "-G", "-arch=sm_90", "deep.cu"});
  const KernelResources kernel =
      image::read_cubin(read_file(folder / "deep.cubin")).kernels.at(0).resources;
  BOOST_TEST(kernel.frame < 1024U);
  BOOST_TEST(kernel.local_bytes() >= 600000U);
}

BOOST_AUTO_TEST_SUITE_END()
