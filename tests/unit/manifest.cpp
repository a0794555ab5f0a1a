#include "suite/manifest.hpp"

#include "helpers/workspace.hpp"
#include "suite/npy.hpp"
#include "toolkit/signature.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

constexpr const char* kManifest = R"toml([build]
options = ["-O3"]
defines = { TILE = 16 }
[[kernel]]
name = "axpy"
source = "k.cu"
reference = "k.cpp"
cases = [{ n = 1000, m = 2 }]
grid = ["ceil_div(n, 256)", "m"]
block = 256
args = [
  { name = "n", type = "i32", value = "n" },
  { name = "y", type = "f32", role = "inout", count = "n", fill = "zeros" },
]
)toml";

struct Manifests : Workspace {
  Suite read(const std::string& text, const std::string& where = "suite") const {
    write(where + "/k.cu", "");
    write(where + "/k.cpp", "");
    return read_suites({write(where + "/ptxgate.toml", text).parent_path()});
  }

  Suite read_with(const std::string& from, const std::string& to) const {
    return read(replace_all(kManifest, from, to));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(unit_manifest, Manifests)

BOOST_AUTO_TEST_CASE(a_manifest_as_windows_saves_it_reads_the_same) {
  for (const auto& text :
       {std::string(kManifest),
        "\xEF\xBB\xBF" + replace_all(replace_all(kManifest, "\n", "\r\n"), "f32", "F32")}) {
    const Kernel kernel = read(text, "mes données").at(0);
    BOOST_TEST(kernel.entries == Strings{"axpy"});
    const Case& tested = kernel.cases.at(0);
    BOOST_TEST(tested.name == "m=2,n=1000");
    BOOST_TEST((tested.launches.at(0).shape.grid == Dimensions{4, 2, 1}));
    BOOST_TEST(tested.arguments.at(0).bytes == bytes_of<int>({1000}));
    BOOST_TEST(tested.buffers.at(0).tolerance.rtol == 1.3e-6);
  }
}

BOOST_AUTO_TEST_CASE(a_case_variable_that_nothing_uses_gets_a_warning) {
  BOOST_TEST(read(kManifest).at(0).warnings.empty());
  CHECK_CONTAINS(read_with("m = 2", "m = 2, y = 3").at(0).warnings.at(0),
                 ":8: nothing uses the case variable 'y'");
}

BOOST_AUTO_TEST_CASE(naming_one_tolerance_zeroes_the_others) {
  const Tolerance tolerance =
      read_with("fill =", "ulp = 3, fill =").at(0).cases.at(0).buffers.at(0).tolerance;
  BOOST_TEST((tolerance.ulp == 3 && tolerance.rtol == 0 && tolerance.atol == 0));
}

BOOST_AUTO_TEST_CASE(option_sets_add_options_and_have_their_own_tolerance) {
  const Suite suite = read(std::string(kManifest) +
                           "[kernel.option_sets.precise]\n[kernel.option_sets.fast]\noptions = "
                           "['--use_fast_math']\nulp = 9\n");
  BOOST_TEST(suite.at(0).option_set == "precise");
  BOOST_TEST(suite.at(0).cases.at(0).buffers.at(0).tolerance.ulp == 0U);
  BOOST_TEST(suite.at(1).build.options == (Strings{"-O3", "--use_fast_math"}));
  BOOST_TEST(suite.at(1).build.defines.at("TILE") == "16");
  BOOST_TEST(suite.at(1).cases.at(0).buffers.at(0).tolerance.ulp == 9U);
}

BOOST_AUTO_TEST_CASE(structs_are_laid_out_as_in_c) {
  const Argument argument = read_with(R"(type = "i32", value = "n")", R"(type = "struct", fields = [
      { name = "a", type = "u8", value = 1 }, { name = "p", type = "f32", role = "out", count = 1 },
      { name = "b", type = "i16", value = [2, 3, 4] }])")
                                .at(0)
                                .cases.at(0)
                                .arguments.at(0);
  BOOST_TEST(argument.bound_to({.buffers = {9, 0}}) ==
             bytes_of<short>({1, 0, 0, 0, 9, 0, 0, 0, 2, 3, 4, 0}));
}

BOOST_AUTO_TEST_CASE(errors_name_the_file_the_line_and_the_cause) {
  write_npy(folder / "suite/y.npy", ElementType::kF32, bytes_of<float>({1, 2}));
  const std::vector<std::array<const char*, 3>> faults{
      {"block = 256", "blocks = 256", ":10: blocks: unknown key"},
      {"block = 256", "", "the key 'block' is missing"},
      {"block = 256", "block = 0", ":10: block: \"0\" is 0"},
      {"block = 256", "block = [", "not valid TOML"},
      {"block = 256", "block = 'TODO: a size'", ":10: block: still to be filled in"},
      {"ceil_div(n, 256)", "n / 256", ":9: grid: \"n / 256\" is 3.90625"},
      {"k.cu", "K.cu", ":6: source: "},
      {"\"f32\"", "\"float4\"", ":13: type: 'float4' is not one of i8"},
      {", fill = \"zeros\"", "", ":13: args: 'y' is an input"},
      {"\"inout\"", "\"in\"", "nothing would be compared"},
      {"reference = \"k.cpp\"", "reference_entry = 'k'", "reference_entry"},
      {"fill =", "rtol = nan, fill =", "finite"},
      {"fill =", "length = 'n', fill =", "must name another output"},
      {"fill = \"zeros\"", "file = 'y.npy'", "holds 2 elements, but 'y' has 1000"},
      {"count = \"n\"", "expect = 'y.npy'", "would never be used"},
      {"name = \"y\"", "name = \"n\"", "two arguments"},
      {"{ n = 1000, m = 2 }", "{ n = 1, m = 2 }, { m = 2, n = 1 }", "listed twice"},
      {"[{ n = 1000, m = 2 }]", "[]", "at least one case"},
      {"n = 1000,", "n = 3000000000,", "does not fit in i32 (in case m=2,n=3000000000)"},
      {"-O3", "-arch=sm_90", "'archs'"},
      {"-O3", "-DX=$(id)", "shell"},
      {"[build]", "[build]\nvariants = ['cubin']", "not a variant"}};
  for (const auto& fault : faults) {
    const std::string error = input_error_of([&] { read_with(fault[0], fault[1]); });
    CHECK_CONTAINS(error, "ptxgate.toml:");
    CHECK_CONTAINS(error, fault[2]);
  }
  CHECK_CONTAINS(input_error_of([&] { read(""); }), "no kernel");
  read(kManifest, "other");
  CHECK_CONTAINS(
      input_error_of([&] { read(std::string("suites = ['.', '../other']\n") + kManifest); }),
      "already used");
}

BOOST_AUTO_TEST_CASE(arguments_are_held_to_a_signature) {
  using Kind = toolkit::Parameter::Kind;
  const Case tested = read_with("value = \"n\"", "value = -1").at(0).cases.at(0);
  const toolkit::Parameter number{Kind::kValue, ElementType::kI32, 4};
  const toolkit::Parameter floats{Kind::kPointer, ElementType::kF32, 4};
  const auto problems = [&](const toolkit::Signature& signature) {
    return join(toolkit::argument_problems(tested, {0, 1}, signature, "f", "here"), "\n");
  };
  BOOST_TEST(problems({number, floats}).empty());
  BOOST_TEST(problems({number, {Kind::kPointer}}).empty());
  CHECK_CONTAINS(problems({number}), "gives 2 arguments, but f takes 1");
  CHECK_CONTAINS(problems({{Kind::kValue, ElementType::kF32, 4}, floats}), "ptxgate.toml:12: 'n'");
  CHECK_CONTAINS(problems({{Kind::kValue, ElementType::kU32, 4}, floats}), "u32");
  CHECK_CONTAINS(problems({number, {Kind::kPointer, ElementType::kI32, 4}}), "a pointer to i32");
  CHECK_CONTAINS(problems({number, {Kind::kValue, ElementType::kU64, 8}}), "parameter 2");
  CHECK_CONTAINS(problems(toolkit::signature_from_sizes({8, 8})), "8 bytes");
}

BOOST_AUTO_TEST_CASE(an_output_is_a_const_input_only_after_a_launch_has_had_it) {
  const Case tested = read(R"([[kernel]]
name = "k"
source = "k.cu"
args = [{ name = "a", type = "f32", role = "out", count = 1 },
        { name = "b", type = "f32", role = "out", count = 1 }]
launch = [{ grid = 1, block = 1, args = "a" }, { grid = 1, block = 1 }])")
                          .at(0)
                          .cases.at(0);
  const toolkit::Parameter input{toolkit::Parameter::Kind::kPointer, ElementType::kF32, 4, true};
  const auto fits = [&](std::size_t argument, std::size_t launch) {
    return toolkit::argument_problems(tested, {argument}, {input}, "f", "here", launch).empty();
  };
  BOOST_TEST(fits(0, 1));
  BOOST_TEST(!fits(0, 0));
  BOOST_TEST(!fits(1, 1));
}

BOOST_AUTO_TEST_SUITE_END()
