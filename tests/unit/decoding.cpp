// PTX from a binary has not always been through ptxas, so the decoder can trust no statement.

#include <random>

#include "helpers/small_device.hpp"
#include "helpers/workspace.hpp"
#include "sim/decode/decoder.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

std::string fault_in(const std::string& statement) {
  return fault_of([&] {
    SmallDevice device;
    device.run(device.compile("mov.u32 r1, tile; mov.u32 r2, 1;" + statement + "; end:",
                              ".shared .align 16 .b8 tile[256];"),
               {{1, 1, 1}, {32, 1, 1}}, device.iota(64), device.iota(64, "y"), {10'000});
  });
}

std::string random_statement(const sim::Opcode& opcode, std::mt19937& random) {
  static const Strings operands = split(
      "r0 r1 r2 t f0 d0 x p0 !p1 0 1 -1 64 _ r0|p0 p0|p1 [x] [xi] [r1] [tile+8] tile end (r0) {r0} "
      "{r0,r1} {d0,d1} {r0,r1,r2,r3} %clock r0.b1 [x,{r0}] [x,{r0,r1,r2,r2}] [x,{}] "
      "{r0,r1,r2,r3}|p0",
      " ");
  const Strings modifiers = split(opcode.modifiers, " ");
  std::string text = opcode.name;
  for (auto left = random() % 6; left > 0 && !opcode.modifiers.empty(); --left)
    text += "." + modifiers[random() % modifiers.size()];
  for (auto left = random() % 6; left > 0; --left)
    text += " " + operands[random() % operands.size()] + (left > 1 ? "," : "");
  return text;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(unit_decoding)

BOOST_AUTO_TEST_CASE(a_statement_with_no_type_is_refused) {
  CHECK_CONTAINS(fault_in("setp.eq p0|p1, r1, r2"), "does not implement this form of setp.eq");
  BOOST_TEST(fault_in("setp.eq.u32 p0|p1, r1, r2") == "");
}

BOOST_AUTO_TEST_CASE(any_statement_either_runs_or_gives_a_finding) {
  std::mt19937 random(16);  // NOLINT(bugprone-random-generator-seed): the same cases each time
  unsigned ran = 0;
  for (const auto& opcode : sim::instruction_set()) {
    for (int round = 0; round < 40; ++round) {
      const std::string statement = random_statement(opcode, random);
      BOOST_TEST_CHECKPOINT(statement);
      ran += fault_in(statement).empty() ? 1 : 0;
    }
  }
  BOOST_TEST(ran > 10);
}

BOOST_AUTO_TEST_SUITE_END()
