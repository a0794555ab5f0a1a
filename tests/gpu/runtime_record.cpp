// Holds the record in fixtures/runtime/calls against an H100. With PTXGATE_RECORD=DIR, writes what
// the GPU printed there.

#include <iostream>

#include "helpers/call_parts.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

BOOST_FIXTURE_TEST_SUITE(gpu_runtime_record, Workspace)

BOOST_AUTO_TEST_CASE(the_gpu_prints_what_is_recorded) {
  if (!has_gpu()) return;
  const Environment machine = ptxgate({"run", doubling_suite("healthy")}, {}).results.environment;
  if (machine.gpus.at(0).name != "NVIDIA H100 80GB HBM3") {
    std::cout << "Skipped: no GPU that is an H100 80GB HBM3\n";
    return;
  }
  const fs::path program = build_call_parts(*this);
  const fs::path toolkit = resolved(find_program("nvcc").value_or("")).parent_path().parent_path();
  const EnvironmentChanges environment{
      {"CUDA_VISIBLE_DEVICES", "0"},
      {"LD_LIBRARY_PATH",
       (toolkit / "lib64").string() + ":" + environment_variable("LD_LIBRARY_PATH")}};
  const fs::path kept = environment_variable("PTXGATE_RECORD");
  for (const std::string& family : call_families()) {
    const std::string printed =
        run_process({{program, family, "60"}, {}, environment, true}, 600).output;
    if (!kept.empty()) write_file(kept / record_of(family).filename(), printed);
    const std::string departures = describe_departures(
        fs::exists(record_of(family)) ? read_file(record_of(family)) : "", printed);
    BOOST_TEST(departures.empty(), family << " differs:\n" << departures);
  }
}

BOOST_AUTO_TEST_SUITE_END()
