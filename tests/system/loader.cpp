#include <fmt/format.h>

#include "helpers/workspace.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

struct Loading : Workspace {
  static fs::path toolkit_libraries() {
    const fs::path toolkit =
        resolved(find_program("nvcc").value_or("")).parent_path().parent_path();
    return toolkit / (fs::exists(toolkit / "lib64") ? "lib64" : "lib");
  }

  static fs::path build(const Workspace& place, const std::string& runtime) {
    // An RPATH comes before LD_LIBRARY_PATH, and this one leads to NVIDIA's libraries.
    place.tool("nvcc",
               {"-arch=compute_75", "--cudart=" + runtime, "-o", runtime,
                "-Xlinker=--disable-new-dtags,-z,now,-rpath," + toolkit_libraries().string(),
                fs::absolute("fixtures/runtime/libraries.cu")});
    return place.folder / runtime;
  }

  static const fs::path& program() {
    static const Workspace kPlace;
    static const fs::path kProgram = build(kPlace, "shared");
    return kProgram;
  }

  /// Another driver is first on the library path, as on a machine that has one.
  Run as_h100(const Strings& arguments, const fs::path& file = program()) const {
    Strings words{"app",           "--devices=2",      "--as", "H100", "--", "sh", "-c",
                  R"("$@" >"$0")", folder / "printed", file};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return ptxgate(words);
  }

  std::string printed() const { return read_file(folder / "printed"); }

  /// A library that leaves a file behind if any of its code runs.
  fs::path impostor(const std::string& name, const std::string& soname) const {
    write("impostor.c", fmt::format(R"(int creat(const char*, int);
__attribute__((constructor)) static void start(void) {{ creat("{}", 0600); }})",
                                    (folder / "ran").string()));
    tool("gcc", {"-shared", "-fPIC", "impostor.c", "-o", name, "-Wl,-soname," + soname});
    return folder / name;
  }

  static void check_unjudged(const Run& run, const std::string& part) {
    BOOST_TEST(run.exit_code == 3, run.output);
    CHECK_CONTAINS(run.cells("*").front().message, part);
  }

  /// What a tool prints about one of our libraries, word by word.
  static Strings words_of(const char* tool, Strings arguments, const std::string& library) {
    arguments.insert(arguments.begin(), find_program(tool).value_or(tool));
    arguments.push_back(build_folder() / fmt::format("lib/ptxgate/libptxgate_{}.so", library));
    const ProcessEnd end = run_process({.words = arguments, .whole_output = true}, 100);
    BOOST_TEST_REQUIRE(end.succeeded(), end.output);
    return split(end.output, " \n");
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_loader, Loading)

BOOST_AUTO_TEST_CASE(the_libraries_export_only_their_names) {
  const std::map<std::string, Strings> patterns{
      {"runtime", {"ptxgate_*"}},
      {"loader", {"la_*"}},
      {"cuda_1", {"cu[A-Z]*"}},
      {"cudart_12", {"cuda*@@libcudart.so.12", "__cuda*@@libcudart.so.12", "libcudart.so.12"}},
      {"cublas_13", {"cublas*@@libcublas.so.13", "libcublas.so.13"}}};
  for (const auto& [library, allowed] : patterns) {
    const Strings names = words_of("nm", {"-Dgj", "--defined-only"}, library);
    BOOST_TEST(!names.empty());
    for (const std::string& name : names) {
      const auto fits = [&](const std::string& pattern) { return glob_matches(pattern, name); };
      BOOST_TEST(std::ranges::any_of(allowed, fits), library << " exports " << name);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_runtime_brings_few_libraries_into_a_program) {
  const Strings words = words_of("objdump", {"-p"}, "runtime");
  const std::set<std::string> allowed{"ld",     "libc",    "libm",    "libgcc_s",
                                      "libelf", "libasan", "libubsan"};
  BOOST_TEST(std::ranges::count(words, "NEEDED") > 0);
  for (std::size_t at = 1; at < words.size(); ++at) {
    if (words[at - 1] == "NEEDED")
      BOOST_TEST(allowed.contains(split(words[at], ".-")[0]), words[at]);
  }
}

BOOST_AUTO_TEST_CASE(every_route_leads_to_the_stand_ins) {
  const fs::path driver = impostor("libcuda.so.580.65.06", "libcuda.so.1");
  const fs::path runtime = impostor("libcudart.so.12.4.127", "libcudart.so.12");
  fs::create_symlink(runtime, folder / "libcudart.so");
  const std::vector<std::pair<std::string, int>> routes{{driver, 13},
                                                        {"libcuda.so", 13},
                                                        {"libcuda.so.1", 13},
                                                        {folder / "libcudart.so", 12},
                                                        {"libcudart-9335f6a2.so.12", 12},
                                                        {"libcudart.so.12", 12},
                                                        {runtime, 12},
                                                        {"libcublas.so.12", 12},
                                                        {"libcublas.so.13", 13}};
  Strings arguments{"open"};
  for (const auto& route : routes) arguments.push_back(route.first);
  const Run run = as_h100(arguments);
  BOOST_TEST(run.exit_code == 0, run.output);
  for (const auto& [name, major] : routes)
    CHECK_CONTAINS(printed(), fmt::format("{} is {} in libptxgate_runtime.so", name, major));
  CHECK_CONTAINS(printed(), "3 on 9.0 with 232448 bytes");
  BOOST_TEST(!fs::exists(folder / "ran"));
}

BOOST_AUTO_TEST_CASE(a_library_that_cannot_be_replaced_never_runs) {
  check_unjudged(as_h100({"open", impostor("libcudart.so.11.0", "libcudart.so.11.0")}),
                 "libcudart.so.11.0");
  check_unjudged(as_h100({"open", impostor("libdriver.so", "libcuda.so.1")}), "libdriver.so");
  BOOST_TEST(!fs::exists(folder / "ran"));
  // A program may look for versions that the machine does not have.
  BOOST_TEST(as_h100({"open", "libcudart.so.9.0"}).exit_code == 1);
  CHECK_CONTAINS(printed(), "cannot open shared object file");
}

BOOST_AUTO_TEST_CASE(a_call_that_is_not_modelled_is_named) {
  check_unjudged(as_h100({"call", "libcublas.so.13", "cublasStrsm_v2"}), "the call cublasStrsm_v2");
  check_unjudged(as_h100({"entry-point", "cuGLCtxCreate"}), "the call cuGLCtxCreate_v2");
}

BOOST_AUTO_TEST_CASE(a_static_runtime_is_named_with_its_cure) {
  const Run run = as_h100({}, build(*this, "static"));
  check_unjudged(run,
                 "the static CUDA runtime, which is linked into " + (folder / "static").string());
  check_unjudged(run, "--cudart=shared");
}

BOOST_AUTO_TEST_CASE(a_library_of_nvidias_is_named_when_it_is_used) {
  write("fft.c", R"(int cuGetExportTable(void*, void*);
int cufftCreate(void* plan) { return cuGetExportTable(plan, plan) + 1; })");
  tool("gcc", {"-shared", "-fPIC", "fft.c", "-o", "libcufft.so.12",
               build_folder() / "lib/ptxgate/libptxgate_cuda_1.so"});
  check_unjudged(as_h100({"call", folder / "libcufft.so.12", "cufftCreate"}), "cuFFT");
}

BOOST_AUTO_TEST_CASE(a_cubin_from_nvrtc_holds_its_ptx) {
  const Run run = as_h100({"nvrtc"});
  BOOST_TEST(run.exit_code == 0, run.output);
  CHECK_CONTAINS(printed(), "42 on 9.0");
}

BOOST_AUTO_TEST_CASE(products_are_checked_as_kernels_are) {
  const Run right = as_h100({"square"});
  BOOST_TEST(right.exit_code == 0, right.output);
  CHECK_CONTAINS(printed(), "11 on 9.0");
  CHECK_CONTAINS(right.output, "NVIDIA's was not tested");
  for (const auto& [fault, verdict] :
       std::map<std::string, std::string>{{"unordered", "race"},
                                          {"listed", "race"},
                                          {"elsewhere", "out-of-bounds"},
                                          {"unset", "uninitialized"},
                                          {"wide", "out-of-bounds"}}) {
    const Run wrong = as_h100({"square", fault});
    BOOST_TEST(wrong.verdicts("*") == verdict, wrong.output);
    CHECK_CONTAINS(wrong.output, "cublasSgemm");
  }
}

BOOST_AUTO_TEST_SUITE_END()
