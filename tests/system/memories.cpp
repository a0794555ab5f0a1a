#include <fmt/format.h>

#include "helpers/workspace.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

BOOST_FIXTURE_TEST_SUITE(system_memories, Workspace)

BOOST_AUTO_TEST_CASE(the_stored_capture_of_format_1_passes) {
  const Run run = ptxgate({"run", "fixtures/formats/capture-1", "--require-checked"});
  BOOST_TEST(run.exit_code == 0, run.output);
}

BOOST_AUTO_TEST_CASE(both_engines_watch_the_parts_of_a_memory_and_its_gaps) {
  constexpr const char* kKernel = R"([[kernel]]
name = "{0}"
source = '{1}/faults.cu'
reference = '{1}/references.cpp'
archs = "90"
variants = "ptx-90"
grid = 1
block = 128
args = [
  {{ name = "n", type = "i32", value = 100 }},
  {{ name = "x", type = "pointer", to = "pool" }},
  {{ name = "y", type = "pointer", to = "pool", offset = 65536 }},
]
memory = [{{ name = "pool", bytes = 70000, parts = [
  {{ name = "x", type = "f32", role = "in", count = 100, fill = "iota" }},
  {{ name = "y", type = "f32", role = "out", count = 100, ranges = [[65736, 200], [65536, 200]] }},
] }}]
)";
  const std::map<std::string, std::string> verdicts{{"healthy", "pass"},
                                                    {"slightly_wrong", "mismatch"},
                                                    {"stops_short", "unwritten"},
                                                    {"writes_past_the_end", "out-of-bounds"},
                                                    {"changes_its_input", "input-modified"}};
  std::string manifest;
  for (const auto& [kernel, verdict] : verdicts)
    manifest += fmt::format(kKernel, kernel, fs::absolute("fixtures/faults").string());
  const Run run =
      ptxgate({"run", write("ptxgate.toml", manifest), "--evidence", "gpu,cpu"}, fake_driver());
  for (const auto& [kernel, verdict] : verdicts) {
    for (const char* evidence : {"gpu", "cpu"})
      BOOST_TEST(run.verdicts(fmt::format("{}/*/ptx-90/*/{}/*", kernel, evidence)) == verdict);
  }
  BOOST_TEST(run.cells("healthy/*/ptx-90/*/gpu/*")
                 .front()
                 .kernel()
                 .timing.value_or(Timing{})
                 .series.has_value());
}

BOOST_AUTO_TEST_CASE(a_kernel_gets_a_texture_and_its_reference_the_texels) {
  write("flip.cu", R"(__global__ void flip(cudaTextureObject_t image, cudaSurfaceObject_t copy) {
  surf2Dwrite(tex2D<short>(image, 8.F - threadIdx.x, blockIdx.x), copy, 2 * threadIdx.x, blockIdx.x);
})");
  write("flip.cpp", R"(void reference(const short* image, short* copy) {
  for (int i = 0; i < 32; ++i) copy[i] = image[i / 8 * 8 + (i % 8 == 0 ? 7 : 8 - i % 8)];
})");
  const fs::path manifest = write("ptxgate.toml", R"([[kernel]]
name = "flip"
source = "flip.cu"
reference = "flip.cpp"
archs = "90"
variants = "ptx-90"
sweep = { edge = ["clamp", "border"] }
grid = 4
block = 8
args = [
  { name = "image", type = "i16", role = "in", count = 32, fill = "iota", texture = { width = 8, height = 4, edges = "{edge}" } },
  { name = "copy", type = "i16", role = "out", count = 32, texture = { width = 8, height = 4, flags = "surface" } },
])");
  const Run run = ptxgate({"run", manifest, "--filter", "*/ptx-90/off/cpu/*"});
  BOOST_TEST(run.verdicts("flip@edge=clamp") == "pass");
  BOOST_TEST(run.verdicts("flip@edge=border") == "mismatch");
}

BOOST_AUTO_TEST_CASE(the_ptx_of_a_relocatable_binary_is_linked) {
  write("callee.cu", "__device__ float twice(float x) { return 2 * x; }");
  write("caller.cu", R"(__device__ float twice(float);
__global__ void healthy(int n, const float* x, float* y) { if (threadIdx.x < n) y[threadIdx.x] = twice(x[threadIdx.x]); })");
  tool("nvcc", {"-rdc=true", "-arch=sm_90", "-shared", "-Xcompiler=-fPIC", "--cudart=shared",
                "caller.cu", "callee.cu", "-o", "lib.so"});
  const auto suite_for = [&](const std::string& binary) {
    return write("ptxgate.toml",
                 replace_all(read_file(doubling_suite(
                                 "healthy", "targets = '90;future'\nbinary = '" + binary + "'")),
                             "source =", "#"));
  };
  const Run run = ptxgate({"run", suite_for("lib.so"), "--require-checked"}, fake_driver());
  BOOST_TEST(run.exit_code == 0, run.output);
  BOOST_TEST(run.verdicts("*") == "pass");
  BOOST_TEST(run.cells("*/forced/gpu/*").front().kernel().path.value_or(PathTaken{}).compiled);

  tool("nvcc", {"-dc", "-arch=compute_90", "caller.cu"});
  const Run alone = ptxgate({"run", suite_for("caller.o"), "--evidence", "static"});
  BOOST_TEST(alone.verdicts("*") == "jit-error");
  CHECK_CONTAINS(alone.output, "twice");
}

BOOST_AUTO_TEST_SUITE_END()
