#include "app/capture/captured_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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
  return launch.shape.cooperative || launch.shape.cluster ||
         launch.shape.dynamic_shared > kSharedOnEveryGpu;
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
  if (launch.shape.cluster) levels.erase(levels.begin(), levels.lower_bound(kFirstWithClusters));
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
  auto same = std::ranges::find(kernel.cases, text.text, &CaseText::text);
  if (same == kernel.cases.end())
    same =
        kernel.cases.insert(same, {std::move(text), launch.snapshot->shape, launch.number, rank});
  same->runs.push_back(&run);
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
    text += fmt::format("\n# Launch {} as {}\n[[kernel.case]]\nname = \"launch-{}\"\n{}{}",
                        launch.number, launch.runs.front()->gpu.name, ++number,
                        scope_of_case(kernel, launch, runs), launch.text);
  }
  return text;
}

}  // namespace ptxgate::app
