#pragma once

#include "doctor/diagnosis.hpp"
#include "report/model/report.hpp"
#include "report/model/test_suites.hpp"
#include "report/sections/cell_groups.hpp"

// Each section turns results into a part of a report, and has a file of its own. A section that has
// nothing to show gives no panels, or empty ones.
namespace ptxgate::report {

/// Every section, under its topic.
Report report_of(const Results& results);

/// The GPU and driver, or why there is none; then the toolkit and the seed.
std::string describe_environment(const Results& results);
Headline headline_of(const Results& results);

/// Two panels: a line for each target, and what was not checked.
Panels readiness_panels(const Results& results);

Panels alert_panels(const Results& results);
Panels basis_panels(const Results& results);
Panels grid_panels(const Results& results);
Panels timing_panels(const Results& results);
Panels overhead_panels(const Results& results);
Panels known_defect_panels(const Results& results);
Panels exception_panels(const Results& results);
Panels baseline_summary(const Results& results);
Panels baseline_details(const Results& results);
Panels program_verdicts(const Results& results);
/// What the run assumed, and what it cannot show.
Panels remark_panels(const Results& results);
/// What the layer saw: closed libraries, interpreted kernels, native modules and checked launches.
Panels layered_run_panels(const Results& results);
Panels program_measurements(const Results& results);
Panels audited_file_panels(const Results& results);

/// The file, target, status, image, driver and name of each audited kernel on each target.
std::vector<Strings> audited_kernel_rows(const Results& results);

/// The cells that fail the gate, with those that fail alike together.
std::vector<Cells> failure_groups(const Results& results);
Failure failure_of(const Cells& group, const Environment& environment);

/// What lies behind a failure: its source lines, elements, blame and log, and how to run it again.
Entries describe_failure(const Cell& cell);

/// What was recorded of a cell, whatever its verdict.
Strings describe_facts(const Cell& cell);

/// Says that a waiver has expired, or that it matches no failure.
std::string describe_waiver(const Waiver& waiver);

inline constexpr const char* kModelled = "modelled from the specification";

inline constexpr const char* kCompiledAhead =
    "NVRTC compiled this ahead, when the bundle was built";

CellBrowser cell_browser(const Results& results);

/// The verdict for each target, then a suite for each kernel with a case for each cell. Whatever
/// else keeps the gate from passing is a case of its own, so that the tests are never green when
/// the exit code is not.
TestSuites test_suites(const Results& results);

/// The last line counts the problems and the warnings.
Panels doctor_panels(const doctor::Diagnosis& diagnosis);

}  // namespace ptxgate::report
