// Holds the interpreter against the GPU. With PTXGATE_RECORD=DIR, writes the GPU's answers there.

#include <fmt/format.h>
#include <sys/wait.h>

#include <iostream>

#include "conformance/record.hpp"
#include "gpu/gpu_engine.hpp"
#include "helpers/workspace.hpp"
#include "sim/finding.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

constexpr std::size_t kProcesses = 8;

/// Ends at a CUDA error, which spoils the context, and leaves that form's answers empty.
void measure_share(const std::vector<Form>& forms, std::size_t first, const fs::path& folder) {
  const gpu::Driver driver;
  driver.init(0);
  int device = 0;
  gpu::cuda::Handle context = nullptr;
  driver.get_device(&device, 0);
  driver.retain_context(&context, device);
  driver.set_context(context);
  for (std::size_t index = first; index < forms.size(); index += kProcesses) {
    const fs::path file = folder / record_key(forms[index]);
    if (fs::exists(file)) continue;
    write_file(file, "");
    const Harness harness(forms[index], Harness::Text::kMeasured);
    const gpu::LoadedModule module(driver, harness.ptx, {"form"}, true);
    gpu::CaseMemory memory(driver);
    gpu::GpuEngine engine(driver, module, harness.launch, Strings(2), memory);
    write_file(file, harness.run(engine));
  }
}

/// Returns whether every process came to its end.
bool measure(const std::vector<Form>& forms, const fs::path& folder) {
  for (std::size_t first = 0; first < kProcesses; ++first) {
    if (fork() != 0) continue;
    try {
      measure_share(forms, first, folder);
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
      _exit(1);
    }
    _exit(0);
  }
  bool finished = true;
  for (int status = 0; wait(&status) > 0;) finished &= status == 0;
  return finished;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(gpu_conformance, Workspace)

BOOST_AUTO_TEST_CASE(every_form_gives_the_answers_of_the_gpu) {
  if (!has_gpu()) return;
  const Environment machine = ptxgate({"run", doubling_suite("healthy")}, {}).results.environment;
  const GpuRecord& gpu = machine.gpus.at(0);
  if (gpu.target != "sm_90") {
    std::cout << "Skipped: no GPU of compute capability 9.0\n";
    return;
  }
  const std::string kept = environment_variable("PTXGATE_RECORD");
  const fs::path answers = (kept.empty() ? folder.path() : fs::path(kept)) / "answers";
  fs::remove_all(answers);
  const auto forms = read_forms();
  for (int attempt = 0; attempt < 8 && !measure(forms, answers);) ++attempt;

  std::string record = fmt::format("# {}, driver {}\n", gpu.name, gpu.driver);
  for (const auto& form : forms) {
    const std::string measured = read_file(answers / record_key(form));
    BOOST_TEST(!measured.empty(), form.text << " did not run on the GPU");
    if (!measured.empty()) record += record_key(form) + " " + record_entry(form, measured) + "\n";
  }
  // The record is the GPU's alone, so it is written whatever becomes of the interpreter.
  write_file(answers.parent_path() / "record.txt", record);
  for (const auto& form : forms) {
    const std::string measured = read_file(answers / record_key(form));
    if (measured.empty()) continue;
    try {
      const std::string difference =
          describe_disagreement(form, Harness(form).interpret(), measured);
      BOOST_TEST(difference.empty(), difference);
    } catch (const sim::Finding& finding) {
      BOOST_ERROR(form.text << " was not interpreted: " << finding.what());
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
