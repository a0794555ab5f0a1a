#include "app/capture/captured_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "suite/capture_seal.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "support/library_symbols.hpp"

namespace ptxgate::app {
namespace {

/// "tile<128>" or, since Thrust's names run to pages, "DeviceScanKernel".
std::string short_kernel_name(const std::string& symbol) {
  constexpr std::size_t kLongestName = 60;
  std::string name = replace_all(replace_all(printable(qualified_name(symbol)), " ", ""), "/", "_");
  if (name.size() <= kLongestName) return name;
  name.resize(std::min(name.find('<'), name.size()));
  return name.substr(name.rfind(':') + 1, kLongestName);
}

std::string name_as_target(const pose::Pose& gpu) {
  try {
    if (gpu.assumption.empty() && parse_gpu(gpu.name).target == gpu.target) return gpu.name;
  } catch (const InputError&) {
    return gpu.target.name();
  }
  return gpu.target.name();
}

/// A program asks the GPU before it makes such a launch, and would make another on another GPU.
bool is_sized_to_gpu(const CapturedCase& launch) {
  constexpr std::uint32_t kSharedOnEveryGpu = 48 * 1024;
  const LaunchShape& shape = launch.stored.snapshot.shape;
  return shape.cooperative || shape.cluster || shape.dynamic_shared > kSharedOnEveryGpu;
}

std::set<std::string> targets_of_capture(const CapturedKernel& kernel,
                                         const std::vector<Capture::Run>& runs) {
  std::set<int> others;
  if (std::ranges::none_of(kernel.cases, is_sized_to_gpu)) {
    others = kernel.code->capabilities(kernel.symbol);
    if (kernel.code->level_for(kernel.symbol, {Target::kFuture})) others.insert(Target::kFuture);
  }
  std::set<std::string> targets;
  for (const auto& run : runs) {
    targets.insert(name_as_target(run.gpu));
    others.erase(run.gpu.target.capability);
  }
  for (const int capability : others) targets.insert(Target{capability}.name());
  return targets;
}

/// The keys `levels` and `not_on`. A GPU whose run failed may only not have come so far.
std::string scope_of_case(const CapturedKernel& kernel, const CapturedCase& launch,
                          const std::vector<Capture::Run>& runs) {
  constexpr int kFirstWithClusters = 90;
  CapturedCode& code = *kernel.code;
  const std::set<int> all = code.levels(kernel.symbol);
  std::set<int> levels = all;
  std::set<int> own;
  std::set<std::string> not_on;
  for (const auto& run : runs) {
    const bool made_it = std::ranges::any_of(
        launch.runs, [&](const auto* maker) { return maker->gpu.target == run.gpu.target; });
    const auto level = code.level_for(kernel.symbol, run.gpu.target);
    if (made_it && level) own.insert(*level);
    if (made_it || !run.passed) continue;
    not_on.insert(run.gpu.target.name());
    levels.erase(level.value_or(0));
  }
  if (launch.stored.snapshot.shape.cluster)
    levels.erase(levels.begin(), levels.lower_bound(kFirstWithClusters));
  levels.insert(own.begin(), own.end());
  // CUB sizes its launches by the tuning of the level that it has loaded.
  if (is_library_symbol(kernel.symbol)) {
    const std::set<int> alike = code.levels_like(kernel.symbol, own);
    std::erase_if(levels, [&](int level) { return !alike.contains(level); });
  }
  return (levels == all ? "" : fmt::format("levels = [{}]\n", fmt::join(levels, ", "))) +
         (not_on.empty() ? ""
                         : fmt::format("not_on = {}\n", Strings(not_on.begin(), not_on.end())));
}

/// If another GPU made the same launch and wrote something else, one of them may be wrong, so they
/// must not each be their own standard. Returns the case that is to judge this launch too, if any.
CapturedCase* standard_for(const CapturedCase& launch, const pose::Pose& gpu,
                           CapturedKernel& kernel) {
  std::vector<CapturedCase*> twins;
  for (auto& earlier : kernel.cases) {
    if (earlier.runs.front()->gpu.name != gpu.name && is_same_launch(earlier.stored, launch.stored))
      twins.insert(earlier.number == launch.number ? twins.begin() : twins.end(), &earlier);
  }
  if (twins.empty() || std::ranges::any_of(twins, [&](const CapturedCase* twin) {
        return has_same_output(twin->stored, launch.stored);
      }))
    return nullptr;
  CapturedCase& twin = *twins.front();
  const std::string& first = twin.runs.front()->gpu.name;
  // CUB's partial results depend on the tuning of the level.
  if (is_library_symbol(kernel.symbol) || !can_stand_for(twin.stored, launch.stored)) {
    kernel.unreconciled.emplace(first, gpu.name);
    return nullptr;
  }
  twin.remarks.insert(fmt::format(
      "the same launch wrote other bytes as {0} than as {1}; those of {1} are expected of both",
      gpu.name, first));
  return &twin;
}

}  // namespace

CapturedKernels::CapturedKernels(const std::vector<Capture::Run>& runs, const CaptureFiles& files)
    : files_(files) {
  for (const bool passed : {true, false}) {
    for (const auto& run : runs) {
      if (run.passed != passed) continue;
      for (const auto& launch : pose::read_staged_launches(run.folder)) add(launch, run);
    }
  }
  give_names();
}

void CapturedKernels::add(const pose::StagedLaunch& launch, const Capture::Run& run) {
  throw_if_interrupted();
  Strings module = launch.units;
  module.push_back(launch.code);
  const auto [index, is_new] = indices_.try_emplace({launch.symbol, module}, kernels_.size());
  if (is_new) kernels_.push_back({launch.symbol});
  CapturedKernel& kernel = kernels_[index->second];
  // What a failed run wrote is no standard for one that passed.
  if (!run.passed && !kernel.cases.empty() && kernel.cases.front().runs.front()->passed) return;
  const auto rank = static_cast<std::size_t>(
      std::ranges::count_if(kernel.cases, [&](const CapturedCase& earlier) {
        return std::ranges::any_of(
            earlier.runs, [&](const auto* maker) { return maker->gpu.name == run.gpu.name; });
      }));
  if (rank >= pose::kLaunchesOfAKernel) return;
  if (!launch.snapshot) {
    if (launch.is_idle) kernel.why_idle = launch.problem;
    if (!launch.is_idle) kernel.problems[launch.problem].insert(launch.number);
    return;
  }
  kernel.code = &code_.try_emplace(module, launch, run.folder, files_).first->second;
  CaseText text = write_case(*launch.snapshot, launch.stack_bytes, run.folder, files_);
  const auto same = std::ranges::find(kernel.cases, text.text, &CaseText::text);
  CapturedCase made{
      std::move(text), {*launch.snapshot, launch.stack_bytes, run.folder}, launch.number, rank};
  CapturedCase* kept = same == kernel.cases.end() ? standard_for(made, run.gpu, kernel) : &*same;
  if (kept == nullptr) kept = &kernel.cases.emplace_back(std::move(made));
  kept->runs.push_back(&run);
}

void CapturedKernels::give_names() {
  std::set<std::string> taken;
  for (auto& kernel : kernels_) {
    const std::string name = kernel.name = short_kernel_name(kernel.symbol);
    for (int number = 2; !taken.insert(kernel.name).second; ++number)
      kernel.name = fmt::format("{}-{}", name, number);
  }
}

std::string write_kernel(const CapturedKernel& kernel, const std::vector<Capture::Run>& runs) {
  const auto targets = targets_of_capture(kernel, runs);
  std::string text = fmt::format("\n[[kernel]]\nname = {}\nentry = {}\n{}targets = {}\n",
                                 toml_quoted(kernel.name), toml_quoted(kernel.symbol),
                                 kernel.code->text(), Strings(targets.begin(), targets.end()));
  std::size_t number = 0;
  for (const auto& launch : kernel.cases) {
    Strings gpus;
    for (const auto* run : launch.runs) {
      const std::string gpu = fmt::format("{} ({})", run->gpu.name, run->gpu.target.name());
      if (std::ranges::count(gpus, gpu) == 0) gpus.push_back(gpu);
    }
    text += captured_case_heading(launch.number, join(gpus, " and "),
                                  fmt::format("launch-{}", ++number)) +
            scope_of_case(kernel, launch, runs) + launch.text;
  }
  return text;
}

}  // namespace ptxgate::app
