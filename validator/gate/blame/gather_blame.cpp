#include "gate/blame/gather_blame.hpp"

#include <fmt/format.h>
#include "gate/blame/assign_blame.hpp"
#include "gate/evidence/cpu_session.hpp"
#include "image/ptx_skimmer.hpp"
#include "ptx/traits.hpp"

namespace ptxgate::gate {
namespace {

Assembler assembler_of(const GpuRun& run, const toolkit::Toolkit& toolkit) {
  if (!run.selection->ptx.empty())
    return {Culprit::kDriverJit, run.planned->site->pool->description().record.driver};
  if (run.planned->variant.is_nvrtc()) return {Culprit::kNvrtc, toolkit.nvrtc_version};
  return {Culprit::kPtxas,
          run.planned->variant.kind == Variant::Kind::kShipped ? "" : toolkit.ptxas_version};
}

Architecture level_of(const GpuRun& run) {
  return run.selection->image.value_or(ImageKind{}).architecture;
}

PathResult result_of(const GpuRun& run) {
  const Variant& variant = run.planned->variant;
  return {fmt::format("{}/{}", variant.name(), name_of(run.planned->jit)), variant.is_nvrtc(),
          level_of(run).capability, run.judged.passed()};
}

/// The PTX from which the run's machine code was made; empty if that is not known.
std::string ptx_behind(const GpuRun& run, toolkit::Builder& builder,
                       const PreparedKernel& prepared) {
  const KernelPlan& plan = *prepared.plan;
  if (!run.selection->ptx.empty() || plan.kernel->source_kind == SourceKind::kBinary)
    return run.selection->ptx;
  const Variant variant{
      run.planned->variant.is_nvrtc() ? Variant::Kind::kNvrtcPtx : Variant::Kind::kPtx,
      level_of(run)};
  return select_from(build_variant(builder, plan, variant), prepared.entries,
                     {variant.level.capability}, JitMode::kForced)
      .ptx;
}

cpu::CpuReply interpret(const std::string& ptx, const GpuRun& run, const CpuSession& session,
                        const Entries& entries) {
  if (ptx.empty()) return {};
  const Variant variant{
      run.planned->variant.is_nvrtc() ? Variant::Kind::kNvrtcPtx : Variant::Kind::kPtx,
      image::ptx_kind(ptx).architecture};
  const Interpretable code{
      variant,
      select_from(artefact_from(ptx), entries, {variant.level.capability}, JitMode::kForced),
      run.planned->target};
  const Case& tested = *run.planned->tested;
  if (auto obstacle = session.obstacle(code, tested)) return {*std::move(obstacle)};
  return session.judge(code, tested, run.request.data_folder);
}

void weigh_code(BlameCase& known, const GpuRun& run, const std::string& ptx,
                toolkit::Builder& builder, const KernelPlan& plan) {
  const Kernel& kernel = *plan.kernel;
  const toolkit::SourceFacts source = builder.source_facts(kernel);
  known.source_tests_arch = source.tests_arch;
  known.source_tests_nvrtc = kernel.build.nvrtc_options || source.tests_nvrtc;

  if (ptx.empty()) return;
  const Case& tested = *run.planned->tested;
  const ptx::PtxTraits traits = ptx::find_ptx_traits(ptx, run.request.kernels);
  const bool one_thread = std::ranges::all_of(tested.launches, [](const Launch& launch) {
    return volume(launch.shape.grid) == 1 && volume(launch.shape.block) == 1;
  });
  const bool reads_what_it_writes = std::ranges::any_of(tested.buffers, [](const Buffer& buffer) {
    return buffer.role == Role::kInOut || buffer.role == Role::kScratch;
  });
  known.may_race = !one_thread && (traits.threads_interact || reads_what_it_writes);
  known.may_be_rounding = traits.may_contract;
  known.order_matters = !one_thread && traits.order_matters;
  known.approximates = traits.approximates;
}

}  // namespace

void gather_blame(GpuSession& session, const PreparedKernel& prepared, std::vector<GpuRun>& runs,
                  const GateOptions& options) {
  toolkit::Builder& builder = *prepared.plan->builder;
  std::map<std::string, cpu::CpuReply> interpreted;
  for (auto& run : runs) {
    const Assembler assembler = assembler_of(run, builder.toolkit());
    if (is_wrong_output(run.judged.verdict)) {
      BlameCase known{.own = result_of(run),
                      .assembler = assembler,
                      .nvrtc_version = builder.toolkit().nvrtc_version,
                      .at_level_zero = session.run_unoptimised(run),
                      .repeatable = run.repeatable};
      for (const auto& other : runs) {
        const Verdict verdict = other.judged.verdict;
        if (&other != &run && (verdict == Verdict::kPass || is_wrong_output(verdict)))
          known.others.push_back(result_of(other));
      }
      const std::string ptx = ptx_behind(run, builder, prepared);
      weigh_code(known, run, ptx, builder, *prepared.plan);
      if (!interpreted.contains(ptx))
        interpreted[ptx] = interpret(ptx, run, {prepared, options}, prepared.entries);
      known.interpreted = interpreted[ptx].outcome;
      known.is_modelled = interpreted[ptx].is_modelled || run.judged.observed.modelled.has_value();
      run.judged.observed.blame = assign_blame(known);
    }
    if (const auto& defect = prepared.plan->kernel->known_defect)
      note_known_defect(run.judged, *defect, assembler);
  }
}

}  // namespace ptxgate::gate
