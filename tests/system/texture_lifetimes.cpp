// What the checkers find in a whole program that uses a texture.

#include "helpers/call_parts.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

BOOST_FIXTURE_TEST_SUITE(system_texture_lifetimes, Workspace)

BOOST_AUTO_TEST_CASE(a_texture_lasts_for_the_work_that_was_queued_before_its_end) {
  const fs::path program = folder / "texture_lifetimes";
  tool("nvcc", {"-std=c++17", "-arch=sm_90", "-lineinfo", "--cudart=shared", "-o", program,
                fs::absolute("fixtures/runtime/texture_lifetimes.cu")});
  const auto told = [&](const std::string& scenario) {
    const PosedEnd run = run_over_our_libraries({program, scenario}, "H100");
    return run.end.output + run.messages(pose::Entry::Kind::kFinding);
  };
  BOOST_TEST(told("right") == "2.5 4\n");
  CHECK_CONTAINS(told("destroyed"), "has been destroyed");
  CHECK_CONTAINS(told("destroyed-between"), "cudaDestroyTextureObject");
  CHECK_CONTAINS(told("freed-array"), "has been freed");
  CHECK_CONTAINS(told("refilled"), "cudaMemcpy2DToArrayAsync");
  CHECK_CONTAINS(told("half-filled"), "never set");
}

BOOST_AUTO_TEST_SUITE_END()
