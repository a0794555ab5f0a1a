#include "helpers/stand_ins.hpp"
#include "suite/npy.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

BOOST_FIXTURE_TEST_SUITE(system_app_outputs, StandIns)

BOOST_AUTO_TEST_CASE(each_fault_under_forced_jit_gets_its_verdict) {
  for (const auto& [fault, verdict, words] :
       {std::tuple("echo 'sum 2.6'", "mismatch", "line 1: 'sum 2.6', expected 'sum 2.5'"),
        {"echo 'sum -nan'", "garbage", "'sum -nan'"},
        {"echo 'sum inf'", "overflow", "'sum inf'"},
        {"true", "unwritten", "lacks the expected line 1"},
        {"echo 'sum 2.5'; exit 3", "crash", "exited with status 3, not 0"},
        {"kill -SEGV $$", "crash", "signal 11"},
        {"yes", "overflow", "limit of 64 MiB"}}) {
    const Run run = quick(std::string("if forced; then ") + fault + "; else echo 'sum 2.5'; fi");
    BOOST_TEST(run.exit_code == 1, run.output);
    BOOST_TEST(run.verdicts("*/forced") == verdict, run.output);
    BOOST_TEST(tally(run.results.cells).passed == 3U);
    CHECK_CONTAINS(message(run, "*/forced"), words);
    CHECK_CONTAINS(findings(run), "program fails exactly with forced JIT");
  }
}

BOOST_AUTO_TEST_CASE(tolerance_ignored_lines_and_order_are_options) {
  const std::string body =
      "echo took $$ ms; if forced; then echo b 2.001; echo a 1; else echo a 1; echo b 2.0; fi";
  const Run run = quick(body, {"--ignore", R"(^took \d+ ms)", "--order", "any", "--rtol", "1e-3"});
  BOOST_TEST(run.exit_code == 0, run.output);
  BOOST_TEST(measured(run, "*/forced").agreement == "similar");
  const Run strict = quick(body, {"--ignore", "took", "--order", "any"});
  BOOST_TEST(strict.verdicts("*/forced") == "mismatch");
  const ProcessEnd again =
      run_process({.words = {"/bin/sh", "-c", strict.cells("*/forced")[0].reproduce},
                   .folder = folder / "work",
                   .environment = fake_driver()},
                  60);
  CHECK_CONTAINS(again.output, "FAIL: 1 failed, 1 passed");
}

BOOST_AUTO_TEST_CASE(silence_passes_only_if_the_status_is_declared_the_check) {
  BOOST_TEST(quick("true").exit_code == 3);
  const Run ignored = quick("echo 1", {"--ignore", "."});
  BOOST_TEST(ignored.exit_code == 3);
  BOOST_TEST(tally(ignored.results.cells).passed == 0U);
  BOOST_TEST(quick("true", {"--no-stdout"}).exit_code == 0);
}

BOOST_AUTO_TEST_CASE(nan_in_every_mode_is_pointed_out) {
  CHECK_CONTAINS(join(quick("echo loss nan").results.warnings, ""), "NaN even in a plain run");
  BOOST_TEST(quick("echo 3 nanoseconds").results.warnings.empty());
}

BOOST_AUTO_TEST_CASE(a_file_left_by_an_earlier_run_is_not_output) {
  const std::string body = "echo done; forced || echo 1 >result.txt";
  BOOST_TEST(quick(body, {"--output", "result.txt"}).verdicts("*/forced") == "unwritten");
  BOOST_TEST(read_file(folder / "work/result.txt") == "1\n");
  CHECK_CONTAINS(join(quick(body).results.warnings, ""), "result.txt changed");
  script(body);
  BOOST_TEST(manifest("program = 'program'").verdicts("*/forced") == "unwritten");
  script("pwd; ! forced || echo 1 >core.txt");
  CHECK_CONTAINS(message(manifest("program = 'program'"), "*/forced"), "core.txt was written");
}

BOOST_AUTO_TEST_CASE(expected_files_arrays_and_caps) {
  write_npy(folder / "expected/one.npy", ElementType::kF32, bytes_of<float>({1, 2}));
  write_npy(folder / "close.npy", ElementType::kF32, bytes_of<float>({1, 2.001F}));
  write_npy(folder / "nan.npy", ElementType::kF32, bytes_of<float>({1, NAN}));
  write("expected/one.txt", "\xEF\xBB\xBFspike 1\r\ntotal\r\n");
  write("one.in", "spike 1\ntotal\n");
  script(R"(cat; cp "$HERE/close.npy" y.npy; ! forced || eval "$FAULT")");
  const auto with = [&](const std::string& fault) {
    return manifest(R"(program = "./program"
inputs = "one.in"
stdin = "{input}"
stdout = { expect = "expected/{input_name}.txt", cap = 2, results = "^spike" }
outputs = [{ file = "y.npy", expect = "expected/{input_name}.npy", rtol = 1e-3 }]
environment = { HERE = "{here}", FAULT = ')" +
                    fault + "' }");
  };
  BOOST_TEST(measured(with("true"), "*/off").agreement == "similar");
  BOOST_TEST(with("cp $HERE/nan.npy y.npy").verdicts("*/forced") == "garbage");
  BOOST_TEST(with("echo spike 2").verdicts("*/forced") == "mismatch");
  CHECK_CONTAINS(message(with("echo spike 2; echo spike 3"), "*/forced"), "more than the cap of 2");
}

BOOST_AUTO_TEST_CASE(a_reference_outranks_agreement_and_must_itself_work) {
  script("echo 1");
  script("echo 2", "twin");
  const std::string keys = "program = 'program'\nreference = 'twin'";
  BOOST_TEST(manifest(keys).verdicts("*") == "mismatch");
  script("echo 1; exit 4", "twin");
  const Run broken = manifest(keys);
  BOOST_TEST(broken.exit_code == 3);
  CHECK_CONTAINS(broken.output, "the reference of demo failed");
}

BOOST_AUTO_TEST_CASE(every_run_starts_without_its_outputs_and_the_users_file_survives) {
  for (const std::string fault : {"printf 42 1<>z", "touch z", "rm -rf ../work/.z* ../work/z"}) {
    for (const bool exists : {false, true}) {
      fs::remove_all(folder / "work");
      if (exists) write("work/z", "42 43\n\n");
      const Run run =
          quick("if forced; then " + fault + "; else echo 42 43 >z; fi", {"--output", "z"});
      BOOST_TEST(is_failure(run.cells("*/forced").front().verdict), run.output);
      BOOST_TEST(tally(run.results.cells).passed == 3U);
      BOOST_TEST(read_file(folder / "work/z") == (exists ? "42 43\n\n" : "42 43\n"));
      BOOST_TEST(!fs::exists(folder / "work/.z.ptxgate-kept"));
    }
  }
  fs::create_symlink("z", folder / "work/link");
  BOOST_TEST(quick("echo 1 >>link", {"--output", "link"}).exit_code == 0);
  BOOST_TEST(quick("echo 1 >z; kill $PPID; sleep 100", {"--output", "z"}).exit_code == 3);
  BOOST_TEST(read_file(folder / "work/link") == "42 43\n\n");

  write("work/.z.ptxgate-kept", "mine");
  const Run leftover = quick("echo 1 >z", {"--output", "z"});
  BOOST_TEST(leftover.exit_code == 3);
  CHECK_CONTAINS(leftover.output, "move it back");
  BOOST_TEST(read_file(folder / "work/.z.ptxgate-kept") == "mine");
}

BOOST_AUTO_TEST_CASE(a_file_that_any_run_changes_at_any_depth_is_pointed_out) {
  CHECK_CONTAINS(warnings(quick("echo done; mkdir -p a/b; echo 1 >a/b/o")), "a/b/o changed");
  const Run reused = quick("[ -f memo ] || echo 1 >memo; cat memo");
  CHECK_CONTAINS(warnings(reused), "memo changed");
  CHECK_CONTAINS(warnings(quick("echo 1; ! forced || echo 1 >dump")), "dump changed");
  BOOST_TEST(warnings(quick("echo 1 >a/b/o", {"--output", "./a/b/o"})) == "");
}

BOOST_AUTO_TEST_CASE(what_only_the_forced_run_writes_to_standard_error_is_quoted) {
  const std::string usual = "echo 1; echo hello >&2; echo pid $$ >&2\n";
  const std::string failing = usual + "! forced || echo CUDA error: no kernel image >&2";
  CHECK_CONTAINS(warnings(quick(failing)), "'CUDA error: no kernel image'");
  BOOST_TEST(warnings(quick(usual)) == "");
  BOOST_TEST(warnings(quick(failing, {"--ignore", "^CUDA"})) == "");
  CHECK_CONTAINS(warnings(quick("echo 1; forced && echo rc 209 >&2 || echo rc 0 >&2")), "rc 209");
}

BOOST_AUTO_TEST_CASE(a_check_that_could_not_have_failed_is_pointed_out) {
  CHECK_CONTAINS(warnings(quick("echo 1", {"--jit", "off"})), "the JIT was not tested");
  const fs::path waivers =
      write("waivers.toml", "[[waiver]]\ncells = '*'\nverdict = 'crash'\nreason = 'r'\n");
  CHECK_CONTAINS(warnings(quick("echo 1; forced", {"--waivers", waivers})), "no run of program");
  BOOST_TEST(warnings(quick("echo 1; ! forced", {"--waivers", waivers})) == "");

  CHECK_CONTAINS(warnings(quick("echo 1e-12 -3e-10")), "zeros would pass");
  BOOST_TEST(warnings(quick("echo 1e-12", {"--rtol", "1e-3"})) == "");
  CHECK_CONTAINS(warnings(quick("echo 2.5 -700.0", {"--rtol", "1e3"})), "zeros would pass");
  BOOST_TEST(warnings(quick("echo 0.0")) == "");
  write_npy(folder / "large.npy", ElementType::kF32, bytes_of<float>({5, -700}));
  CHECK_CONTAINS(warnings(quick("cp ../large.npy y.npy", {"--output", "y.npy", "--rtol", "1"})),
                 "in y.npy");
  write_npy(folder / "tiny.npy", ElementType::kF32, bytes_of<float>({0, 1e-9F}));
  CHECK_CONTAINS(warnings(quick("cp ../tiny.npy y.npy", {"--output", "y.npy"})), "in y.npy");

  script("echo spike");
  const std::string keys = "program = 'program'\nstdout = { cap = 2, results = ";
  CHECK_CONTAINS(warnings(manifest(keys + "'^spke' }")), "matches no line");
  BOOST_TEST(warnings(manifest(keys + "'^spike' }")) == "");
}

BOOST_AUTO_TEST_CASE(a_message_names_the_real_cause) {
  CHECK_CONTAINS(message(quick("mkdir -p res", {"--output", "res"}), "*/off"), "res is a folder");
  const Run raw = quick(R"(forced && printf '\1' >o || printf '\2' >o)", {"--output", "o"});
  CHECK_CONTAINS(message(raw, "*/forced"), "in a manifest");
  CHECK_CONTAINS(message(raw, "*/forced"), "(against off)");
  script("echo 1");
  write("wide.txt", std::string_view("\xFF\xFE\x31\0\n\0", 6));
  const std::string said =
      message(manifest("program = 'program'\nstdout = { expect = 'wide.txt' }"), "*/forced");
  CHECK_CONTAINS(said, "UTF-16");
  BOOST_TEST(said.ends_with("(against wide.txt)"), said);
}

BOOST_AUTO_TEST_CASE(a_long_log_is_cut_to_its_ends) {
  for (const std::string flood : {"seq 150", "seq 150 >&2"}) {
    const std::string log = quick(flood + "; exit 1").cells("*/off").front().log;
    BOOST_TEST(split(log, "\n").size() == 21U);
    CHECK_CONTAINS(log, "150");
  }
}

BOOST_AUTO_TEST_SUITE_END()
