#include "helpers/sample_results.hpp"
#include "helpers/workspace.hpp"
#include "report/render/markdown.hpp"
#include "report/render/terminal.hpp"
#include "result/stored.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

/// Six canaries, and the ordinary kernel k6.
struct Canaries {
  Results results = sample_run(7);

  Canaries() {
    for (Cell& cell : results.cells) facts_of(cell).is_canary = cell.key.label() != "k6";
  }

  void sight(const std::string& pattern, const char* compiler, DefectState state) {
    for (Cell& cell : results.cells) {
      if (!cell.kernel().is_canary || !cell.matches(pattern + "/gpu/*")) continue;
      facts_of(cell).known_defect = {"the defect of " + cell.key.label(), compiler, state};
      cell.verdict = state == DefectState::kFixed ? Verdict::kPass : Verdict::kMismatch;
      cell.excuse.reset();
      if (state == DefectState::kPresent) cell.excuse = {Excuse::Source::kKnownDefect, "known"};
    }
  }

  std::string terminal() const { return report::terminal_report(results, false); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(unit_known_defects, Canaries)

BOOST_AUTO_TEST_CASE(each_compiler_gets_one_line_that_names_the_exceptions) {
  sight("*/off", "ptxas 13", DefectState::kPresent);
  sight("*/forced", "driver-jit 595", DefectState::kPresent);
  sight("k1/*/forced", "driver-jit 595", DefectState::kFixed);
  sight("k2/*/forced", "driver-jit 595", DefectState::kFixed);
  sight("k3/*/forced", "driver-jit 595", DefectState::kRegressed);
  sight("k4/*/fatbin/off", "ptxas 13", DefectState::kFixed);
  const std::string text = terminal();
  CHECK_CONTAINS(text,
                 "Known compiler defects\n  ptxas 13: 6 of 6 present\n"
                 "  driver-jit 595: 3 of 6 present; 2 fixed: k1, k2; 1 regressed: k3\n\n");
  CHECK_CONTAINS(text, "Waived\n  canaries: mismatch in ");
  BOOST_TEST(!contains(text, "the defect of k0"), text);
  CHECK_CONTAINS(report::to_markdown(results), "the defect of k0");
}

BOOST_AUTO_TEST_CASE(if_most_are_fixed_the_present_ones_are_named) {
  sight("*", "ptxas 14", DefectState::kFixed);
  sight("k5/*", "ptxas 14", DefectState::kPresent);
  CHECK_CONTAINS(terminal(), "ptxas 14: 5 of 6 fixed; 1 present: k5\n");
}

BOOST_AUTO_TEST_CASE(canaries_share_a_row_unless_they_fail) {
  sight("*", "ptxas 13", DefectState::kPresent);
  sight("k3/*", "ptxas 13", DefectState::kUnconfirmed);
  const std::string text = terminal();
  BOOST_TEST(
      glob_matches("*\n5 canaries  wvd/wvd*\nk3          FAIL/FAIL*\nk6          ok/ok*", text),
      text);
  BOOST_TEST(!contains(text, "\nk0 "), text);
}

BOOST_AUTO_TEST_CASE(a_canary_that_no_gpu_ran_is_neither_present_nor_fixed) {
  sight("k0/*", "ptxas 13", DefectState::kPresent);
  const std::string text = terminal();
  CHECK_CONTAINS(text, "ptxas 13: 1 of 1 present\n  5 not tested");
  CHECK_CONTAINS(text, "k0: the defect of k0 (present in ptxas 13)");
}

BOOST_AUTO_TEST_CASE(a_result_of_format_1_shows_its_defects) {
  results = read_stored("fixtures/formats/run-1.json");
  CHECK_CONTAINS(terminal(), "ptxas 13.0.88: 1 of 1 present");
}

BOOST_AUTO_TEST_SUITE_END()
