// Nothing that a launch leaves depends on the number of cores or on the width of the vectors.
// scripts/sanitize --threads runs these under TSan.

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <random>

#include "helpers/small_device.hpp"
#include "support/hash.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

constexpr std::uint32_t kBlocks = 24;
constexpr std::uint32_t kThreadsInBlock = 96;
constexpr std::uint32_t kElements = kBlocks * kThreadsInBlock;

struct Launched {
  std::string body;
  std::string words;  ///< What its messages must contain. If empty, it must have none.
  sim::Word budget = ~sim::Word{0};
};

/// Runs it with `x` set and `y` unset, and then has a second launch show which words of `y` are
/// set.
std::string traces_of(const Launched& launched, unsigned jobs) {
  std::string traces;
  SmallDevice device({.jobs = jobs, .print = [&](std::string_view text) { traces += text; }});
  const sim::Word x = device.iota(kElements);
  const sim::Word y = device.allocate({sim::Word{4} * kElements, "y"});
  const auto kernel = device.compile(launched.body, ".shared .align 4 .b8 tile[384];");
  const LaunchShape shape{{kBlocks, 1, 1}, {kThreadsInBlock, 1, 1}};
  sim::Word instructions = 0;
  traces += fault_of([&] { instructions = device.run(kernel, shape, x, y, {launched.budget}); });
  device.check_output({y, sim::Word{4} * kElements}, 4);
  traces += device.messages();
  BOOST_TEST((launched.words.empty() ? traces.empty() : contains(traces, launched.words)),
             launched.body << ": " << traces);
  for (const sim::Word buffer : {x, y}) {
    const auto words = device.words_at(buffer, kElements);
    traces +=
        digest(std::string_view(reinterpret_cast<const char*>(words.data()), 4 * words.size()));
  }
  device.run(device.compile("ld.u32 r0, [yi]; st.u32 [xi], r0;"), shape, x, y);
  device.check_output({x, sim::Word{4} * kElements}, 4);
  return traces + device.messages() + std::to_string(instructions);
}

void check_same_everywhere(const Launched& launched) {
  const std::string expected = traces_of(launched, 1);
  for (const auto& traces : for_each_vector_width([&] { return traces_of(launched, 3); }))
    BOOST_TEST(traces == expected, launched.body << ":\n" << traces << "\n" << expected);
  BOOST_TEST(traces_of(launched, 8) == expected, launched.body);
}

/// Random words whose halves are 16-bit floats within `spread` exponents of one another.
std::vector<std::uint32_t> factors(std::mt19937& random, int fraction_bits, unsigned spread) {
  const unsigned bias = (1U << (14 - fraction_bits)) - 1;
  const auto half = [&]() -> std::uint32_t {
    const auto bits = static_cast<std::uint32_t>(random());
    const std::uint32_t exponent = bias + 1 - (bits >> 16U) % spread;
    return bits % 13 == 0
               ? 0
               : (bits & (0x8000U | ((1U << fraction_bits) - 1))) | exponent << fraction_bits;
  };
  std::vector<std::uint32_t> words(std::size_t{8} * 128);
  for (auto& word : words) word = half() << 16U | half();
  return words;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(unit_cores)

BOOST_AUTO_TEST_CASE(independent_blocks_leave_the_same_memory) {
  for (const char* body : {
           "ld.u32 r0, [xi]; mul.lo.u32 r0, r0, r0; st.u32 [yi], r0;",
           "ld.u32 r0, [xi]; add.u32 r0, r0, b; st.u32 [xi], r0;",
           // Every core writes a little of every page, and of every word.
           "mad.lo.u32 r0, t, 24, b; mad.wide.u32 d0, r0, 4, y; st.u32 [d0], i;",
           "mad.lo.u32 r0, t, 24, b; mad.wide.u32 d0, r0, 1, y; st.u8 [d0], i;",
           // Only a late block turns out to write the input.
           "ld.u32 r0, [xi]; st.u32 [yi], r0; setp.eq.u32 p0, b, 20; @p0 st.u32 [xi], 0;",
           "setp.ne.u32 p0, i, 1500; @p0 st.u32 [yi], i;",
           R"(mov.u32 r1, tile; mad.lo.u32 r0, t, 4, r1; st.shared.u32 [r0], i; bar.sync 0;
              sub.u32 r0, 95, t; mad.lo.u32 r0, r0, 4, r1; ld.shared.u32 r0, [r0];
              shfl.sync.bfly.b32 r0, r0, 5, 31, -1; st.u32 [yi], r0;)",
           "mov.u32 r0, %smid; st.u32 [yi], r0;",
       })
    check_same_everywhere({body});
}

BOOST_AUTO_TEST_CASE(blocks_that_meet_run_in_their_order) {
  for (const char* body : {
           "atom.add.u32 r0, [x], 1; st.u32 [yi], r0;",
           R"(cvt.rn.f32.u32 f0, i; rcp.rn.f32 f0, f0; setp.ne.u32 p0, i, 0;
              @p0 red.add.f32 [x], f0;)",
           "st.u32 [y], 7;",
           "mov.u32 r0, %clock; st.u32 [yi], r0;",
           R"(setp.ne.u32 p0, t, 0; @p0 ret; again: ld.acquire.gpu.u32 r0, [x]; add.u32 r1, r0, b;
             setp.ne.u32 p0, r1, 23; @p0 bra again;
             st.u32 [yi], r0; red.release.gpu.add.u32 [x], 1;)",
       })
    check_same_everywhere({body});
}

BOOST_AUTO_TEST_CASE(findings_and_faults_are_those_of_the_first_block_in_order) {
  const std::string from_block_9 = "st.u32 [yi], i; setp.lt.u32 p0, b, 9; @p0 ret;\n";
  for (const Launched& launched : std::vector<Launched>{
           // The first and the last block are never on one core.
           {"setp.eq.u32 p0, i, 0; @p0 st.u32 [y], 1;\nsetp.eq.u32 p0, i, 2303; @p0 st.u32 [y], 2;",
            "race: a race on byte 0 of 'y': thread 0 of block 0"},
           {"setp.eq.u32 p0, i, 0; @p0 st.u8 [x+9213], 1;\nld.u32 r0, [xi]; st.u32 [yi], r0;",
            "thread 95 of block 23"},
           {"ld.u32 r0, [xi]; st.u32 [yi], r0;\nsetp.eq.u32 p0, i, 2303; @p0 st.u32 [x], 0;",
            "race: a race on byte 0 of 'x'"},
           {"ld.u32 r0, [x]; ld.u32 r1, [xi]; st.u32 [yi], i;\nsetp.eq.u32 p0, i, 2303; @p0 st.u32 "
            "[x], 5;",
            "warning: a race"},
           {from_block_9 + "st.shared.u32 [tile], t;",
            "of shared memory 'tile': thread 0 of block 9"},
           {from_block_9 + "ld.shared.u32 r0, [tile]; st.u32 [yi], r0;",
            "uninitialized: thread 0 of block 9"},
           {from_block_9 + "ld.u32 r0, [x+-4];", "out-of-bounds: thread 0 of block 9"},
           {from_block_9 + "setp.lt.u32 p0, t, 32; @p0 bar.sync 1, 96; @!p0 bar.sync 2, 96;",
            "timeout: deadlock: thread 0 of block 9"},
           {from_block_9 + "ld.shared.u64 d0, [tile];", "warning: an access at line 2"},
           {"st.u32 [yi], i;", "skipped", 20'000},
       })
    check_same_everywhere(launched);
}

BOOST_AUTO_TEST_CASE(matrix_products_round_alike_in_vectors_and_one_by_one) {
  const std::string loads =
      "mad.wide.u32 d0, i, 32, x; ld.v4.u32 {r0, r1, r2, r3}, [d0]; ld.v4.u32 {r4, r5, r6, r7}, "
      "[d0+16];";
  const std::string in_f32 = " {f0, f1, f2, f3}, {r0, r1, r2, r3}, {r4, r5}, {r6, r7, 0, r6};";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases each time
  for (const auto& [product, fraction_bits] : std::vector<std::pair<std::string, int>>{
           {"m16n8k16.row.col.f32.f16.f16.f32" + in_f32, 10},
           {"m16n8k16.row.col.f32.bf16.bf16.f32" + in_f32, 7},
           {"m16n8k8.row.col.f32.tf32.tf32.f32" + in_f32, 7},
           {"m16n8k8.row.col.f16.f16.f16.f16 {f0, f1}, {r0, r1}, {r4}, {r6, r7}; mov.b32 f2, 0; "
            "mov.b32 f3, 0;",
            10}}) {
    for (const unsigned spread : {1U, 4U, 17U}) {
      const auto words = factors(random, fraction_bits, spread);
      const Strings results = for_each_vector_width([&, &text = product] {
        SmallDevice device;
        const sim::Word x = device.iota(1024);
        device.write(x, {reinterpret_cast<const char*>(words.data()), 4 * words.size()});
        device.run(device.compile(loads + "mma.sync.aligned." + text +
                                  "st.v4.f32 [d0], {f0, f1, f2, f3};"),
                   {.block = {128, 1, 1}}, x);
        return fmt::format("{}", fmt::join(device.words_at(x, 1024), " "));
      });
      BOOST_TEST((results.front() == results.back()), product << " with a spread of " << spread);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
