// The calls for devices and memory, where the record of one H100 cannot show them.

#include "helpers/call_parts.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

using EntryKind = pose::Entry::Kind;

PosedEnd run_other_gpus(const std::string& scenario, const std::string& gpu, unsigned devices = 1) {
  static const Workspace kWorkspace;
  const fs::path program = kWorkspace.folder / "other_gpus";
  if (!fs::exists(program)) {
    kWorkspace.tool("nvcc", {"-std=c++17", "-arch=sm_75", "-lineinfo", "--cudart=shared", "-o",
                             program, fs::absolute("fixtures/runtime/other_gpus.cu"), "-lcuda"});
  }
  return run_over_our_libraries({program, scenario}, gpu, devices);
}

/// What the scenario prints, and then its findings.
std::string told_by(const std::string& scenario, const std::string& gpu, unsigned devices = 1) {
  const PosedEnd run = run_other_gpus(scenario, gpu, devices);
  return run.end.output + run.messages(EntryKind::kFinding) + run.messages(EntryKind::kNotJudged);
}

bool finds(const PosedEnd& run, Verdict verdict) {
  return std::ranges::any_of(run.entries, [&](const pose::Entry& entry) {
    return entry.kind == EntryKind::kFinding && entry.verdict == verdict;
  });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(system_other_gpus)

BOOST_AUTO_TEST_CASE(a_program_sees_the_named_product) {
  BOOST_TEST(told_by("describe", "RTX 5090") ==
             "NVIDIA GeForce RTX 5090 12.0, 170 SMs, 101376 shared, 1536 threads, clusters 1\n");
  BOOST_TEST(told_by("describe", "T4") ==
             "Tesla T4 7.5, 40 SMs, 65536 shared, 1024 threads, clusters 0\n");
  BOOST_TEST(told_by("describe", "A100 80GB") ==
             "NVIDIA A100-SXM4-80GB 8.0, 108 SMs, 166912 shared, 2048 threads, clusters 0\n");
  BOOST_TEST(told_by("describe", "RTX 3060 12GB") ==
             "NVIDIA GeForce RTX 3060 8.6, 28 SMs, 101376 shared, 1536 threads, clusters 0\n");
  BOOST_TEST(told_by("describe", "future") ==
             "NVIDIA Future GPU 13.0, 148 SMs, 232448 shared, 2048 threads, clusters 1\n");
}

BOOST_AUTO_TEST_CASE(runtime_12_has_its_own_structures_and_parameters) {
  BOOST_TEST(told_by("runtime-12", "RTX 5090") ==
             "12: 12.0, 170 SMs, 101376 shared, clusters 1, ends 0 -1\nplaces -1 0, status 0\n");
}

BOOST_AUTO_TEST_CASE(a_small_card_runs_out_of_memory) {
  BOOST_TEST(told_by("fill", "H100") == "0 0 0 0 0 0 0\n");
  const PosedEnd small = run_other_gpus("fill", "RTX 4060");
  BOOST_TEST(small.end.output == "0 2 2 0 0 0 0\n");
  CHECK_CONTAINS(small.messages(EntryKind::kError), "on RTX 4060 the program asked for 6.0 GiB");
}

BOOST_AUTO_TEST_CASE(not_every_gpu_can_prefetch_or_give_large_stacks) {
  BOOST_TEST(told_by("much", "H100") == "0 0\n");
  BOOST_TEST(told_by("much", "RTX 4060") == "0 2\n");
  BOOST_TEST(told_by("much", "Jetson AGX Orin 64GB") == "101 0\n");
}

BOOST_AUTO_TEST_CASE(a_copy_between_devices_follows_the_work_of_both) {
  BOOST_TEST(told_by("copy-between", "RTX 5090", 2) == "5 on device 1, found 1\n");
}

BOOST_AUTO_TEST_CASE(only_a_peer_can_use_the_memory_of_another_device) {
  BOOST_TEST(told_by("peer", "H100", 2) == "can 1, 0 704, status 0\n");
  BOOST_TEST(run_other_gpus("stranger", "H100", 2).end.output == "can 1, status 700\n");
  const PosedEnd card = run_other_gpus("peer", "RTX 5090", 2);
  BOOST_TEST(card.end.output == "can 0, 217 217, status 700\n");
  CHECK_CONTAINS(card.messages(EntryKind::kError), "one RTX 5090 cannot use the memory of another");
}

BOOST_AUTO_TEST_CASE(a_pool_s_memory_is_for_work_between_its_allocation_and_its_free) {
  BOOST_TEST(told_by("pool", "H100") == "status 0\n");
  BOOST_TEST(finds(run_other_gpus("pool-unordered", "H100"), Verdict::kRace));
}

BOOST_AUTO_TEST_CASE(memory_outlasts_queued_work_and_the_release_of_a_library) {
  BOOST_TEST(told_by("free", "H100") == "2\n");
}

BOOST_AUTO_TEST_CASE(mappings_share_bytes_and_keep_their_rights) {
  BOOST_TEST(told_by("mapping", "H100") == "status 0, 9\n");
  CHECK_CONTAINS(told_by("read-only", "H100"), "status 700");
}

BOOST_AUTO_TEST_CASE(sharing_with_another_process_is_not_judged) {
  const PosedEnd run = run_other_gpus("ipc", "H100");
  CHECK_CONTAINS(run.messages(EntryKind::kNotJudged), "cudaIpcGetMemHandle");
  BOOST_TEST(!contains(run.end.output, "status"));
}

BOOST_AUTO_TEST_SUITE_END()
