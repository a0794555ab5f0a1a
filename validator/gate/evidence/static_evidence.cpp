#include "gate/evidence/static_evidence.hpp"

#include <fmt/format.h>

#include <set>

#include "arch/product_fit.hpp"
#include "gate/blame/assign_blame.hpp"
#include "gate/plan/target_loads.hpp"
#include "result/resources.hpp"

namespace ptxgate::gate {
namespace {

/// A body is empty, or only traps, when an #if leaves that generation out.
std::optional<Outcome> predict_from_bodies(const Selection& selection, Target target) {
  const auto count = [&](image::KernelInfo::Body body) {
    return std::ranges::count(selection.kernels, body, &image::KernelInfo::body);
  };
  if (count(image::KernelInfo::Body::kOnlyTraps) > 0)
    return Outcome{Verdict::kLaunchError, "the kernel only traps on " + target.name()};
  if (count(image::KernelInfo::Body::kEmpty) < std::ssize(selection.kernels)) return std::nullopt;
  return Outcome{Verdict::kUnwritten, "the kernel's body is empty on " + target.name()};
}

/// Thor is 101 in one toolkit and 110 in another, and ptxas takes only its own number.
Target as_toolkit_numbers_it(Target target, const toolkit::Toolkit& toolkit) {
  const auto same = std::ranges::find(toolkit.capabilities, current_capability(target.capability),
                                      current_capability);
  return same == toolkit.capabilities.end() ? target : Target{*same};
}

/// Says what a launch was checked against.
std::string describe_limits(const NamedGpu& gpu) {
  if (!limits_are_known(gpu.target)) return "this GPU's own launch limits are not known";
  const std::string assumption = gpu.assumption();
  return assumption.empty() ? "checked against " + gpu.name() : assumption;
}

void judge_launches(const Case& tested, const NamedGpu& gpu, const Selection& selection,
                    Judged& judged) {
  judged.message += "; " + describe_limits(gpu);
  auto& resources = judged.observed.resources;
  for (std::size_t index = 0; index < selection.kernels.size(); ++index) {
    const KernelResources& kernel = selection.kernels[index].resources;
    const LaunchShape& shape = tested.launches[index].shape;
    const LaunchFit fit = check_launch_on(gpu, shape, kernel, tested.bytes());
    if (!resources || fit.occupancy < resources->occupancy)
      resources = resources_of(shape, kernel, fit);
    if (!fit.problem.empty()) return judged.conclude({Verdict::kResourceLimit, fit.problem});
    if (!fit.doubt.empty() && judged.observed.doubt.empty()) {
      judged.observed.doubt = fit.doubt;
      judged.message += "; " + fit.doubt;
    }
  }
}

/// A canary is correct, and PTX has no #if. So if its machine code is empty, ptxas has emptied it.
void note_emptied_canary(const KernelPlan& plan, Judged& judged) {
  const Kernel& kernel = *plan.kernel;
  if (!kernel.known_defect || kernel.source_kind != SourceKind::kPtx) return;
  const Assembler ptxas{Culprit::kPtxas, plan.builder->toolkit().ptxas_version};
  judged.observed.blame = {ptxas.component, ptxas.version, {"the source is a canary in PTX"}};
  note_known_defect(judged, *kernel.known_defect, ptxas);
}

}  // namespace

StaticEvidence::StaticEvidence(const PreparedKernel& prepared, const Variant& variant,
                               Target target)
    : plan_(*prepared.plan), target_(target) {
  const Artefact artefact = build_variant(*plan_.builder, plan_, variant);
  compile_ms_ = artefact.compile_ms;
  selection_ = select_from(artefact, prepared.entries, target, JitMode::kOff);
  Outcome& outcome = selection_.outcome;
  if (const auto image = selection_.image; image && outcome.passed()) {
    outcome.message = "machine code for " + image->name();
    if (image->is_ptx) {
      assemble_selection(*plan_.builder, prepared.entries,
                         as_toolkit_numbers_it(target, plan_.builder->toolkit()), selection_);
    }
  }
  if (outcome.passed()) outcome = predict_from_bodies(selection_, target).value_or(outcome);
}

Judged StaticEvidence::judge(const Case& tested) const {
  Judged judged{selection_.outcome};
  if (judged.passed())
    judged.conclude(check_parameter_sizes(plan_, selection_, tested).value_or(selection_.outcome));
  if (const std::string why = why_maps_are_refused(tested, target_);
      judged.passed() && !why.empty())
    judged.conclude({Verdict::kLaunchError, why});
  if (const auto& image = selection_.image) judged.observed.path = {image->name(), image->is_ptx};
  if (compile_ms_) judged.observed.timing = {.compile_ms = compile_ms_};
  for (const NamedGpu& gpu : plan_.gpus) {
    if (gpu.target == target_ && judged.passed()) judge_launches(tested, gpu, selection_, judged);
  }
  if (judged.verdict == Verdict::kUnwritten) note_emptied_canary(plan_, judged);
  return judged;
}

void warn_of_doubtful_launches(Results& results) {
  std::set<std::string> warned;
  for (const Cell& cell : results.cells) {
    const std::string& doubt = cell.kernel().doubt;
    if (doubt.empty() || !cell.passed()) continue;
    const std::string subject = cell.key.label() + " on " + cell.key.target_name();
    if (warned.insert(subject).second) results.warnings.push_back(subject + ": " + doubt);
  }
}

}  // namespace ptxgate::gate
