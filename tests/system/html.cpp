#include "report/render/html.hpp"

#include "helpers/browser.hpp"
#include "helpers/sample_results.hpp"
#include "helpers/schema.hpp"
#include "result/stored.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

#define CHECK_JSON(value, expected) BOOST_TEST((value).dump() == Json::parse(expected).dump())

BOOST_FIXTURE_TEST_SUITE(system_html, Workspace)

BOOST_AUTO_TEST_CASE(filters_narrow_the_grid_and_a_square_opens_its_cells) {
  Results results = sample_run(3);
  spoil(cell_named(results, "k1/*/ptx-80/forced/*"));
  cell_named(results, "k1/*/ptx-80/off/static/*").conclude({Verdict::kNoImage, "nothing fits"});
  spoil(cell_named(results, "k2/*/fatbin/off/gpu/*"));
  cell_named(results, "k2/*/fatbin/off/gpu/*").excuse.emplace();
  cell_named(results, "k0/*/cpu/*").verdict = Verdict::kSkipped;
  results.readiness = {{"sm_90", 3, 3, 1}};
  add_comparison(results);
  const Json seen = in_browser(*this, report::to_html(results), R"js(
    const rows = () => texts("#grid tbody tr");
    const failures = () => texts(".failure:not([hidden]) .badge");
    const seen = { verdict: texts("h1"), order: all("section").map((part) => part.id), rows: rows(),
                   paths: texts("#grid thead tr:nth-child(2) th"), failures: failures() };
    all("#grid td button.fail")[0].click();
    seen.inspected = texts("dialog[open] details[open]").join();
    all("dialog button")[0].click();
    seen.closed = all("dialog[open]").length === 0;
    set("[name=Evidence]", "static");
    seen.static = [rows(), failures(), texts("#count"), texts("#filtered")];
    set("[name=Result]", "fail");
    seen.failing = rows();
    set("[name=Evidence]", "");
    set("[name=Search]", "ELEMENTS k1");
    seen.searched = [texts("#count"), failures()];
    set("[name=Search]", "absent");
    seen.nothing = rows();
    seen.launches = [all("#launches .trace")[0].getAttribute("d").split("L").length,
                     all("#launches .warm-up").length, texts("#launches figcaption")];
    seen.changes = texts("#changes .key > span");
    seen.broken = all("path").some((path) => /NaN|Infinity/.test(path.getAttribute("d")));
    return seen;)js");
  CHECK_JSON(seen["verdict"], R"(["✕FAIL"])");
  CHECK_JSON(seen["order"],
             R"(["readiness", "basis", "cells", "failures", "time", "baseline", "exceptions"])");
  CHECK_JSON(seen["rows"], R"(["k1✓✓✓✕✓✓✓✓✕", "k2W✓✓✓✓✓✓✓✓", "k0✓✓✓✓✓✓–✓✓"])");
  CHECK_JSON(seen["paths"], R"(["fatbin", "ptx-80", "nvrtc-cubin", "ptx-100", "sm_90", "sm_120"])");
  CHECK_JSON(seen["failures"], R"(["✕mismatch", "✕no-image"])");
  for (const char* part : {"k1/n=1/ptx-80/forced/gpu/sm_90", "y[7] = 2.5, expected 2",
                           "reproduce: ptxgate run", "32 registers", "load: 50.0000 ms"})
    CHECK_CONTAINS(seen["inspected"].get<std::string>(), part);
  CHECK_JSON(seen["closed"], "true");
  CHECK_JSON(seen["static"], R"([["k1✓✕", "k0✓✓", "k2✓✓"], ["✕no-image"], ["9 of 30 cells"],
                                 ["The grid's filters hide 1 failure."]])");
  CHECK_JSON(seen["failing"], R"(["k1✕"])");
  CHECK_JSON(seen["searched"], R"([["1 of 30 cells"], ["✕mismatch"]])");
  CHECK_JSON(seen["nothing"], "[]");
  CHECK_JSON(seen["launches"], R"([60, 1, [
    "steady: median 3.00 ms (2.98 ms to 3.02 ms) after a warm-up of 18; spread 1.0%, 0 outliers"]])");
  CHECK_JSON(seen["changes"], R"(["▲ 1 slower", "● 17 same"])");
  CHECK_JSON(seen["broken"], "false");
}

BOOST_AUTO_TEST_CASE(toolkits_drivers_and_gpus_have_columns_of_their_own) {
  Results results = sample_run(1);
  results.cells.resize(1);
  results.cells.resize(4, Cell(results.cells[0]));
  results.cells[1].key.toolkit = "12.9.86";
  results.cells[2].key.driver = "595.45.04";
  results.cells[3].key.device = 1;
  spoil(results.cells[2]);
  const Json seen = in_browser(*this, report::to_html(results), R"js(
    const before = [texts("#grid .setups span"), texts("#grid tbody tr")];
    set("[name=Driver]", "595.45.04");
    return [...before, texts("#grid tbody tr")];)js");
  CHECK_JSON(seen, R"json([["device 0 (sm_90), driver 580.65.06, toolkit 12.9.86",
                            "device 0 (sm_90), driver 580.65.06, toolkit 13.0.88",
                            "device 0 (sm_90), driver 595.45.04, toolkit 13.0.88",
                            "device 1 (sm_90), driver 580.65.06, toolkit 13.0.88"],
                           ["k0✓✓✕✓"], ["k0✕"]])json");
}

BOOST_AUTO_TEST_CASE(an_application_has_its_culprit_first_and_a_column_for_each_combination) {
  const Json seen = in_browser(*this, report::to_html(sample_app("<u>search")), R"js(
    all("#grid td button.fail")[0].click();
    return [texts("#basis li").filter((text) => text.includes("exactly")), texts("#grid tbody tr"),
            texts("#time .bar").slice(0, 2), texts("dialog li")[0], all("u").length];)js");
  CHECK_JSON(seen, R"json([["<u>search fails exactly with library set new and forced JIT."],
                           ["<u>search/n=1✓✕✓✓"], ["1.000", "1.500 (+50%)"],
                           "command: <u>search", 0])json");
}

BOOST_AUTO_TEST_CASE(markup_and_control_characters_stay_text) {
  const std::string markup = R"(</script><!--<script>"'><u onclick=x>&lt;{}</u></pre></title>)";
  Results results = sample_run(1);
  put_everywhere(results, markup + std::string("\033\0\r\xFF", 4) + "é\u2028");
  results.command += markup;
  const std::string page = report::to_html(results);
  BOOST_TEST(printable(page) == page);
  const Json seen = in_browser(*this, page, R"js(
    all("#grid td button.fail")[0].click();
    const first = (selector) => texts(selector)[0];
    return { injected: all("u, [onclick]").length, scripts: all("script").length,
             shown: ["#verdict", "#basis li", "#grid tbody th", ".failure pre", "dialog pre",
                     "#launches option", "#baseline li", "#exceptions li"].map(first) };)js");
  CHECK_JSON(seen["injected"], "0");
  CHECK_JSON(seen["scripts"], "4");  // Two are the test's.
  for (const std::string text : seen["shown"]) CHECK_CONTAINS(text, markup + "é");
}

BOOST_AUTO_TEST_CASE(a_page_of_20000_cells_draws_a_bounded_part_and_finds_any_cell) {
  Results results = sample_run(20000 / kCellsOfAKernel);
  for (auto& cell : results.cells) {
    if (cell.key.variant_name() == "ptx-80" && cell.key.jit_name() == "forced") spoil(cell);
  }
  std::vector<double> samples(50000, 3);
  samples[31234] = 500;
  facts_of(results.cells.front()).timing = {.series = timing::Series{.samples_ms = samples}};
  add_comparison(results);
  const std::string page = report::to_html(results);
  BOOST_TEST(page.size() < 12000000U);
  const Json seen = in_browser(*this, page, R"js(
    const seen = { elements: all("*").length, rows: [all("#grid tbody tr").length] };
    all("#grid .more")[0].click();
    seen.rows.push(all("#grid tbody tr").length);
    set("[name=Search]", "k1999/");
    seen.found = [texts("#count"), texts("#grid tbody tr")];
    seen.spike = texts("#launches svg text").includes("500 ms");
    return seen;)js");
  BOOST_TEST(seen["elements"].get<int>() < 15000);
  CHECK_JSON(seen["rows"], "[100, 200]");
  CHECK_JSON(seen["found"], R"([["10 of 20,000 cells"], ["k1999✓✓✓✕✓✓✓✓✓"]])");
  CHECK_JSON(seen["spike"], "true");
}

BOOST_AUTO_TEST_CASE(real_commands_write_every_report) {
  const auto reports = [&](Strings arguments, int exit_code, const char* driver = "no-device") {
    fs::remove_all(folder / "new folder");
    arguments.insert(arguments.begin() + 1, {"--html", folder / "new folder/é.html", "--markdown",
                                             folder / "new folder/é.md"});
    const Run run = ptxgate(arguments, fake_driver(driver));
    BOOST_TEST_REQUIRE(run.exit_code == exit_code, run.output);
    check_against_result_schema(read_file(folder / "result.json"));
    const std::string page = read_file(folder / "new folder/é.html");
    for (const char* outside : {" src=", "<link", "url(", "@import", "href=\"h"})
      BOOST_TEST(!contains(page, outside));
    return std::pair(page, read_file(folder / "new folder/é.md"));
  };
  const char* look =
      R"js(return [texts("h1")[0], texts("#grid .setups b"), texts("#files h3")];)js";

  const auto [run_page, run_summary] = reports({"run", doubling_suite("healthy")}, 0);
  CHECK_JSON(in_browser(*this, run_page, look), R"(["✓PASS", ["Interpreted", "Predicted"], []])");
  CHECK_CONTAINS(run_summary, "no GPU, so kernels ran only in the interpreter");

  const auto [shard_page, shard_summary] =
      reports({"run", folder.path(), "--shard", "1/1", "--filter", "*/fatbin/*/gpu/*"}, 0, "");
  CHECK_JSON(in_browser(*this, shard_page, R"js(return all("#launches .trace").length;)js"), "1");
  CHECK_CONTAINS(shard_summary, "only shard 1/1");

  CHECK_CONTAINS(reports({"app", "--", "true"}, 1, "").second, "| forced | ❌ FAIL wrong-path |");

  const std::string before = write("before.json", to_stored(sample_run(2)));
  const std::string after = write("after.json", to_stored(sample_run(1)));
  const auto [compare_page, compare_summary] = reports({"compare", before, after}, 1);
  CHECK_JSON(in_browser(*this, compare_page, R"js(return texts("#grid tbody tr");)js"),
             R"(["k1✕✕✕✕✕✕✕✕✕", "k0✓✓✓✓✓✓✓✓✓"])");
  CHECK_CONTAINS(compare_summary, "Vanished: 10 cells: k1 (10)");

  const std::string ptx =
      write("k.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { ret; }\n");
  const auto [overview_page, overview_summary] = reports({"audit", ptx}, 0);
  CHECK_JSON(in_browser(*this, overview_page, look),
             R"(["○NO VERDICT", [], ["Device code: 1 container, 0 cubins, 1 PTX"]])");
  BOOST_TEST(!contains(overview_summary, "✅"));

  const auto [audit_page, audit_summary] = reports({"audit", ptx, "--target", "80"}, 1);
  CHECK_JSON(in_browser(*this, audit_page, look), R"(["✕FAIL", ["Predicted"], ["Kernels"]])");
  CHECK_CONTAINS(audit_summary, "**no-image**");
}

BOOST_AUTO_TEST_CASE(a_report_that_cannot_be_written_is_never_a_pass) {
  const std::string stored = write("stored.json", to_stored(sample_run(1)));
  for (const char* option : {"--html", "--markdown"}) {
    const Run twice = ptxgate({"report", stored, option, stored});
    BOOST_TEST(twice.exit_code == 2);
    CHECK_CONTAINS(twice.output, "named twice");
    CHECK_CONTAINS(ptxgate({"run", "--baseline", stored, option, stored}).output, "named twice");
    BOOST_TEST(ptxgate({"report", stored, option, stored + "/below"}).exit_code == 3);
  }
}

BOOST_AUTO_TEST_CASE(many_waived_rows_do_not_come_before_the_other_kernels) {
  Results results = sample_run(12);
  for (Cell& cell : results.cells) {
    if (cell.key.label() == "k0") continue;
    cell.verdict = Verdict::kMismatch;
    cell.excuse.emplace();
  }
  CHECK_JSON(
      in_browser(*this, report::to_html(results), R"js(return texts("#grid tbody th")[0];)js"),
      R"("k0")");
}

BOOST_AUTO_TEST_SUITE_END()
