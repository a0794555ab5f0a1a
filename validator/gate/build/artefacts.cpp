#include "gate/build/artefacts.hpp"

#include <fmt/format.h>

#include "image/loadable.hpp"
#include "image/relocatable.hpp"
#include "support/error.hpp"
#include "support/symbols.hpp"
#include "toolkit/assembly.hpp"

namespace ptxgate::gate {
namespace {

using Kind = Variant::Kind;

Artefact artefact_of(toolkit::Builder& builder, const toolkit::Product& product,
                     const std::string& bytes) {
  if (!product.outcome.passed()) return {.outcome = product.outcome};
  return {product.outcome, builder.loadable(bytes), product.milliseconds};
}

Artefact artefact_of(toolkit::Builder& builder, const toolkit::Product& product) {
  return artefact_of(builder, product, product.bytes);
}

/// Where the fatbin has this PTX, it is taken from there: those are the bytes that ship, and they
/// cost no further compilation.
Artefact embedded_ptx(toolkit::Builder& builder, const KernelPlan& plan, Architecture level) {
  const auto code = std::ranges::find(plan.archs, level, &CodeRequest::architecture);
  if (code != plan.archs.end() && code->ptx && plan.uses_variant({Kind::kFatbin})) {
    const toolkit::Product& whole = builder.fatbin(*plan.kernel, plan.archs);
    if (const auto fatbin = artefact_of(builder, whole).code) {
      for (const auto& image : fatbin->container().images) {
        if (!image.kind.is_ptx || image.kind.architecture != level) continue;
        return {whole.outcome, builder.loadable(fatbin->alone(image)),
                whole.milliseconds / static_cast<double>(plan.archs.size())};
      }
    }
  }
  return artefact_of(
      builder, builder.fatbin(*plan.kernel, {{.architecture = level, .machine_code = false}}));
}

Artefact nvrtc_ptx(toolkit::Builder& builder, const Kernel& kernel, Architecture level,
                   toolkit::Lines lines = toolkit::Lines::kAsGiven) {
  const auto compile = [&](bool machine_code) -> auto& {
    return builder.nvrtc(kernel, {.architecture = level, .machine_code = machine_code},
                         toolkit::Optimisation::kDefault, lines);
  };
  // One compilation gives PTX and cubin. If it fails, the assembler alone may be at fault.
  const toolkit::Product& both = compile(true);
  const toolkit::Product& product =
      both.outcome.verdict == Verdict::kBuildError ? compile(false) : both;
  Artefact artefact = artefact_of(builder, product, product.ptx);
  artefact.own_cubin = &both;
  return artefact;
}

Entries probe_source(toolkit::Builder& builder, const KernelPlan& plan) {
  const Kernel& kernel = *plan.kernel;
  const bool uses_nvcc = plan.uses_variant({Kind::kFatbin}) ||
                         std::ranges::any_of(plan.archs, [&](const CodeRequest& code) {
                           return plan.uses_variant(Variant{Kind::kPtx, code.architecture});
                         });
  // One architecture that does not compile must not cost the others their cells.
  Outcome failure;
  for (const auto& code : plan.archs) {
    const toolkit::Product& probe =
        uses_nvcc ? builder.nvcc_ptx(kernel, toolkit::Wrapper::kProbe, code.architecture)
                  : builder.nvrtc_probe(kernel, code.architecture);
    if (probe.outcome.passed()) return {probe.outcome, builder.entries_in(probe, kernel)};
    failure = probe.outcome;
    if (failure.verdict == Verdict::kTimeout) break;
  }
  return {.outcome = failure};
}

toolkit::ProbedEntry look_up(const KernelPlan& plan, const std::string& entry) {
  Strings known;
  const auto code = plan.shipped ? plan.shipped : plan.builder->loadable(plan.given_image);
  for (const auto& image : code->container().images) {
    const toolkit::LoadableCode::Module& module = code->module(image);
    if (const image::KernelInfo* kernel = module.find_kernel(entry))
      return {kernel->symbol, toolkit::signature_from_sizes(kernel->parameter_sizes)};
    known = symbols_named(entry, module.info.kernel_symbols());
    if (known.empty()) known = module.info.kernel_symbols();
  }
  constexpr std::size_t kMostListed = 20;
  known.resize(std::min(known.size(), kMostListed));
  for (auto& symbol : known) symbol = source_name(symbol);
  throw InputError(
      fmt::format("{}: entry: '{}' does not name exactly one kernel of {}; choose from: {}",
                  plan.kernel->place, entry, plan.kernel->source.string(), join(known, "; ")));
}

/// For each buffer and then each memory: its `symbol`, which may be empty, and its size.
std::vector<std::pair<std::string, std::uint64_t>> variables_wanted(const Case& tested) {
  std::vector<std::pair<std::string, std::uint64_t>> wanted;
  wanted.reserve(tested.buffers.size() + tested.memories.size());
  for (const auto& buffer : tested.buffers) wanted.emplace_back(buffer.symbol, buffer.bytes());
  for (const auto& memory : tested.memories) wanted.emplace_back(memory.symbol, memory.bytes);
  return wanted;
}

}  // namespace

Artefact artefact_from(std::string bytes) {
  return {{Verdict::kPass}, std::make_shared<toolkit::LoadableCode>(std::move(bytes))};
}

Artefact build_variant(toolkit::Builder& builder, const KernelPlan& plan, const Variant& variant) {
  const Kernel& kernel = *plan.kernel;
  switch (variant.kind) {
    case Kind::kFatbin: return artefact_of(builder, builder.fatbin(kernel, plan.archs));
    case Kind::kNvrtcPtx: return nvrtc_ptx(builder, kernel, variant.level);
    case Kind::kNvrtcCubin:
      return artefact_of(builder, builder.nvrtc(kernel, {.architecture = variant.level}));
    case Kind::kPtx:
    case Kind::kShipped: break;
  }
  if (kernel.source_kind == SourceKind::kCuda) return embedded_ptx(builder, plan, variant.level);
  if (!plan.shipped) return {{Verdict::kPass}, builder.loadable(plan.given_image)};
  const auto level = plan.shipped_levels.find(variant.level);
  if (level == plan.shipped_levels.end()) return {{Verdict::kPass}, plan.shipped};
  return {{Verdict::kPass}, builder.loadable(plan.shipped->ptx_behind(*level->second))};
}

Artefact build_unoptimised(toolkit::Builder& builder, const KernelPlan& plan,
                           const Variant& variant, Architecture architecture) {
  if (variant.kind == Kind::kShipped)
    return {.outcome = {.message = "shipped machine code cannot be assembled again"}};
  const CodeRequest code{.architecture = architecture, .ptx = false};
  return artefact_of(builder,
                     variant.is_nvrtc()
                         ? builder.nvrtc(*plan.kernel, code, toolkit::Optimisation::kNone)
                         : builder.fatbin(*plan.kernel, {code}, toolkit::Optimisation::kNone));
}

Artefact build_with_lines(toolkit::Builder& builder, const Kernel& kernel, const Variant& variant) {
  if (variant.is_nvrtc()) return nvrtc_ptx(builder, kernel, variant.level, toolkit::Lines::kAdded);
  return artefact_of(builder, builder.nvcc_ptx(kernel, toolkit::Wrapper::kEntries, variant.level,
                                               toolkit::Lines::kAdded));
}

Entries find_entries(toolkit::Builder& builder, const KernelPlan& plan) {
  if (plan.kernel->source_kind == SourceKind::kCuda) return probe_source(builder, plan);
  Entries entries{.outcome = {.verdict = Verdict::kPass}};
  for (const auto& entry : plan.kernel->entries) entries.each.push_back(look_up(plan, entry));
  return entries;
}

Selection select_from(const Artefact& artefact, const Entries& entries, Target target,
                      JitMode jit) {
  Selection selection{.outcome = artefact.outcome, .own_cubin = artefact.own_cubin};
  if (!artefact.outcome.passed()) return selection;
  const image::Container& loadable = artefact.code->container();
  selection.offered = image::kinds_of(loadable.images);
  const image::Image* image = select_image(loadable, target, jit);
  if (image == nullptr) {
    const Target cured = jit == JitMode::kForced ? Target{Target::kFuture} : target;
    selection.outcome = {.verdict = Verdict::kNoImage,
                         .message = fmt::format("no {} for {} among {}; add {}",
                                                jit == JitMode::kForced ? "PTX" : "image",
                                                target.name(), list_images(selection.offered),
                                                gencode_cure(cured, selection.offered))};
    return selection;
  }
  selection.image = image->kind;
  selection.module = {artefact.code, &artefact.code->module(*image)};
  selection.variables = selection.module->info.variables;
  selection.variable_sizes = selection.module->info.variable_sizes;
  for (const auto& entry : entries.each) {
    const image::KernelInfo* kernel = selection.module->find_kernel(entry.symbol);
    if (kernel == nullptr) {
      selection.outcome = {
          .verdict = Verdict::kNoImage,
          .message = fmt::format("{} takes the {} image, which does not hold exactly one {}",
                                 target.name(), image->kind.name(), source_name(entry.symbol))};
      break;
    }
    selection.kernels.push_back(*kernel);
  }
  if (image->kind.is_ptx)
    selection.ptx = artefact.code->ptx_of_kernels(*image, selection.kernel_symbols());
  return selection;
}

Strings Selection::kernel_symbols() const {
  return image::ModuleInfo{.kernels = kernels}.kernel_symbols();
}

Strings Selection::buffer_symbols(const Case& tested) const {
  Strings symbols;
  for (const auto& [name, bytes] : variables_wanted(tested))
    symbols.push_back(name.empty() ? "" : join(symbols_named(name, variables), ""));
  return symbols;
}

void assemble_selection(toolkit::Builder& builder, const Entries& entries, Target target,
                        Selection& selection) {
  const Architecture level = selection.image.value_or(ImageKind{}).architecture;
  const bool has_ptxas = builder.toolkit().has_ptxas();
  if (!has_ptxas && selection.own_cubin == nullptr) {
    selection.outcome = {Verdict::kSkipped, "this toolkit has no ptxas to assemble the PTX"};
    return;
  }
  const Architecture architecture =
      has_ptxas ? toolkit::architecture_to_assemble(level, target, builder.toolkit().capabilities)
                : level;
  const toolkit::Product& cubin =
      has_ptxas ? builder.assemble(*selection.module, architecture) : *selection.own_cubin;
  // An older ptxgate put nothing into a bundle for such code.
  if (builder.is_bundled() && image::needs_linking(selection.ptx) &&
      cubin.outcome.verdict == Verdict::kBuildError) {
    selection.outcome = {Verdict::kSkipped, cubin.outcome.message};
    return;
  }
  const Selection assembled =
      select_from(artefact_of(builder, cubin), entries, {architecture.capability}, JitMode::kOff);
  selection.outcome = assembled.outcome;
  selection.kernels = assembled.kernels;
  selection.variable_sizes = assembled.variable_sizes;
  if (!selection.outcome.passed()) return;
  selection.outcome.message =
      fmt::format("{} assembles for {}", level.compute(), architecture.sm());
  if (architecture.capability != target.capability) selection.outcome.message += " as a stand-in";
}

std::optional<Outcome> check_parameter_sizes(const KernelPlan& plan, const Selection& selection,
                                             const Case& tested) {
  for (std::size_t index = 0; index < tested.launches.size(); ++index) {
    const Strings problems = toolkit::argument_problems(
        tested, tested.launches[index].arguments,
        toolkit::signature_from_sizes(selection.kernels.at(index).parameter_sizes),
        plan.kernel->entries[index] + " in this image", plan.kernel->place);
    if (!problems.empty())
      return Outcome{.verdict = Verdict::kLaunchError, .message = problems.front()};
  }
  for (const auto& [name, bytes] : variables_wanted(tested)) {
    if (name.empty()) continue;
    const Strings matches = symbols_named(name, selection.variables);
    const auto size = selection.variable_sizes.find(join(matches, ""));
    if (matches.size() == 1 && (size == selection.variable_sizes.end() || size->second >= bytes))
      continue;
    return Outcome{.verdict = Verdict::kLaunchError,
                   .message = fmt::format("{}: symbol: this image has no variable {} that holds {}",
                                          plan.kernel->place, name, counted(bytes, "byte"))};
  }
  return std::nullopt;
}

}  // namespace ptxgate::gate
