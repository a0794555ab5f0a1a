#include "gate/evidence/gpu_session.hpp"

#include <fmt/format.h>

#include "arch/drivers.hpp"
#include "gate/evidence/path_proof.hpp"
#include "image/ptx_skimmer.hpp"
#include "image/relocatable.hpp"
#include "support/library_symbols.hpp"
#include "support/symbols.hpp"

namespace ptxgate::gate {
namespace {

ImageKind expected_image(const Selection& selection) {
  return selection.ptx.empty() ? selection.image.value_or(ImageKind{})
                               : image::ptx_kind(selection.ptx);
}

/// The driver can take relocatable PTX only through its linker.
std::string without_relocatable_ptx(const toolkit::LoadableCode& code) {
  std::vector<image::Image> images = code.container().images;
  const auto is_relocatable = [](const image::Image& image) {
    return image::needs_linking(image.payload);
  };
  return std::erase_if(images, is_relocatable) == 0 ? code.bytes() : image::make_container(images);
}

/// Makes the outcome `wrong-path` unless the driver took the selected image.
std::optional<PathTaken> hold_to_path(gpu::CellReply& reply, const Selection& selection) {
  if (!reply.observed) return std::nullopt;
  const PathProof proof = prove_path(expected_image(selection), *reply.observed);
  if (!proof.problem.empty()) {
    const Outcome output = reply.outcome;
    reply.outcome = {.verdict = Verdict::kWrongPath,
                     .message = fmt::format("{} (its output: {})", proof.problem,
                                            name_of(reply.outcome.verdict)),
                     .log = reply.observed->jit_log};
    reply.outcome.add(output);
  }
  return proof.taken;
}

}  // namespace

Outcome GpuSession::explain_missing_image(const PlannedCell& planned,
                                          const Selection& selection) const {
  const KernelPlan& plan = *prepared_.plan;
  if (planned.jit != JitMode::kForced || selection.image ||
      selection.outcome.verdict != Verdict::kNoImage)
    return selection.outcome;
  const bool has_newer_ptx = std::ranges::any_of(selection.offered, [&](const ImageKind& image) {
    return image.is_ptx && image.architecture.capability > planned.target.capability;
  });
  if (!has_newer_ptx && plan.kernel->build.suits({Target::kFuture}) &&
      std::ranges::any_of(plan.targets, &Target::is_future))
    return selection.outcome;
  return {
      .verdict = Verdict::kSkipped,
      .message = has_newer_ptx
                     ? "the fatbin's PTX is for newer GPUs, so the JIT cannot be forced on this one"
                     : "the fatbin has no PTX for this GPU, and future is not a target"};
}

GpuSession::Module GpuSession::module_of(const Artefact& artefact, Target target,
                                         JitMode jit) const {
  Module module{select_from(artefact, prepared_.entries, target, jit), {}, artefact.compile_ms};
  if (!artefact.code) return module;
  // Under NVRTC, libcu++ brings hundreds of constants, and each would cost a copy in every run.
  module.own_variables = module.selection.variables;
  std::erase_if(module.own_variables, is_library_symbol);
  const toolkit::LoadableCode& code = *artefact.code;
  const bool links = image::needs_linking(module.selection.ptx);
  module.file = images_ / (links ? module.selection.module->ptx_digest + ".units" : code.digest());
  if (!fs::exists(module.file))
    write_file(module.file, links ? module.selection.ptx : without_relocatable_ptx(code));
  return module;
}

void GpuSession::describe_module(gpu::CellRequest& request, const Module& module) const {
  request.owner = images_;
  request.image_file = module.file;
  request.kernels = module.selection.kernel_symbols();
  request.buffer_symbols = module.selection.buffer_symbols(request.tested);
  request.variables = module.own_variables;
  std::ranges::copy_if(request.buffer_symbols, std::back_inserter(request.variables),
                       [](const std::string& symbol) { return !symbol.empty(); });
}

GpuRun GpuSession::set_up(const PlannedCell& planned) {
  constexpr unsigned kRepeatedLoads = 3;
  const auto [entry, added] = modules_.try_emplace({planned.variant, planned.target, planned.jit});
  Module& module = entry->second;
  if (added)
    module = module_of(build_variant(builder_, *prepared_.plan, planned.variant), planned.target,
                       planned.jit);
  const auto obstacle =
      module.selection.outcome.passed()
          ? check_parameter_sizes(*prepared_.plan, module.selection, *planned.tested)
          : explain_missing_image(planned, module.selection);
  if (obstacle) return {.planned = &planned, .judged = {*obstacle}};
  GpuRun run{&planned,
             &module.selection,
             {.tested = *planned.tested,
              .save_folder = planned.save_folder,
              .cold_loads = wants_quiet_host(*planned.tested, options_) ? kRepeatedLoads : 1,
              .thorough = options_.thorough,
              .cold_l2 = options_.cold_l2,
              .timeout = prepared_.timeout}};
  run.judged.observed.timing = {.compile_ms = module.compile_ms};
  describe_module(run.request, module);
  return run;
}

gpu::CellReply GpuSession::send(const Site& site, JitMode jit,
                                const gpu::CellRequest& request) const {
  if (options_.isolate_cells) site.pool->retire_workers();
  return site.pool->run(jit, request);
}

void GpuSession::run(GpuRun& run, const fs::path& data_folder, bool busy_host) {
  Judged& judged = run.judged;
  const Stopwatch watch;
  run.request.data_folder = data_folder;
  gpu::CellReply reply = send(*run.planned->site, run.planned->jit, run.request);
  const ImageKind expected = expected_image(*run.selection);
  judged.observed.path = hold_to_path(reply, *run.selection);
  if (reply.outcome.verdict == Verdict::kDriverTooOld) {
    reply.outcome.message =
        fmt::format("PTX ISA {} needs driver {} or newer: {}", isa_name(expected.isa),
                    least_driver_for_ptx(expected.isa), reply.outcome.message);
  } else if (reply.outcome.passed() && run.planned->jit == JitMode::kForced && !expected.is_ptx) {
    reply.outcome.message =
        "the JIT did not run: the driver ignores CUDA_FORCE_PTX_JIT for a bare cubin";
  }

  reply.timing.compile_ms = judged.observed.timing.value_or(Timing{}).compile_ms;
  if (reply.timing.load_ms) reply.timing.busy_host = busy_host;
  judged.observed.timing = std::move(reply.timing);
  judged.observed.resources = reply.resources;
  judged.seconds = watch.seconds();
  judged.conclude(reply.outcome);
  judged.take_note_of(reply.saved);
  if (reply.outcome.verdict == Verdict::kSkipped) {
    const std::string& name = prepared_.plan->kernel->name;
    judged.warnings[name + " varies"] =
        name + " was not judged on the GPU: " + reply.outcome.message;
  }
  run.repeatable = reply.repeatable;
}

Outcome GpuSession::run_unoptimised(const GpuRun& run) {
  const PlannedCell& planned = *run.planned;
  gpu::CellRequest request = run.request;
  request.save_folder.clear();
  request.optimise = false;
  request.keep_case = false;
  request.cold_loads = 1;
  Module module{*run.selection};
  JitMode jit = planned.jit;
  if (const ImageKind image = expected_image(module.selection); !image.is_ptx) {
    jit = JitMode::kOff;
    module =
        module_of(build_unoptimised(builder_, *prepared_.plan, planned.variant, image.architecture),
                  planned.target, jit);
    if (!module.selection.outcome.passed()) return module.selection.outcome;
    describe_module(request, module);
  }
  gpu::CellReply reply = send(*planned.site, jit, request);
  hold_to_path(reply, module.selection);
  return reply.outcome;
}

}  // namespace ptxgate::gate
