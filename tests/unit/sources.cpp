#include "helpers/workspace.hpp"
#include "image/ptx_skimmer.hpp"
#include "init/parameter_names.hpp"
#include "support/library_symbols.hpp"
#include "support/symbols.hpp"
#include "toolkit/cache.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

BOOST_FIXTURE_TEST_SUITE(unit_sources, Workspace)

BOOST_AUTO_TEST_CASE(the_cache_keeps_no_failure_and_trusts_no_damage) {
  const toolkit::Cache cache(folder.path());
  const std::string key(32, 'a');
  cache.store(key, {.outcome = {Verdict::kTimeout}});
  BOOST_TEST(!cache.find(key));
  cache.store(key, {{Verdict::kPass}, "\xFF code"});
  BOOST_TEST(cache.find(key).value_or(toolkit::Product{}).bytes == "\xFF code");
  write(key, replace_all(read_file(folder / key), "code", "node"));
  BOOST_TEST(!cache.find(key));
}

BOOST_AUTO_TEST_CASE(symbols_match_across_compilations) {
  BOOST_TEST(qualified_name("_ZN2ns1kIfLi4EEEviPT_6float4") == "ns::k<float, 4>");
  BOOST_TEST(source_name("f") == "f");
  BOOST_TEST(
      is_library_symbol("_ZN31_INTERNAL_fd90ff43_4_v_cu_outer4cuda3std6ranges3__45__cpo4sizeE"));
  BOOST_TEST(!is_library_symbol("_ZN31_INTERNAL_fd90ff43_4_v_cu_outer4mine4cuda5countE"));
  BOOST_TEST(qualified_name("_Z2000" + std::string(2000, 'k') + "Pi") == std::string(2000, 'k'));
  BOOST_TEST(!source_name("_Z1k" + std::string(8000, 'P') + "i").empty());
  BOOST_TEST(source_name("_ZN27_INTERNAL_2a7b10d1_4_p_cu_e2ns3cntE") == "ns::cnt");
  const Strings symbols{"_ZN29_GLOBAL__N__b7ac2868_4_w_cu_e1aEPib", "_Z1sPi", "_Z1sPf"};
  BOOST_TEST(symbols_named("_ZN29_GLOBAL__N__2a7b10d1_4_p_cu_e1aEPib", symbols) ==
             Strings{symbols[0]});
  BOOST_TEST(symbols_named("s", symbols).size() == 2U);
  BOOST_TEST(symbols_named("s(float *)", symbols) == Strings{"_Z1sPf"});
}

BOOST_AUTO_TEST_CASE(ptx_declarations) {
  const std::string text = R"(// .entry commented()
.version 8.7 .target sm_90a, debug
.entry k(.param .u8 a); .const .align 4 .b8 table[8] = {1, 2};
.func f(.param .u64 .ptr .global p) { ret; }
.entry k(.param .u8 a, .param .align 16 .b8 s[24], .param .u64 .ptr.global.align 16 p) .maxntid 8 { .reg .b32 r; { mov.u32 r, 1; } }
.entry empty() { .loc 1 2 3
 ret; } .entry trapping() { trap; ret; })";
  const image::ModuleInfo module = image::read_ptx(text);
  BOOST_TEST((module.kind.name() == "compute_90a" && module.kind.isa == 87));
  BOOST_TEST(module.kernel_symbols() == (Strings{"k", "empty", "trapping"}));
  BOOST_TEST(module.kernels[0].parameter_sizes == (std::vector<std::uint32_t>{1, 24, 8}));
  BOOST_TEST(module.variables == Strings{"table"});
  for (std::size_t index = 0; index < 3; ++index)
    BOOST_TEST(static_cast<std::size_t>(module.kernels[index].body) == index);
  CHECK_CONTAINS(input_error_of([&] { image::read_ptx(text.substr(0, text.size() - 1)); }),
                 "truncated");
}

BOOST_AUTO_TEST_CASE(parameter_names) {
  const init::Declarations declared = init::find_declarations(
      "template <class T> __global__ void __launch_bounds__(256, 2) k(const T* __restrict__ x, "
      "std::array<int, 2> pair, unsigned int, int n = f(1, 2)) {}");
  BOOST_TEST_REQUIRE(declared.count("k") == 1U);
  BOOST_TEST(declared.find("k")->second == (Strings{"x", "pair", "", "n"}));
}

BOOST_AUTO_TEST_SUITE_END()
