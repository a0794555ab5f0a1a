// Races that look like right code to a checker that trusts program order, or a well-known idiom.

#include "helpers/small_device.hpp"
#include "helpers/workspace.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

std::string messages_of(const std::string& body, std::uint32_t blocks = 1) {
  SmallDevice device;
  const sim::Word y = device.iota(64, "y");
  device.run(device.compile(body, ".shared .align 4 .b8 tile[256];"), {{blocks, 1, 1}, {32, 1, 1}},
             device.iota(64), y);
  device.check_output({y, 256}, 4);
  return device.messages();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(unit_own_races)

BOOST_AUTO_TEST_CASE(a_thread_races_with_its_own_pending_copy) {
  const auto around_wait = [](const std::string& before, const std::string& after) {
    return messages_of(
        "mov.u32 r1, tile; mad.lo.u32 r1, t, 4, r1; cp.async.ca.shared.global [r1], [xi], 4; "
        "cp.async.commit_group;\n" +
        before + "cp.async.wait_all;" + after + "ld.shared.u32 r0, [r1]; st.u32 [yi+128], r0;");
  };
  for (const auto& [step, words] : std::vector<std::pair<std::string, std::string>>{
           {"st.shared.u32 [r1], 0;",
            "race: a race on byte 4 of shared memory 'tile': thread 1 of block 0 at line 1"},
           {"cp.async.ca.shared.global [r1], [xi+4], 4;",
            "written again before that copy is waited for"},
           {"st.u32 [xi], t;", "race: a race on byte 0 of 'x'"},
           {"ld.shared.u32 r2, [r1]; st.u32 [yi], r2;",
            "before a cp.async to it has been waited for"}}) {
    CHECK_CONTAINS(around_wait(step, ""), words);
    BOOST_TEST(around_wait("", step + "cp.async.wait_all;") == "", step);
  }
  BOOST_TEST(around_wait("cp.async.ca.shared.global [r1], [xi], 4;", "") == "");
}

BOOST_AUTO_TEST_CASE(a_plain_test_is_excused_only_if_its_atomic_can_make_up_for_it) {
  const auto after_test = [](const std::string& atomic) {
    return messages_of(
        "ld.u32 r0, [x]; setp.ge.u32 p0, r0, 40; @p0 bra end;\n" + atomic + "end: ret;", 2);
  };
  for (const char* right :
       {"red.max.u32 [x], i;", "red.or.b32 [x], i;", "atom.exch.b32 r1, [x], 50;",
        "atom.add.u32 r1, [x], 1; st.u32 [yi], r1;"})
    BOOST_TEST(after_test(right) == "", right);
  for (const char* wrong :
       {"red.add.u32 [x], 1;", "atom.inc.u32 r1, [x], 99;", "atom.exch.b32 r1, [x], i;"})
    CHECK_CONTAINS(after_test(wrong), "race: ");
}

BOOST_AUTO_TEST_CASE(a_missing_acquire_gets_its_own_cure) {
  CHECK_CONTAINS(messages_of("setp.ne.u32 p0, t, 0; @p0 ret; setp.eq.u32 p0, b, 0; @p0 st.u32 "
                             "[x+4], 9; @p0 st.release.gpu.u32 [x], 1; @p0 ret;"
                             "again: ld.relaxed.gpu.u32 r0, [x]; setp.eq.u32 p1, r0, 0; @p1 bra "
                             "again; ld.u32 r0, [x+4]; st.u32 [y], r0;",
                             2),
                 "lacks an acquire");
}

BOOST_AUTO_TEST_SUITE_END()
