#include <fmt/format.h>

#include "helpers/workspace.hpp"
#include "suite/npy.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

struct Building : Workspace {
  /// A kernel `k(int*)`, unless `keys` name another entry.
  fs::path suite(const std::string& source, const std::string& keys = "",
                 const std::string& where = ".") const {
    write(where + "/k.cu", source);
    write(where + "/k.cpp", "void reference(int* y) { *y = 1; }");
    return write(where + "/ptxgate.toml", R"([build]
archs = "90"
[[kernel]]
name = "k"
source = "k.cu"
reference = "k.cpp"
grid = 1
block = 512
args = [{ name = "y", type = "i32", role = "out", count = 1 }]
)" + keys);
  }

  /// A toolkit whose nvcc first runs `script` when it compiles.
  fs::path toolkit_with(const std::string& script) const {
    const fs::path real = fs::canonical(find_program("nvcc").value_or("nvcc")).parent_path();
    const fs::path nvcc =
        write("toolkit/bin/nvcc",
              fmt::format("#!/bin/sh\ncase $1 in --*) ;; *) {} ;; esac\nexec '{}/nvcc' \"$@\"\n",
                          script, real.string()));
    fs::permissions(nvcc, fs::perms::owner_all);
    fs::remove(folder / "toolkit/bin/ptxas");
    fs::create_symlink(real / "ptxas", folder / "toolkit/bin/ptxas");
    return folder / "toolkit";
  }
};

constexpr const char* kPlain = "__global__ void k(int* y) { *y = 1; }";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_building, Building)

BOOST_AUTO_TEST_CASE(source_as_people_keep_it_builds_on_every_path) {
  const std::string where = "my d\xC3\xA9p\xC3\xB4t, $(false)";
  write(where + "/include/lib/outer.h", "\xEF\xBB\xBF#include \"inner.h\"\r\n");
  write(where + "/include/lib/inner.h",
        "#include <cstdint>\r\n#include <cfloat>\r\n#include <math.h>\r\n#include "
        "<cuda_runtime.h>\r\n");
  const Run run =
      ptxgate({"run", suite("\xEF\xBB\xBF#include <lib/outer.h>\r\nnamespace a { namespace { "
                            "template <class T, int N = 2> "
                            "static __global__ void k(T* __restrict__ y) { *y = "
                            "std::int32_t(max(PAIR) * M_PI / FLT_MAX) + INT32_MAX % N; } } }\r\n",
                            "entry = 'a::k<int>'\ninclude = ['include']\ndefines = { PAIR = '1, 2' "
                            "}\noptions = ['-O3', '-lineinfo', '-std=c++17']",
                            where)});
  BOOST_TEST(run.verdicts("*/static/*") == "pass", run.output);
}

BOOST_AUTO_TEST_CASE(host_code_stops_only_nvrtc_and_the_cure_is_visible) {
  const std::string source =
      std::string("#include <vector>\n") + kPlain + "int main() { k<<<1, 1>>>(nullptr); }";
  const Run run = ptxgate({"run", suite(source)});
  BOOST_TEST(run.verdicts("*/fatbin/*/static/*") == "pass");
  BOOST_TEST(run.verdicts("*/nvrtc-*/static/*") == "build-error");
  const std::string cure = R"(variants = ["fatbin", "ptx-*"])";
  CHECK_CONTAINS(run.cells("*/nvrtc-ptx/*/static/*")[0].message, cure);
  const Run cured = ptxgate({"run", suite(source, cure)});
  BOOST_TEST(cured.exit_code == 0);
  CHECK_CONTAINS(cured.output, "left out by 'variants'");
}

BOOST_AUTO_TEST_CASE(nvrtc_alone_and_an_overload_chosen_by_a_cast) {
  const std::string source = std::string(kPlain) + "__global__ void k(float*) {}";
  const std::string entry = "entry = 'static_cast<void (*)(int*)>(k)'\n";
  BOOST_TEST(ptxgate({"run", suite(source, entry)}).verdicts("*/static/*") == "pass");
  BOOST_TEST(ptxgate({"run", suite(source + "\n#ifndef __CUDACC_RTC__\n#error\n#endif",
                                   entry + "variants = ['nvrtc-*']")})
                 .verdicts("*/nvrtc-*/static/*") == "pass");
  BOOST_TEST(ptxgate({"run", suite("template <class T> __global__ void k(T* y) { *y = 1; }",
                                   "entry = 'k<float>'\nvariants = ['nvrtc-ptx']")})
                 .exit_code == 2);
}

BOOST_AUTO_TEST_CASE(a_symbol_must_exist_and_hold_its_buffer) {
  const std::string manifest =
      read_file(suite("__constant__ int t[4]; __global__ void k(int* y) { *y = t[*y]; }"));
  write("k.cpp", "void reference(int* y, const int* t) { *y = *t; }");
  const auto verdicts = [&](const std::string& keys) {
    write(
        "ptxgate.toml",
        replace_all(manifest, "}]",
                    "}, { name = 't', type = 'i32', role = 'in', fill = 'iota', " + keys + " }]"));
    return ptxgate({"run", folder.path()}).verdicts("*/static/*");
  };
  BOOST_TEST(verdicts("symbol = 't', count = 4") == "pass");
  BOOST_TEST(verdicts("symbol = 't', count = 5") == "launch-error");
  BOOST_TEST(verdicts("symbol = 'u', count = 4") == "launch-error");
}

BOOST_AUTO_TEST_CASE(arguments_are_checked_against_kernel_and_reference) {
  const fs::path manifest = suite("__global__ void k(float* y) { *y = 1; }");
  write("k.cpp", "void reference(int n, int* y) { *y = n; }");
  const Run run = ptxgate({"run", manifest}, fake_driver());
  BOOST_TEST(run.exit_code == 2);
  CHECK_CONTAINS(run.output,
                 "ptxgate.toml:9: 'y' is a buffer of i32 with role out, but parameter 1 of the "
                 "kernel k is a pointer to f32");
  CHECK_CONTAINS(run.output, "the reference in k.cpp takes 2");
}

BOOST_AUTO_TEST_CASE(a_reference_that_does_not_build_fails_without_a_gpu_too) {
  const fs::path manifest = suite(kPlain, "reference_entry = 'misspelt'");
  BOOST_TEST(ptxgate({"run", manifest}).exit_code == 1);
  BOOST_TEST(ptxgate({"run", manifest, "--evidence", "static"}).exit_code == 1);
}

BOOST_AUTO_TEST_CASE(the_cache_answers_until_a_header_or_an_option_changes) {
  const fs::path toolkit = toolkit_with(fmt::format("echo >> '{}'", (folder / "calls").string()));
  const auto compiles = [&](const std::string& keys) {
    write("calls", "");
    const Run run =
        ptxgate({"run",
                 suite("#include \"v.h\"\n__global__ void k(int* y) { *y = V; }",
                       "variants = ['fatbin', 'ptx']\n" + keys),
                 "--toolkit", toolkit, "--cache-dir", folder / "cache", "--evidence", "static"});
    BOOST_TEST(run.exit_code == 0, run.output);
    return fs::file_size(folder / "calls") > 0;
  };
  write("v.h", "#define V 1");
  BOOST_TEST(compiles(""));
  BOOST_TEST(!compiles(""));
  write("v.h", "#define V 2");
  BOOST_TEST(compiles(""));
  BOOST_TEST(compiles("options = ['-lineinfo']"));
}

BOOST_AUTO_TEST_CASE(macros_of_one_letter_do_not_break_the_code_that_is_added_to_a_source) {
  std::string macros;
  for (char letter = 'A'; letter <= 'Z'; ++letter) macros += fmt::format("#define {} 1\n", letter);
  const fs::path manifest = suite(macros + "__global__ void k(int* y) { *y = T; }");
  write("k.cpp", macros + "void reference(int* y) { *y = T; }");
  const Run run = ptxgate({"run", manifest});
  BOOST_TEST(run.exit_code == 0, run.output);
  BOOST_TEST(run.verdicts("*/ptx-90/*/cpu/*") == "pass");
}

BOOST_AUTO_TEST_CASE(a_file_saved_during_a_build_does_not_poison_the_cache) {
  const auto run_with = [&](const std::string& script) {
    return ptxgate({"run", suite("#error broken", "variants = ['fatbin']"), "--cache-dir",
                    folder / "cache", "--toolkit", toolkit_with(script)});
  };
  BOOST_TEST(run_with(fmt::format("echo '{}' > k.cu", kPlain)).exit_code == 0);
  BOOST_TEST(run_with(":").exit_code == 1);
}

BOOST_AUTO_TEST_CASE(a_compiler_that_crashes_or_hangs_costs_its_own_cells) {
  const fs::path manifest = suite(kPlain, "archs = '80-real;90'");
  const auto run_with = [&](const std::string& fault, const char* timeout) {
    return ptxgate({"run", manifest, "--timeout", timeout, "--cache-dir", folder / "cache",
                    "--filter", "*/ptx-*/static/*", "--toolkit",
                    toolkit_with("case $* in *code=compute_80*) " + fault + " ;; esac")});
  };
  const Run crashed = run_with("kill -SEGV $$", "300");
  BOOST_TEST(crashed.verdicts("*/ptx-80/*") == "crash");
  BOOST_TEST(crashed.verdicts("*/ptx-90/*") == "pass");
  // The others are cached by now, so the short timeout cannot touch them.
  const Run hung = run_with("sleep 100", "2");
  BOOST_TEST(hung.verdicts("*/ptx-80/*") == "timeout");
  BOOST_TEST(hung.verdicts("*/ptx-90/*") == "pass");
}

BOOST_AUTO_TEST_CASE(an_architecture_that_the_toolkit_lacks_gets_the_list_of_those_it_has) {
  const Run run = ptxgate({"run", suite(kPlain, "archs = '35;90'"), "--evidence", "static"});
  for (const char* cells : {"*/fatbin/*", "*/ptx-35/*", "*/nvrtc-*/sm_35/*"}) {
    BOOST_TEST(run.verdicts(cells) == "build-error");
    CHECK_CONTAINS(run.cells(cells).front().message, " 75, 80, 86, ");
  }
  BOOST_TEST(run.verdicts("*/ptx-90/*") == "pass");
}

BOOST_AUTO_TEST_CASE(static_cells_check_each_target) {
  const Run run = ptxgate({"run",
                           suite(kPlain,
                                 "archs = '90;100a-real'\ncases = [{ kib = 99 }, { kib = 100 "
                                 "}]\nshared = 'kib * 1024'\nmin_arch = 90"),
                           "--target", "H100,sm_86", "--target", "RTX 5090", "--filter",
                           "*/fatbin/*/static/*"});
  BOOST_TEST(run.verdicts("*/sm_90/*") == "pass");
  BOOST_TEST(run.verdicts("*/sm_86/*") == "skipped");
  BOOST_TEST(run.verdicts("*kib=99/*/sm_120/*") == "pass");
  BOOST_TEST(run.verdicts("*kib=100/*/sm_120/*") == "resource-limit");
  BOOST_TEST(ptxgate({"run", suite(kPlain, "archs = '100a'"), "--target", "103"})
                 .verdicts("*/fatbin/*/static/*") == "no-image");
  BOOST_TEST(ptxgate({"run", suite("__global__ void __launch_bounds__(256) k(int* y) { *y = 1; }")})
                 .verdicts("*/static/*") == "resource-limit");
}

BOOST_AUTO_TEST_CASE(static_cells_read_resources_from_the_machine_code) {
  const auto cell_for = [&](const std::string& source, const std::string& keys) {
    return ptxgate({"run", suite(source, keys), "--filter", "*/fatbin/*/static/sm_90/*"})
        .cells("*")
        .front();
  };
  const Cell tiled = cell_for(
      "__global__ void k(int* y) { __shared__ int s[100]; s[*y] = 1; __syncthreads(); *y = s[3]; }",
      "shared = 24");
  BOOST_TEST(tiled.kernel().resources.value_or(Resources{}).shared_bytes == 424U);
  BOOST_TEST(tiled.kernel().resources.value_or(Resources{}).occupancy.value_or(0) == 1);
  CHECK_CONTAINS(
      cell_for("__global__ void __cluster_dims__(2, 1, 1) k(int* y) { *y = 1; }", "").message,
      "whole number of 2x1x1 clusters");
  CHECK_CONTAINS(cell_for("__global__ void k(volatile int* y) { int a[200];\n#pragma unroll\nfor "
                          "(int i = 0; i < 200; ++i) a[i] = y[i];\n"
                          "#pragma unroll\nfor (int i = 0; i < 200; ++i) y[i] = a[199 - i]; }",
                          "")
                     .message,
                 "registers a thread allow 256 threads");
}

BOOST_AUTO_TEST_CASE(a_body_that_an_if_leaves_out_fails_that_target) {
  const Run run = ptxgate({"run", suite("__global__ void k(int* y) {\n#if __CUDA_ARCH__ < 900\n*y "
                                        "= 1;\n#elif __CUDA_ARCH__ >= 1000\n__trap();\n#endif\n}",
                                        "archs = '80;90;100'")});
  BOOST_TEST(run.verdicts("*/fatbin/*/sm_80/*") == "pass");
  BOOST_TEST(run.verdicts("*/fatbin/*/sm_90/*") == "unwritten");
  BOOST_TEST(run.verdicts("*/fatbin/*/future/*") == "launch-error");
}

BOOST_AUTO_TEST_CASE(ptx_sources_binaries_and_npy_files) {
  const std::string manifest = read_file(doubling_suite("healthy"));
  const std::string source = fs::absolute("fixtures/faults/faults.cu");
  tool("nvcc", {"-ptx", source, "-o", "k.ptx"});
  write("k.ptx", "\xEF\xBB\xBF" + replace_all(read_file(folder / "k.ptx"), "\n", "\r\n"));
  const Run ptx = ptxgate({"run", write("ptx.toml", replace_all(manifest, source, "k.ptx")),
                           "--filter", "*/ptx-*", "--filter", "*/static/*"},
                          fake_driver());
  BOOST_TEST(ptx.verdicts("*") == "pass", ptx.output);

  tool("nvcc", {"-shared", "-Xcompiler=-fPIC", "-arch=sm_90", source, "-o", "libk.so"});
  const std::string shipped = replace_all(manifest, "source = '" + source, "binary = 'libk.so");
  const Run binary = ptxgate({"run", write("shipped.toml", shipped)}, fake_driver());
  BOOST_TEST(binary.verdicts("*/shipped/*/gpu/*") == "pass");
  BOOST_TEST(binary.verdicts("*/shipped/*/static/sm_75/*") == "no-image");
  BOOST_TEST(
      ptxgate({"run", write("absent.toml", replace_all(shipped, "healthy", "absent"))}).exit_code ==
      2);

  const std::string from_files =
      replace_all(replace_all(replace_all(manifest, "reference =", "# "),
                              "fill = \"uniform(1, 2)\"", "file = 'x.npy'"),
                  "role = \"out\"", "role = 'out', expect = 'y.npy'");
  write_npy(folder / "x.npy", ElementType::kF32, bytes_of(std::vector<float>(100, 3)));
  for (const float expected : {6.0F, 7.0F}) {
    write_npy(folder / "y.npy", ElementType::kF32, bytes_of(std::vector<float>(100, expected)));
    BOOST_TEST(ptxgate({"run", write("npy.toml", from_files)}, fake_driver()).verdicts("*/gpu/*") ==
               (expected == 6 ? "pass" : "mismatch"));
  }
}

BOOST_AUTO_TEST_CASE(exit_codes_for_bad_command_lines_and_machines) {
  const std::string manifest = suite(kPlain);
  for (const Strings& wrong : std::vector<Strings>{{"--nonsense"},
                                                   {"--seed", "-1"},
                                                   {"--timeout", "nan"},
                                                   {"--jobs", "0"},
                                                   {"--target", "x"},
                                                   {"--evidence", "psychic"},
                                                   {"--junit", manifest},
                                                   {"--junit", "--strict"},
                                                   {"no-such-suite"}}) {
    Strings words{"run", manifest};
    words.insert(words.end(), wrong.begin(), wrong.end());
    BOOST_TEST(ptxgate(words).exit_code == 2, join(wrong, " "));
  }
  BOOST_TEST(ptxgate({"run", manifest, "--toolkit", folder.path()}).exit_code == 3);
  BOOST_TEST(ptxgate({"run", manifest, "--filter", "k", "--filter", "misspelt"}).exit_code == 3);
  BOOST_TEST(ptxgate({"run", manifest, "--junit", manifest + "/junit.xml"}).exit_code == 3);
  BOOST_TEST(ptxgate({"run", manifest, "--junit", "/dev/full"}).exit_code == 3);
  BOOST_TEST(ptxgate({"run", manifest, "--cache-dir", manifest + "/cache"}).exit_code == 0);
}

BOOST_AUTO_TEST_CASE(fixed_width_integers_mean_the_same_to_libcudacxx_and_to_both_compilers) {
  const std::string kernel =
      "template <class T, int64_t N> __global__ void k(int* y) { *y = T(N) % INT64_MAX; }";
  for (const char* includes : {"#include <stdint.h>\n#include <cuda/std/cstdint>\n",
                               "#include <cuda/std/cstdint>\n#include <cstdint>\n"}) {
    const Run run = ptxgate({"run", suite(includes + kernel, "entry = 'k<uint64_t, 1>'")});
    BOOST_TEST(run.verdicts("*/static/*") == "pass", run.output);
  }
}

BOOST_AUTO_TEST_SUITE_END()
