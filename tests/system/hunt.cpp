#include "helpers/every_form.hpp"
#include "helpers/made_up_toolkits.hpp"
#include "hunt/program/printer.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

struct Hunting : MadeUpToolkits {
  fs::path found = folder / "found";

  Strings hunt_words(const Strings& more) const {
    Strings words{"hunt", "--seed", "1", "--jobs", "1", "-o", found};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  /// A toolkit whose ptxas runs these commands first. It leaves the PTX in its cubins, which is
  /// what the fake driver runs.
  fs::path toolkit_with_ptxas(const std::string& commands) const {
    fs::path toolkit = toolkit_with_nvcc("");
    script("cuda/bin/ptxas",
           fmt::format("{}\nexec '{}' -lineinfo \"$@\"", commands, real.ptxas.string()));
    return toolkit;
  }

  std::vector<fs::path> files_in(const std::string& subfolder) const {
    std::error_code ignored;
    return {fs::directory_iterator(found / subfolder, ignored), {}};
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_hunt, Hunting)

BOOST_AUTO_TEST_CASE(ptxas_takes_every_form) {
  for (const int capability : {75, 80, 86, 90}) {
    const hunt::Forms forms(capability);
    std::string module = hunt::module_heading(forms.level());
    for (const hunt::Program& program : programs_of_forms(forms, capability == 90 ? 1 : 5))
      module += hunt::print_kernel(program, fmt::format("k{}", module.size())).text;
    tool(real.ptxas, {"-O0", fmt::format("-arch=sm_{}", capability), write("forms.ptx", module)});
  }
}

BOOST_AUTO_TEST_CASE(a_right_toolchain_passes) {
  const Run run = ptxgate(hunt_words({"--programs", "30", "--toolkit", toolkit_with_ptxas("")}),
                          fake_driver("interprets"));
  BOOST_TEST(run.exit_code == 0, run.output);
  BOOST_TEST(run.results.warnings.empty());
  CHECK_CONTAINS(run.cells("generated/*/fatbin/*").front().message, "24 of 24 programs agree");
  CHECK_CONTAINS(run.cells("generated/*/ptx-90/*").front().message, "6 of 6 programs agree");
  CHECK_CONTAINS(read_file(found / "summary.md"), "## 0 defects");
  BOOST_TEST(ptxgate(hunt_words({})).exit_code == 2);
}

BOOST_AUTO_TEST_CASE(a_planted_defect_becomes_a_suite_and_a_bug_report) {
  const auto broken = fake_driver("interprets wrong-opcode=sub.s64");
  const Run run = ptxgate(hunt_words({"--programs", "24", "--only", "driver-jit"}), broken);
  BOOST_TEST_REQUIRE(run.exit_code == 1, run.output);
  BOOST_TEST(run.verdicts("sub_*") == "mismatch");
  BOOST_TEST(run.results.warnings.empty());
  const Cell defect = run.cells("sub_*").front();
  BOOST_TEST((defect.kernel().blame.value_or(Blame()).component == Culprit::kDriverJit));
  BOOST_TEST(std::ranges::count(defect.log, ';') <= 4, defect.log);
  CHECK_CONTAINS(read_file(found / "summary.md"), "at optimisation level 0, right");

  const Strings again{"run", found, "--filter", "*/ptx-90/off/gpu/*"};
  for (const Cell& cell : ptxgate(again, broken).cells("sub_*"))
    BOOST_TEST(cell.shows_known_defect(), cell.message);
  BOOST_TEST(ptxgate(again, fake_driver("interprets")).verdicts("sub_*") == "pass");

  const fs::path stubs = real.ptxas.parent_path() / "../lib64/stubs";
  tool(real.nvcc, {files_in("reports").front(), "-cudart=none", "-L" + stubs.string(), "-lcuda",
                   "-o", "report"});
  Command report{{folder / "report"}, folder.path(), broken};
  report.environment["PATH"] = (toolkit_with_ptxas("") / "bin").string();
  const ProcessEnd shown = run_process(report, 60);
  BOOST_TEST(
      glob_matches("*CUDA*\nptxas -O0: *: right\nJIT at level 0: *: right\nptxas -O3: *: WRONG\n"
                   "JIT at level 4: *: WRONG\n",
                   shown.output),
      shown.output);
}

BOOST_AUTO_TEST_CASE(what_is_wrong_at_level_0_too_is_listed_apart) {
  const fs::path toolkit =
      toolkit_with_ptxas(R"(sed -Ei 's/(sub.s64 [^,]*,)([^,]*),([^;]*)/\1\3,\2/' module.ptx)");
  const Run run = ptxgate(hunt_words({"--programs", "24", "--only", "ptxas", "--toolkit", toolkit}),
                          fake_driver("interprets"));
  BOOST_TEST(run.exit_code == 0, run.output);
  BOOST_TEST(run.verdicts("sub_*") == "skipped");
  CHECK_CONTAINS(join(run.results.warnings, "\n"), "could not be blamed on the compiler");
  BOOST_TEST(fs::exists(found / "unsettled/ptxgate.toml"));
  BOOST_TEST(!fs::exists(found / "ptxgate.toml"));
}

BOOST_AUTO_TEST_CASE(with_no_gpu_it_finds_a_crash_of_the_assembler) {
  const fs::path toolkit = toolkit_with_ptxas(
      R"(! grep -qs sub.s64 module.ptx || kill -SEGV $$
         [ "$1" = --version ] || exec touch output)");
  const Run run = ptxgate(hunt_words({"--programs", "24", "--toolkit", toolkit}));
  BOOST_TEST(run.exit_code == 1, run.output);
  CHECK_CONTAINS(run.output, "can find only crashes");
  BOOST_TEST(run.verdicts("sub_*") == "crash");
  BOOST_TEST(run.verdicts("generated") == "pass");
  fs::remove_all(found);
  BOOST_TEST(ptxgate(hunt_words({"--require-gpu"})).exit_code == 3);
}

BOOST_AUTO_TEST_CASE(a_hang_of_the_assembler_is_reduced_and_gets_a_suite_of_its_own) {
  const fs::path toolkit = toolkit_with_ptxas(
      R"(! grep -qs sub.s64 module.ptx || exec sleep 60
         ! grep -qs xor.b64 module.ptx || kill -SEGV $$
         [ "$1" = --version ] || exec touch output)");
  const Run run = ptxgate(hunt_words({"--programs", "24", "--timeout", "1", "--toolkit", toolkit}));
  BOOST_TEST(run.exit_code == 1, run.output);
  BOOST_TEST(run.verdicts("xor_*") == "crash");
  const Cell hang = run.cells("sub_*").front();
  BOOST_TEST(name_of(hang.verdict) == "timeout");
  BOOST_TEST(std::ranges::count(hang.log, ';') <= 4, hang.log);
  BOOST_TEST(glob_matches("* run */found/hangs * --timeout 1 --filter sub_*", hang.reproduce),
             hang.reproduce);
  BOOST_TEST(ptxgate({"run", found / "hangs"}).verdicts("sub_*/static/*") == "pass");
  const Run others = ptxgate({"run", found});
  BOOST_TEST(!contains(others.output, "sub_"), others.output);
  CHECK_CONTAINS(join(others.results.warnings, "\n"), "subfolder hangs with --timeout 1");
}

BOOST_AUTO_TEST_CASE(a_module_that_fails_only_as_a_whole_is_kept_and_does_not_pass) {
  const fs::path toolkit = toolkit_with_ptxas(
      R"([ "$1" = --version ] || { [ $(grep -c .entry module.ptx) -lt 3 ] || kill -SEGV $$
                                   exec touch output; })");
  const Run run = ptxgate(hunt_words({"--programs", "4", "--toolkit", toolkit}));
  BOOST_TEST(run.exit_code == 3, run.output);
  CHECK_CONTAINS(read_file(found / "unconfirmed/module_1.ptx"), "Segmentation fault");
  CHECK_CONTAINS(read_file(found / "summary.md"), "1 failure could not be confirmed");
}

BOOST_AUTO_TEST_CASE(a_batch_that_hangs_until_the_hunt_is_over_does_not_pass) {
  const fs::path toolkit = toolkit_with_ptxas(R"([ "$1" = --version ] || exec sleep 60)");
  const Run run = ptxgate(hunt_words({"--seconds", "2", "--timeout", "8", "--toolkit", toolkit}));
  BOOST_TEST(run.exit_code == 3, run.output);
  CHECK_CONTAINS(read_file(found / "unconfirmed/module_1.ptx"), "timed out");
}

BOOST_AUTO_TEST_CASE(an_error_that_only_the_optimiser_gives_is_a_defect_with_a_lasting_name) {
  const fs::path toolkit = toolkit_with_ptxas(
      R"([ "$2" != -O3 ] || ! grep -qs sub.s64 module.ptx || { echo out of registers; exit 255; }
         [ "$1" = --version ] || exec touch output)");
  const auto names_with = [&](const std::string& seed) {
    const Run run = ptxgate({"hunt", "--seed", seed, "--programs", "48", "--jobs", "1", "--toolkit",
                             toolkit, "-o", folder / seed});
    BOOST_TEST(run.verdicts("sub_*") == "crash");
    CHECK_CONTAINS(run.cells("sub_*").front().reproduce, "--strict --toolkit " + toolkit.string());
    CHECK_CONTAINS(read_file(folder / seed / "summary.md"), "| the assembler fails on sub.s64 |");
    return run.cells("sub_*").front().name;
  };
  BOOST_TEST(names_with("1") == names_with("2"));
}

BOOST_AUTO_TEST_CASE(reports_neither_replace_the_findings_nor_get_compared) {
  CHECK_CONTAINS(ptxgate(hunt_words({"--markdown", found / "./summary.md"})).output,
                 "the hunt writes summary.md itself");
  const fs::path result = folder / "hunt.json";
  ptxgate(hunt_words({"--programs", "2", "--json", result, "--markdown", folder / "hunt.md"}));
  for (const char* part : {"seed 1", "2 of 2 programs assemble"})
    CHECK_CONTAINS(read_file(folder / "hunt.md"), part);
  const Run compared = ptxgate({"compare", result, result});
  BOOST_TEST(compared.exit_code == 2);
  CHECK_CONTAINS(compared.output, "is a hunt");
}

BOOST_AUTO_TEST_CASE(a_canary_whose_machine_code_is_empty_shows_its_defect_with_no_gpu) {
  write("k.ptx", hunt::module_heading(90) + ".visible .entry k(.param .u64 y) { ret; }");
  const std::string table =
      "[[kernel]]\nname = 'k'\nsource = 'k.ptx'\ngrid = [1]\nblock = [1]\nargs = [{ name = 'y', "
      "type = 'u8', role = 'out', count = 1 }]\n";
  const Strings words{"run", write("ptxgate.toml", table), "--evidence", "static"};
  BOOST_TEST(ptxgate(words).exit_code == 1);
  write("ptxgate.toml", table + "known_defect.summary = 'a store is dropped'");
  for (const Cell& cell : ptxgate(words).cells("k/*"))
    BOOST_TEST((cell.shows_known_defect() && cell.waived()), cell.name);
}

BOOST_AUTO_TEST_CASE(an_assembler_that_refuses_everything_is_not_judged) {
  const fs::path toolkit = toolkit_with_ptxas(R"([ "$1" = --version ] || exit 255)");
  const Run run = ptxgate(hunt_words({"--programs", "2", "--toolkit", toolkit}));
  BOOST_TEST(run.exit_code == 3, run.output);
  CHECK_CONTAINS(run.output, "most programs were refused");
  BOOST_TEST(files_in("refused").size() == 2U);
  CHECK_CONTAINS(read_file(found / "summary.md"), "2 programs could not be tried");
}

BOOST_AUTO_TEST_CASE(an_interrupt_in_a_reduction_keeps_the_program) {
  // The second module is the first of the reduction.
  const fs::path toolkit = toolkit_with_ptxas(
      R"([ ! -f started ] || { kill -INT $PPID; sleep 60; }
         [ ! -f module.ptx ] || touch started)");
  const Run run = ptxgate(hunt_words({"--only", "ptxas", "--toolkit", toolkit}),
                          fake_driver("interprets wrong-opcode=sub.s64"));
  BOOST_TEST(run.exit_code == 3, run.output);
  CHECK_CONTAINS(run.output, "interrupted");
  BOOST_TEST_REQUIRE(!files_in("unconfirmed").empty());
  CHECK_CONTAINS(read_file(files_in("unconfirmed").front()), "sub.s64");
  CHECK_CONTAINS(read_file(found / "summary.md"), "did not run to its end");
}

BOOST_AUTO_TEST_SUITE_END()
