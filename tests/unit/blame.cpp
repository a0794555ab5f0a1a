#include "gate/blame/assign_blame.hpp"

#include "gate/evidence/path_proof.hpp"
#include "helpers/workspace.hpp"
#include "ptx/traits.hpp"

using namespace ptxgate;

namespace {

/// As a canary presents itself.
struct Miscompiled {
  gate::BlameCase known{.own = {"fatbin/off", false, 90},
                        .others = {{"nvrtc-ptx/off", true, 90, false}},
                        .assembler = {Culprit::kPtxas, "13.0.88"},
                        .nvrtc_version = "13.0.1",
                        .at_level_zero = {Verdict::kPass},
                        .repeatable = true,
                        .may_race = false,
                        .may_be_rounding = false};

  std::string culprit() const {
    const Blame blame = gate::assign_blame(known);
    return gate::Assembler{blame.component, blame.version}.name();
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(unit_blame, Miscompiled)

BOOST_AUTO_TEST_CASE(the_assembler_is_blamed_only_if_nothing_else_explains_it) {
  BOOST_TEST(culprit() == "ptxas 13.0.88");
  for (bool* doubt : {&known.may_race, &known.may_be_rounding, &known.repeatable}) {
    *doubt = !*doubt;
    BOOST_TEST(culprit() == "unknown");
    *doubt = !*doubt;
  }
  known.at_level_zero = {Verdict::kBuildError};
  BOOST_TEST(culprit() == "unknown");
}

BOOST_AUTO_TEST_CASE(the_source_is_blamed_only_with_other_paths_to_weigh) {
  known.at_level_zero = {Verdict::kMismatch};
  BOOST_TEST(culprit() == "source");
  known.others = {{"ptx-80/off", false, 80, true}};
  BOOST_TEST(culprit() == "unknown");
  known.source_tests_arch = true;
  BOOST_TEST(culprit() == "source");
  known.others.clear();
  BOOST_TEST(culprit() == "unknown");
}

BOOST_AUTO_TEST_CASE(the_evidence_on_a_programs_kernel_claims_only_the_runs_that_were_made) {
  known.is_of_a_program = true;
  known.repeats = "two runs agree";
  known.interpreted = {Verdict::kPass};
  known.others.clear();
  const std::string evidence = join(gate::assign_blame(known).evidence, "\n");
  BOOST_TEST(culprit() == "ptxas 13.0.88");
  for (const char* part : {"two runs agree", "in the blocks that it ran", "when the driver's JIT"})
    CHECK_CONTAINS(evidence, part);
  BOOST_TEST(!contains(evidence, "four"), evidence);
}

BOOST_AUTO_TEST_CASE(ptx_that_the_interpreter_and_level_zero_run_alike_is_the_sources_fault) {
  known.others = {{"the plain run", false, 90, true}};
  known.interpreter_agrees = true;
  BOOST_TEST(culprit() == "ptxas 13.0.88", "the blocks may have missed the difference");
  known.at_level_zero = {Verdict::kMismatch};
  BOOST_TEST(culprit() == "source");
  known.interpreter_agrees = false;
  BOOST_TEST(culprit() == "unknown");
}

BOOST_AUTO_TEST_CASE(an_instruction_that_is_only_modelled_convicts_no_compiler) {
  known.interpreted = {Verdict::kPass};
  known.at_level_zero = {Verdict::kMismatch};
  known.approximates = false;
  BOOST_TEST(culprit() == "ptxas 13.0.88");
  known.is_modelled = true;
  BOOST_TEST(culprit() == "unknown");
  CHECK_CONTAINS(gate::assign_blame(known).evidence.back(), "modelled from the specification");
  known.at_level_zero = {Verdict::kPass};
  BOOST_TEST(culprit() == "ptxas 13.0.88", "the GPU itself gives both results");
}

BOOST_AUTO_TEST_CASE(nvrtc_is_blamed_if_it_alone_is_wrong_on_the_same_source) {
  known.at_level_zero = {Verdict::kMismatch};
  known.own.from_nvrtc = true;
  known.others.push_back({"fatbin/off", false, 90, true});
  BOOST_TEST(culprit() == "nvrtc 13.0.1");
  known.source_tests_nvrtc = true;
  BOOST_TEST(culprit() == "unknown");
}

BOOST_AUTO_TEST_CASE(a_canary_is_waived_only_for_its_own_unfixed_defect) {
  const KnownDefect defect{"a defect", {{Culprit::kPtxas, "13.2.51"}}};
  const auto fate = [&](Verdict verdict, Culprit blamed, const char* version) {
    gate::Judged cell;
    cell.verdict = verdict;
    cell.observed.blame = {blamed};
    gate::note_known_defect(cell, defect, {Culprit::kPtxas, version});
    return std::string(cell.observed.known_defect ? name_of(cell.observed.known_defect->state)
                                                  : "none") +
           (cell.excuse ? " waived" : "");
  };
  BOOST_TEST(fate(Verdict::kMismatch, Culprit::kPtxas, "13.0.88") == "present waived");
  BOOST_TEST(fate(Verdict::kMismatch, Culprit::kPtxas, "13.2.51") == "regressed");
  BOOST_TEST(fate(Verdict::kMismatch, Culprit::kPtxas, "13.10.1") == "regressed");
  BOOST_TEST(fate(Verdict::kMismatch, Culprit::kPtxas, "") == "unconfirmed");
  BOOST_TEST(fate(Verdict::kMismatch, Culprit::kSource, "13.0.88") == "unconfirmed");
  BOOST_TEST(fate(Verdict::kCrash, Culprit::kPtxas, "13.0.88") == "none");
  BOOST_TEST(fate(Verdict::kPass, Culprit::kUnknown, "13.0.88") == "fixed");
}

BOOST_AUTO_TEST_CASE(traits_are_those_of_the_named_entries) {
  const char* ptx =
      ".entry a() { st.shared.u32 [%r1], 0; mul.rn.f32 %f1, %f1, %f1; } .entry b() { mul.f32 %f1, "
      "%f1, %f1; } // atom";
  BOOST_TEST((ptx::find_ptx_traits(ptx, {"a"}).threads_interact &&
              !ptx::find_ptx_traits(ptx, {"a"}).may_contract));
  BOOST_TEST((!ptx::find_ptx_traits(ptx, {"b"}).threads_interact &&
              ptx::find_ptx_traits(ptx, {"b"}).may_contract));
}

BOOST_AUTO_TEST_CASE(a_path_is_proved_by_the_log_and_the_versions) {
  BOOST_TEST(gate::prove_path({true, {80}}, {true, 80, 90}).problem.empty());
  BOOST_TEST(gate::prove_path({false, {80}}, {false, 75, 80}).problem.empty());
  CHECK_CONTAINS(gate::prove_path({true, {90}}, {false, 90, 90}).problem, "machine code for sm_90");
  CHECK_CONTAINS(gate::prove_path({true, {90}}, {true, 80, 90}).problem, "JIT of compute_80");
  CHECK_CONTAINS(gate::prove_path({false, {90}}, {true, 90, 90}).problem, "JIT of compute_90");
}

BOOST_AUTO_TEST_CASE(ptx_that_is_right_in_the_interpreter_convicts_the_assembler) {
  known.may_race = true;
  known.order_matters = known.approximates = false;
  BOOST_TEST(culprit() == "unknown");
  known.interpreted = {Verdict::kPass};
  BOOST_TEST(culprit() == "ptxas 13.0.88");
  known.at_level_zero = {Verdict::kMismatch};
  BOOST_TEST(culprit() == "ptxas 13.0.88");
  for (bool* doubt : {&known.order_matters, &known.approximates, &known.may_be_rounding}) {
    *doubt = true;
    BOOST_TEST(culprit() == "unknown");
    *doubt = false;
  }
}

BOOST_AUTO_TEST_CASE(runs_that_differ_convict_the_assembler_only_if_the_ptx_has_one_result) {
  known.repeatable = known.order_matters = known.approximates = false;
  known.interpreted = {Verdict::kPass};
  BOOST_TEST(culprit() == "ptxas 13.0.88");
  CHECK_CONTAINS(gate::assign_blame(known).evidence.back(), "repeats differ though");
  for (bool* doubt : {&known.may_race, &known.order_matters, &known.is_of_a_program}) {
    *doubt = true;
    BOOST_TEST(culprit() == "unknown");
    *doubt = false;
  }
  known.at_level_zero = {Verdict::kMismatch};
  BOOST_TEST(culprit() == "unknown", "the GPU itself may be faulty");
}

BOOST_AUTO_TEST_CASE(a_finding_of_the_interpreter_clears_the_assembler) {
  for (const Verdict found : {Verdict::kRace, Verdict::kUninitialized, Verdict::kOutOfBounds}) {
    known.interpreted = {found};
    BOOST_TEST(culprit() == "source");
  }
  known.interpreted = {Verdict::kMismatch};
  BOOST_TEST(culprit() == "unknown");
}

BOOST_AUTO_TEST_SUITE_END()
