#include <fmt/format.h>

#include "helpers/workspace.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

/// Two kernels of fixtures/litmus, which differ only in what fills the {} of `entry`.
struct Litmus {
  std::string entry;  ///< Two launches have a semicolon between them.
  std::string right;
  std::string wrong;              ///< Either may be empty.
  std::string verdicts = "race";  ///< Any of them will do.
  std::string words;
};

constexpr const char* kFourBlocks = "grid = [4]\nblock = [64]";
constexpr const char* kTwoClusters = "grid = [4]\nblock = [64]\ncluster = [2]";

struct LitmusTopic {
  std::string file;
  std::string launch;  ///< A {} is filled as the entry's is.
  std::vector<Litmus> tests;
};

// One test to a line.
// clang-format off
std::vector<LitmusTopic> litmus_topics() {
  const std::string early = "race uninitialized";
  return {
    {"flags.cu", kFourBlocks, {
      {"fenced<{}, Store<kGpu>, Load<kGpu>, Fence<kGpu>>", "Fence<kGpu>", "NoFence"},
      {"fenced<{}, Red<kGpu>, Load<kGpu>, FenceSc<kGpu>>", "FenceSc<kGpu>", "NoFence"},
      {"fenced<{}, Exchange, Atom<kGpu>, ThreadFence>", "ThreadFence", "NoFence"},
      {"fenced<{}, StoreVolatile, LoadVolatile, ThreadFence>", "ThreadFence", "NoFence"},
      {"fenced<Fence<kGpu>, Store<kGpu>, Load<kGpu>, {}>", "Fence<kGpu>", "NoFence"},
      {"fenced<ThreadFence, Exchange, Atom<kGpu>, {}>", "ThreadFence", "NoFence"},
      {"fenced<ThreadFence, StoreVolatile, LoadVolatile, {}>", "ThreadFence", "NoFence"},
      {"fenced<{}, Store<kGpu>, LoadAcquire<kGpu>, NoFence>", "FenceRelease<kGpu>", "FenceAcquire<kGpu>"},
      {"fenced<NoFence, StoreRelease<kGpu>, Load<kGpu>, {}>", "FenceAcquire<kGpu>", "FenceRelease<kGpu>"},
      {"fenced<{}, Exchange, Atom<kGpu>, ThreadFence>", "ThreadFence", "BlockFence"},
      {"fenced<ThreadFence, Exchange, Atom<kGpu>, {}>", "ThreadFence", "BlockFence"},
      {"fenced<BlockFence, Exchange, Atom<kGpu>, BlockFence, {}>", "kNextWarp", "kNextBlock"},
      // Without clusters, each block is a cluster of its own.
      {"fenced<Fence<kCluster>, Store<kGpu>, Load<kGpu>, Fence<kCluster>, {}>", "kNextWarp", "kNextBlock"},
      {"unfenced<{}<kGpu>, LoadAcquire<kGpu>>", "StoreRelease", "Store"},
      {"unfenced<{}<kGpu>, LoadAcquire<kGpu>>", "RedRelease", "Red"},
      {"unfenced<{}<kGpu>, LoadAcquire<kGpu>>", "AtomRelease", "Atom"},
      {"unfenced<{}<kGpu>, LoadAcquire<kGpu>>", "AtomBoth", "AtomAcquire"},
      {"unfenced<StoreRelease<kGpu>, {}<kGpu>>", "LoadAcquire", "Load"},
      {"unfenced<StoreRelease<kGpu>, {}<kGpu>>", "AtomAcquire", "Atom"},
      {"unfenced<StoreRelease<kGpu>, {}<kGpu>>", "AtomBoth", "AtomRelease"},
      {"unfenced<{}<kSys>, LoadAcquire<kGpu>>", "StoreRelease", "Store"},
      {"unfenced<{}<kCta>, LoadAcquire<kCta>, kNextLane>", "StoreRelease", "Store"},
      {"unfenced<StoreRelease<kCta>, {}<kCta>, kNextLane>", "LoadAcquire", "Load"},
      {"in_shared<{}<kCta>, LoadAcquire<kCta>>", "StoreRelease", "Store"},
      {"in_shared<StoreRelease<kCta>, {}<kCta>>", "LoadAcquire", "Load"},
      {"write_after_read<{}<kGpu>, LoadAcquire<kGpu>>", "StoreRelease", "Store"},
      {"write_after_read<StoreRelease<kGpu>, {}<kGpu>>", "LoadAcquire", "Load"},
      {"write_after_write<{}<kGpu>, LoadAcquire<kGpu>>", "StoreRelease", "Store"},
      {"write_after_write<StoreRelease<kGpu>, {}<kGpu>>", "LoadAcquire", "Load"},
      {"fence_placed<{}, true>", "true", "false"},
      {"fence_placed<true, {}>", "true", "false"},
      {"own_location<{}, true>", "true", "false"},
      {"own_location<true, {}>", "true", "false"},
      {"chain<{}<kGpu>, NoFence, StoreRelease<kGpu>>", "LoadAcquire", "Load"},
      {"chain<LoadAcquire<kGpu>, NoFence, {}<kGpu>>", "StoreRelease", "Store"},
      {"chain<Load<kGpu>, {}, Store<kGpu>>", "Fence<kGpu>", "NoFence"},
      {"chain<Load<kGpu>, {}<kGpu>, Store<kGpu>>", "Fence", "FenceAcquire"},
      {"chain<Load<kGpu>, {}<kGpu>, Store<kGpu>>", "Fence", "FenceRelease"},
      {"chain_of_scopes<kCta, {}, kNextWarp, kNextBlock>", "kGpu", "kCta"},
      {"chain_of_scopes<{}, kCta, kNextBlock, kNextBlock + kNextWarp>", "kGpu", "kCta"},
      {"through_barriers<{}, true>", "true", "false"},
      {"through_barriers<true, {}>", "true", "false"},
      {"carried_on<{}>", "Atom<kGpu>, 1", "Store<kGpu>, 2"},
    }},
    {"flags.cu", kTwoClusters, {
      {"fenced<Fence<{}>, Store<kGpu>, Load<kGpu>, Fence<kCluster>, kNextBlock>", "kCluster", "kCta"},
      {"fenced<Fence<kCluster>, Store<kGpu>, Load<kGpu>, Fence<{}>, kNextBlock>", "kCluster", "kCta"},
      {"fenced<Fence<{}>, Store<kGpu>, Load<kGpu>, Fence<kGpu>, kNextCluster>", "kGpu", "kCluster"},
      {"fenced<Fence<kGpu>, Store<kGpu>, Load<kGpu>, Fence<{}>, kNextCluster>", "kGpu", "kCluster"},
      {"flag_scope<kCta, kCta, {}>", "kNextWarp", "kNextBlock"},
      {"flag_scope<{}, kCluster, kNextBlock>", "kCluster", "kCta"},
      {"flag_scope<kCluster, {}, kNextBlock>", "kCluster", "kCta"},
      {"flag_scope<{}, kGpu, kNextCluster>", "kGpu", "kCluster"},
      {"flag_scope<kGpu, {}, kNextCluster>", "kGpu", "kCluster"},
      {"ordering_scope<kCta, kCta, {}>", "kNextWarp", "kNextBlock"},
      {"ordering_scope<{}, kCluster, kNextBlock>", "kCluster", "kCta"},
      {"ordering_scope<kCluster, {}, kNextBlock>", "kCluster", "kCta"},
      {"ordering_scope<{}, kGpu, kNextCluster>", "kGpu", "kCluster"},
      {"ordering_scope<kGpu, {}, kNextCluster>", "kGpu", "kCluster"},
      {"atomic_scope<kCta, kCta, {}>", "kNextWarp", "kNextBlock"},
      {"atomic_scope<{}, kCluster, kNextBlock>", "kCluster", "kCta"},
      {"atomic_scope<kCluster, {}, kNextBlock>", "kCluster", "kCta"},
      {"atomic_scope<{}, kGpu, kNextCluster>", "kGpu", "kCluster"},
      {"atomic_scope<kSys, {}, kNextCluster>", "kGpu", "kCluster"},
      {"chain_of_scopes<kCluster, {}, kNextBlock, kNextCluster>", "kGpu", "kCluster"},
    }},
    {"idioms.cu", kFourBlocks, {
      {"lock<int, {}, ThreadFence>", "ThreadFence", "NoFence"},
      {"lock<int, {}, ThreadFence>", "ThreadFence", "BlockFence"},
      {"lock<int, ThreadFence, {}>", "ThreadFence", "NoFence"},
      {"lock<volatile int, {}, ThreadFence>", "ThreadFence", "NoFence"},
      {"lock<volatile int, {}, ThreadFence>", "ThreadFence", "BlockFence"},
      {"lock<volatile int, ThreadFence, {}>", "ThreadFence", "NoFence"},
      {"lock<volatile int, ThreadFence, {}>", "ThreadFence", "BlockFence"},
      {"lock<volatile int, {}, BlockFence, Exchange, kNextWarp>", "BlockFence", "NoFence"},
      {"lock<int, ThreadFence, {}, StoreVolatile>", "ThreadFence", "BlockFence"},
      {"lock<int, ThreadFence, NoFence, {}<kGpu>>", "StoreRelease", "Store"},
      {"contended<{}>", "ThreadFence", "NoFence"},
      {"lock_for_stores<{}>", "ThreadFence", "NoFence"},
      {"lock_for_stores<{}>", "ThreadFence", "BlockFence"},
      {"conflict<kVolatileWrite, kVolatileRead, {}>", "true", "false"},
      {"conflict<kVolatileWrite, kVolatileRead, {}, kNextLane>", "true", "false"},
      {"conflict<kFencedVolatileWrite, kVolatileRead, {}>", "true", "false"},
      {"conflict<kAtomic, kVolatileRead, {}>", "true", "false"},
      {"conflict<kVolatileWrite, kAtomic, {}>", "true", "false"},
      {"conflict<kFencedVolatileWrite, kAtomic, {}>", "true", "false"},
      {"conflict<kVolatileWrite, kVolatileWrite, {}>", "true", "false"},
      {"conflict<kFencedVolatileWrite, kFencedVolatileWrite, {}>", "true", "false"},
      {"conflict<kUnchangedWrite, kRead, {}>", "true", "false"},
      {"conflict<kRead, kUnchangedWrite, {}, kNextWarp>", "true", "false"},
      {"conflict<kAtomic, {}, false>", "kAtomic", "kWrite"},
      {"conflict<kRead, {}, false>", "kVolatileRead", "kAtomic"},
      {"read_after_polling<ThreadFence, {}>", "kVolatileRead", "kRead"},
      {"read_after_polling<{}, kVolatileRead>", "ThreadFence", "NoFence"},
      {"read_after_polling<{}, kVolatileRead>", "ThreadFence", "BlockFence"},
      {"read_after_polling<{}, kAtomic>", "ThreadFence", "NoFence"},
      {"tested_once<{}>", "ThreadFence", "NoFence"},
      {"bare_flag<{}>", "true", "false"},
      {"last_block<{}, true>", "ThreadFence", "NoFence"},
      {"last_block<{}, false>", "ThreadFence", "BlockFence"},
      {"last_block_of_many<{}>", "true", "false"},
      {"first_guess<{}>", "true", "false"},
      {"same_value<int, {}>", "true", "false"},
      {"same_value<volatile int, {}>", "true", "false"},
      {"same_value<int, true, {}>", "false", "true"},
    }},
    {"loads.cu", kFourBlocks, {
      // Their neighbours get a warning, and have a test of their own.
      {"dead_load<{}>", "", "true"},
      {"vector_element<{}>", "", "true"},
      {"discarded<{}>", "", "true"},
      {"discarded_sum<{}>", "", "true"},
      {"cached<{}, 0, kNextWarp>", "false", "true"},
      {"cached<{}, 0, kItself>", "false", "true"},
      {"cached<true, {}, kNextWarp>", "1", "0"},
      {"fill_cache;{}", "read_cache"},
    }},
    {"barriers.cu", kTwoClusters, {
      {"cluster_barrier<NoFence, {}>", "true", "false"},
      {"cluster_barrier<NoFence, {}, kNextWarp>", "true", "false"},
      {"cluster_barrier<NoFence, true, {}>", "kNextBlock", "kNextCluster"},
      {"cluster_barrier<Fence<{}>, false>", "kCluster", "kCta"},
      {"cluster_barrier<{}<kCluster>, false>", "FenceRelease", "FenceAcquire"},
      {"cluster_barrier<{}<kCluster>, false>", "FenceRelease", "FenceInit"},
      {"split_barrier<{}>", "true", "false"},
      {"remote_read<{}<kCluster>>", "FenceRelease", "FenceInit", "race", "'cell'"},
      {"remote_read<Fence<kCluster>, {}>", "true", "false", "out-of-bounds"},
      {"mbarrier<NoFence, {}<kCta>, Try<kCta>, NoFence, kNextWarp>", "Arrive", "ArriveRelaxed"},
      {"mbarrier<NoFence, Arrive<kCta>, {}<kCta>, NoFence, kNextWarp>", "Try", "TryRelaxed"},
      {"mbarrier<NoFence, Arrive<kCta>, {}<kCta>, NoFence, kNextWarp>", "Test", "TestRelaxed"},
      {"mbarrier<{}<kCta>, ArriveRelaxed<kCta>, Try<kCta>, NoFence, kNextWarp>", "FenceRelease", "FenceAcquire"},
      {"mbarrier<NoFence, Arrive<kCta>, TryRelaxed<kCta>, {}<kCta>, kNextWarp>", "FenceAcquire", "FenceRelease"},
      {"mbarrier<NoFence, {}<kCluster>, Try<kCluster>, NoFence, kNextBlock>", "Arrive", "ArriveRelaxed"},
      {"mbarrier<NoFence, Arrive<{}>, Try<kCluster>, NoFence, kNextBlock>", "kCluster", "kCta"},
      {"mbarrier<NoFence, Arrive<kCluster>, Try<{}>, NoFence, kNextBlock>", "kCluster", "kCta"},
      {"mbarrier<Fence<{}>, ArriveRelaxed<kCluster>, Test<kCluster>, NoFence, kNextBlock>", "kCluster", "kCta"},
      {"mbarrier<NoFence, Arrive<kCluster>, TestRelaxed<kCluster>, Fence<{}>, kNextBlock>", "kCluster", "kCta"},
      {"published<{}>", "FenceInit<kCluster>", "NoFence"},
      {"no_complete<{}>", "2", "1", "launch-error"},
    }},
    {"copies.cu", kFourBlocks, {
      {"group<true, {}, true, kNextWarp>", "true", "false", early},
      {"group<true, {}, false, kItself>", "true", "false", early},
      {"group<{}, true, true, kNextWarp>", "true", "false", early},
      {"group<true, true, {}, kNextWarp>", "true", "false", early},
      {"whose_group<{}>", "kItself", "kNextWarp", early},
      {"two_groups<{}>", "0", "1", early},
      {"tracked<{}, true, kNextWarp>", "true", "false"},
      {"tracked<true, {}, kNextWarp>", "true", "false"},
      {"tracked<true, {}, kItself>", "true", "false"},
      {"bulk<{}, true, kNextWarp>", "kNextWarp", "kNobody"},
      {"bulk<{}, false, kItself>", "kItself", "kNobody"},
      {"bulk<kItself, {}, kNextWarp>", "true", "false"},
      {"two_barriers<{}, 0, kNextWarp>", "0", "1"},
      {"two_barriers<{}, 1, kNextWarp>", "1", "0"},
      {"two_barriers<{}, 0, kItself>", "0", "1"},
      {"refill<false, {}>", "true", "false"},
      {"refill<true, {}>", "true", "false"},
      {"store_source<{}, kItself>", "kSourceIsRead", "kNow"},
      {"store_source<{}, kNextWarp>", "kSourceIsRead", "kNow"},
      {"store_source<kDone, kItself, {}>", "0", "1"},
      {"store_destination<{}, kItself>", "kDone", "kSourceIsRead"},
      {"store_destination<{}, kNextWarp>", "kDone", "kSourceIsRead"},
      {"store_destination<{}, kNextWarp>", "kDone", "kNow"},
    }},
    {"copies.cu", kTwoClusters, {
      {"pipeline<{}>", "true", "false"},
    }},
    {"device.cu", kFourBlocks, {
      {"aligned<{}>", "16", "4", "launch-error", "align"},
      {"aligned<{}>", "16", "8", "launch-error", "align"},
      {"named<{}, 64, 63>", "true", "false", "race", "'tile'"},
      {"named<true, {}, 63>", "64", "63", "uninitialized", "'tile'"},
      {"named<true, 64, {}>", "63", "64", "out-of-bounds", "'tile'"},
      {"recursion<{}>", "3", "40", "launch-error", "stack"},
      {"heap<{}, 1>", "true", "false", "out-of-bounds"},
      {"heap<true, {}>", "1", "2", "out-of-bounds"},
      {"heap<true, 1, {}>", "3", "4", "out-of-bounds"},
      {"allocate;{}", "read_and_free"},
      {"choose_function;{}", "call_function"},
      {"{}", "prints"},
    }},
    // So much shared memory leaves room for one block on each of the H100 PCIe's 114 SMs.
    {"device.cu", "grid = [{}]\nblock = [1]\nshared = 120000\ntargets = ['H100 SXM', 'H100 PCIe']", {
      {"spin_barrier<{}>", "114", "115", "timeout", "resident"},
      {"spin_barrier<{}>", "4"},
    }},
    {"device.cu", "grid = [3]\nblock = [32]", {
      {"{}", "counts_clusters"},
    }},
  };
}
// clang-format on

struct LitmusKernel {
  fs::path source;
  std::string launch;
  Litmus test;
};

/// By entry, because several wrong kernels can have the same neighbour.
using LitmusKernels = std::map<std::string, LitmusKernel>;

LitmusKernels litmus_kernels(const std::vector<LitmusTopic>& topics, std::string Litmus::* form) {
  LitmusKernels kernels;
  for (const auto& [file, launch, tests] : topics) {
    for (const auto& test : tests) {
      if ((test.*form).empty()) continue;
      kernels[replace_all(test.entry, "{}", test.*form)] = {
          fs::absolute("fixtures/litmus") / file, replace_all(launch, "{}", test.*form), test};
    }
  }
  return kernels;
}

/// Whether `text` gives a line that ends in a comment with the kernel's name.
bool gives_marked_line(const std::string& text, const LitmusKernel& kernel) {
  const std::string source = read_file(kernel.source);
  const std::string mark = "// " + split(kernel.test.entry, "<").front() + "\n";
  const Strings words = split(text, " ,;()\n");
  for (auto at = source.find(mark); at != std::string::npos; at = source.find(mark, at + 1)) {
    const std::string line = fmt::format("{}:{}", kernel.source.filename().string(),
                                         std::ranges::count(source.substr(0, at), '\n') + 1);
    const auto is_line = [&](std::string_view word) {
      if (!take_suffix(word, ":")) take_suffix(word, ".");
      return word.ends_with(line);
    };
    if (std::ranges::any_of(words, is_line)) return true;
  }
  return false;
}

struct LitmusRuns : Workspace {
  Run run_kernels(const LitmusKernels& kernels,
                  const std::string& cases = "{ reversed = 0 }, { reversed = 1 }") const {
    constexpr const char* kKernel = R"toml([[kernel]]
name = '{}'
source = '{}'
reference = '{}'
cases = [{}]
args = [
  {{ name = "reversed", type = "i32", value = "reversed" }},
  {{ name = "x", type = "i32", role = "in", count = 256, fill = "iota" }},
  {{ name = "y", type = "i32", role = "inout", count = 1, fill = "zeros" }},
]
)toml";
    // With line information from the start, no finding needs a second build.
    std::string manifest = "[build]\noptions = ['-lineinfo']\n";
    for (const auto& [name, kernel] : kernels) {
      manifest += fmt::format(kKernel, name, kernel.source.string(),
                              (kernel.source.parent_path() / "answer.cpp").string(), cases);
      const Strings entries = split(name, ";");
      for (const auto& entry : entries) {
        if (entries.size() > 1) manifest += "[[kernel.launch]]\n";
        manifest += fmt::format("entry = '{}'\n{}\n", entry, kernel.launch);
      }
    }
    return ptxgate(
        {"run", write("ptxgate.toml", manifest), "--archs", "90", "--filter", "*/ptx-90/*/cpu/*"});
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_litmus, LitmusRuns)

BOOST_AUTO_TEST_CASE(each_wrong_kernel_is_caught_at_its_line_in_both_orders) {
  const LitmusKernels kernels = litmus_kernels(litmus_topics(), &Litmus::wrong);
  const Run run = run_kernels(kernels);
  BOOST_TEST_REQUIRE(run.results.cells.size() == 2 * kernels.size(), run.output);
  for (const auto& cell : run.results.cells) {
    const LitmusKernel& kernel = kernels.at(cell.key.subject.name);
    const std::string_view verdict = name_of(cell.verdict);
    BOOST_TEST(
        (std::ranges::count(split(kernel.test.verdicts, " "), verdict) == 1 &&
         gives_marked_line(cell.message, kernel) && contains(cell.message, kernel.test.words)),
        cell.name << " should be " << kernel.test.verdicts << " " << kernel.test.words
                  << " at its marked line, and is " << verdict << ": " << cell.message);
  }
}

BOOST_AUTO_TEST_CASE(each_right_neighbour_is_quiet_in_both_orders) {
  const LitmusKernels kernels = litmus_kernels(litmus_topics(), &Litmus::right);
  const Run run = run_kernels(kernels);
  BOOST_TEST_REQUIRE(run.results.cells.size() == 2 * kernels.size(), run.output);
  for (const auto& cell : run.results.cells)
    BOOST_TEST(cell.passed(), cell.name << " is " << name_of(cell.verdict) << ": " << cell.message);
  // A checker's warning gives a line.
  for (const auto& warning : run.results.warnings)
    BOOST_TEST(!(contains(warning, ".cu:") || contains(warning, ".cuh:") ||
                 contains(warning, "never used")),
               warning);
}

BOOST_AUTO_TEST_CASE(a_race_whose_value_is_never_used_is_a_warning) {
  LitmusTopic topic{"loads.cu", kFourBlocks};
  for (const std::string name : {"dead_load", "vector_element", "discarded", "discarded_sum"})
    topic.tests.push_back({name + "<{}>", "false"});
  const LitmusKernels kernels = litmus_kernels({topic}, &Litmus::right);
  // In one run, the warning for one order would hide the lack of the other's.
  for (const char* order : {"{ reversed = 0 }", "{ reversed = 1 }"}) {
    const Run run = run_kernels(kernels, order);
    BOOST_TEST(run.verdicts("*") == "pass", run.output);
    for (const auto& [name, kernel] : kernels) {
      const auto is_its_warning = [&](const std::string& warning) {
        return contains(warning, "never used") && gives_marked_line(warning, kernel);
      };
      BOOST_TEST(std::ranges::any_of(run.results.warnings, is_its_warning),
                 name << " has no warning with " << order);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
