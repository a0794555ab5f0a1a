#include "helpers/guide.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

BOOST_FIXTURE_TEST_SUITE(system_init, Workspace)

BOOST_AUTO_TEST_CASE(the_guide_leads_to_a_green_gate) {
  const Run run = ptxgate({"run", follow_the_guide(*this)});
  BOOST_TEST(run.exit_code == 0, run.output);
}

BOOST_AUTO_TEST_CASE(kernels_from_headers_lead_to_capture) {
  const std::string header =
      ".version 8.0\n.target sm_80\n.address_size 64\n.entry _ZN3cub4sortEv() { ret; }\n";
  const Run alone = ptxgate({"init", write("alone.ptx", header)});
  BOOST_TEST(alone.exit_code == 2);
  CHECK_CONTAINS(alone.output, "--capture DIR");
  const Run beside = ptxgate({"init", write("beside.ptx", header + ".entry own() { ret; }\n")});
  BOOST_TEST(beside.exit_code == 0);
  CHECK_CONTAINS(beside.output, "1 kernel from the headers");
}

BOOST_AUTO_TEST_CASE(templates_overloads_and_structs) {
  const fs::path source = write("k.cu", R"(struct Pair { int n; float* p; };
template <class T> __global__ void scale(T* data, T factor) { *data *= factor; }
__global__ void twice(int* a) { *a = 1; }
__global__ void twice(float* a) { *a = 1; }
extern "C" __global__ void plain(Pair pair, const float4* __restrict__ points, int2 size) { *pair.p = points->x + size.x; })");
  const Run all = ptxgate({"init", source});
  CHECK_CONTAINS(all.output, "3 kernels");
  CHECK_CONTAINS(all.output, "--entry 'scale<...>'");
  const std::string manifest = read_file(folder / "ptxgate.toml");
  CHECK_CONTAINS(manifest, "static_cast<void (*)(float*)>(twice)");
  CHECK_CONTAINS(manifest,
                 R"({ name = "pair", type = "struct", fields = ["TODO: fields of 16 bytes)");
  CHECK_CONTAINS(manifest, R"({ name = "points", type = "f32", role = "in")");
  BOOST_TEST(
      ptxgate({"init", source, "--entry", "scale<double>", "-o", folder / "one"}).exit_code == 0);
  CHECK_CONTAINS(read_file(folder / "one/k_reference.cpp"), "(double* data, double factor)");
  CHECK_CONTAINS(ptxgate({"init", source, "--entry", "absent", "-o", folder / "none"}).output,
                 "--entry does not name");
  BOOST_TEST(!fs::exists(folder / "none"));
  const fs::path broken = write("broken.cu", "#error the entry in this file is unfinished\n");
  CHECK_CONTAINS(
      ptxgate({"init", broken, "--entry", "k", "--archs", "90", "-o", folder / "none"}).output,
      "broken.cu does not compile");
}

BOOST_AUTO_TEST_CASE(options_and_architectures_reach_the_compiler_and_the_manifest) {
  const fs::path header = write("first.h", "#define FIRST 1\n");
  const fs::path source = write("k.cu", R"(constexpr int twice(int x) { return 2 * x; }
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 890
#error "another architecture"
#endif
__global__ void k(int* a) { *a = twice(*a) + FIRST; })");
  const Strings init{"init",
                     source,
                     "--archs",
                     "89",
                     "-o",
                     folder / "gate",
                     "--nvcc-option=--pre-include=" + fs::relative(header).string()};
  const auto with = [&](const std::string& word) {
    Strings words = init;
    words.push_back(word);
    return ptxgate(words);
  };
  CHECK_CONTAINS(ptxgate(init).output, "--nvcc-option=");
  CHECK_CONTAINS(with("--nvcc-option=-arch=sm_80").output, "remove -arch");
  CHECK_CONTAINS(ptxgate({"init", source, "--archs", "nonsense"}).output, "--archs: ");
  const Run run = with("--nvcc-option=--expt-relaxed-constexpr");
  BOOST_TEST_REQUIRE(run.exit_code == 0, run.output);
  CHECK_CONTAINS(read_file(folder / "gate/ptxgate.toml"), R"(
archs = "89"
options = ["--pre-include=../first.h", "--expt-relaxed-constexpr"]
)");
}

BOOST_AUTO_TEST_CASE(a_kernel_gets_hints_only_for_the_variables_that_it_could_use) {
  const fs::path source = write("k.cu", R"(__constant__ int near[4];
__device__ int far, pointed, hidden, unused;
__device__ int* pointer = &pointed;
__device__ __noinline__ int called() { return far; }
__device__ int target() { return hidden; }
__device__ int (*table)() = target;
__global__ void direct(int* a) { *a = near[1]; }
__global__ void calls(int* a) { *a = called() + *pointer; }
__global__ void indirect(int* a, int (*f)()) { *a = f(); }
__global__ void none(int* a) { *a = 1; })");
  BOOST_TEST_REQUIRE(ptxgate({"init", source, "--archs", "80"}).exit_code == 0);
  std::map<std::string, std::set<std::string>> hints;
  std::string kernel;
  for (const auto& line : split(read_file(folder / "ptxgate.toml"), "\n")) {
    if (line.starts_with("name = ")) kernel = split(line, "\"").back();
    if (contains(line, "If it uses")) hints[kernel].insert(split(line, " ,").at(4));
  }
  const auto of = [&](const char* name) {
    return join({hints[name].begin(), hints[name].end()}, " ");
  };
  BOOST_TEST(of("direct") == "near");
  BOOST_TEST(of("calls") == "far pointed pointer");
  BOOST_TEST(of("indirect") == "far hidden");
  BOOST_TEST(of("none") == "");
}

BOOST_AUTO_TEST_SUITE_END()
