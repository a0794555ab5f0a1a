#include "gate/plan/kernel_plan.hpp"

#include <ranges>

#include "gate/build/shipped_code.hpp"
#include "image/loadable.hpp"
#include "image/ptx_skimmer.hpp"

namespace ptxgate::gate {
namespace {

using Kind = Variant::Kind;

/// Keeps the architectures that a .ptx source can be assembled for, with its PTX embedded once.
void narrow_to_ptx_source(KernelPlan& plan) {
  const Architecture own = image::ptx_kind(plan.given_image).architecture;
  // If min_arch has left no architecture, nothing says that the PTX is unwanted.
  const bool wants_ptx = plan.archs.empty() || std::ranges::any_of(plan.archs, &CodeRequest::ptx);
  std::erase_if(plan.archs, [&](const CodeRequest& code) {
    return !ptx_serves(own, {code.architecture.capability});
  });
  if (plan.archs.empty()) plan.archs.push_back({.architecture = own});
  for (auto& code : plan.archs) {
    code.ptx = wants_ptx && &code == &plan.archs.front();
    code.architecture.scope = std::max(code.architecture.scope, own.scope);
  }
}

/// What a program that uses NVRTC would ask of it on this GPU.
Architecture natural_nvrtc_level(const KernelPlan& plan, Target target) {
  const toolkit::Toolkit& toolkit = plan.builder->toolkit();
  for (const auto& code : std::views::reverse(plan.archs)) {
    if (code.architecture.scope != Architecture::Scope::kPlain &&
        ptx_serves(code.architecture, target))
      return code.architecture;
  }
  // The cells of a GPU that the kernel does not suit are skipped, so any level will do for them.
  if (const BuildSettings& build = plan.kernel->build; !build.only_archs.empty())
    return build.only_arch_for(target).value_or(
        plan.archs.empty() ? build.only_archs.back() : plan.archs.back().architecture);
  Architecture level{target.capability};
  if (std::ranges::count(toolkit.capabilities, target.capability) > 0) return level;
  for (const auto& code : one_per_generation(toolkit.capabilities)) {
    if (code.architecture.capability <= target.capability) level = code.architecture;
  }
  return level;
}

/// A bundle has NVRTC's output for its targets alone, so another GPU gets the nearest of those.
Architecture nvrtc_level(const KernelPlan& plan, Target target) {
  const Architecture natural = natural_nvrtc_level(plan, target);
  if (!plan.builder->is_bundled()) return natural;
  std::optional<Architecture> nearest;
  for (const Target built : plan.targets) {
    const Architecture level = natural_nvrtc_level(plan, built);
    if (plan.kernel->build.suits(built) && ptx_serves(level, target) && level > nearest)
      nearest = level;
  }
  return std::ranges::count(plan.targets, target) > 0 ? natural : nearest.value_or(natural);
}

}  // namespace

bool ptx_serves(Architecture level, Target target) {
  return serves({.is_ptx = true, .architecture = level}, target);
}

KernelPlan settle_defaults(const Kernel& kernel, const GateOptions& options,
                           toolkit::Builder& builder) {
  const toolkit::Toolkit& toolkit = builder.toolkit();
  KernelPlan plan{.kernel = &kernel,
                  .builder = &builder,
                  .archs = options.archs.empty() ? kernel.build.archs : options.archs,
                  .may_interpret = options.evidence.contains(Evidence::kCpu)};
  if (kernel.source_kind == SourceKind::kBinary) {
    plan.shipped = builder.loadable_copy(find_shipped_code(kernel));
    const bool takes_its_archs = plan.archs.empty();
    for (const auto& image : plan.shipped->container().images) {
      if (takes_its_archs) plan.archs.push_back({image.kind.architecture});
      if (image.kind.is_ptx) plan.shipped_levels[image.kind.architecture] = &image;
    }
    for (const auto& image : plan.shipped->container().images) {
      if (!plan.shipped_levels.contains(image.kind.architecture) &&
          !plan.shipped->ptx_behind(image).empty())
        plan.shipped_levels.emplace(plan.shipped->level_of(image), &image);
    }
  }
  if (plan.shipped && !plan.archs.empty()) {
    std::erase_if(plan.archs, [&](const CodeRequest& code) {
      return !kernel.build.suits({code.architecture.capability});
    });
  } else {
    plan.archs = toolkit::archs_to_build(kernel.build, plan.archs, toolkit);
  }
  if (kernel.source_kind == SourceKind::kPtx) {
    plan.given_image = image::read_ptx_source(kernel.source);
    narrow_to_ptx_source(plan);
  }
  plan.gpus = options.targets.empty() ? kernel.build.targets : options.targets;
  if (plan.gpus.empty()) {
    for (const auto& code : plan.archs) plan.gpus.push_back({{code.architecture.capability}});
    if (plan.gpus.empty() || kernel.build.suits({Target::kFuture}))
      plan.gpus.push_back({{Target::kFuture}});
  }
  std::ranges::sort(plan.gpus, {},
                    [](const NamedGpu& gpu) { return std::pair(gpu.name(), gpu.written); });
  const auto repeats = std::ranges::unique(plan.gpus, {}, &NamedGpu::name);
  plan.gpus.erase(repeats.begin(), repeats.end());
  std::set<Target> targets;
  for (const NamedGpu& gpu : plan.gpus) targets.insert(gpu.target);
  plan.targets.assign(targets.begin(), targets.end());
  return plan;
}

std::vector<Variant> variants_of(const KernelPlan& plan, Target target) {
  std::vector<Variant> variants{{plan.shipped ? Kind::kShipped : Kind::kFatbin}};
  for (const auto& [level, image] : plan.shipped_levels) {
    if (plan.isolates_level(level)) variants.push_back({Kind::kPtx, level});
  }
  if (plan.shipped) return variants;
  if (plan.kernel->source_kind == SourceKind::kPtx) {
    variants.push_back({Kind::kPtx, image::ptx_kind(plan.given_image).architecture});
    return variants;
  }
  for (const auto& code : plan.archs) variants.push_back({Kind::kPtx, code.architecture});
  for (const Kind kind : {Kind::kNvrtcPtx, Kind::kNvrtcCubin})
    variants.push_back({kind, nvrtc_level(plan, target)});
  return variants;
}

bool could_serve(const Variant& variant, Target target) {
  if (variant.kind != Kind::kPtx && variant.kind != Kind::kNvrtcCubin) return true;
  return serves({.is_ptx = variant.kind == Kind::kPtx, .architecture = variant.level}, target);
}

std::vector<Variant> interpretable_variants(const KernelPlan& plan, Target gpu) {
  std::vector<Variant> variants;
  // A binary's cells are told apart by their target, so 90 needs another name than 90a.
  for (const auto& [level, image] : plan.shipped_levels) {
    const auto next = plan.shipped_levels.upper_bound(level);
    const bool is_shadowed =
        next != plan.shipped_levels.end() && next->first.capability == level.capability;
    variants.push_back({is_shadowed ? Kind::kPtx : Kind::kShipped, level});
  }
  if (plan.shipped) return variants;
  for (const auto& variant : variants_of(plan, gpu)) {
    if (variant.holds(Variant::Holds::kPtx)) variants.push_back(variant);
  }
  std::ranges::sort(variants);
  const auto repeats = std::ranges::unique(variants, {}, [](const Variant& variant) {
    return std::pair(variant.name(), variant.level.capability);
  });
  variants.erase(repeats.begin(), repeats.end());
  return variants;
}

std::optional<Variant> nearest_to(std::optional<Target> gpu, const KernelPlan& plan,
                                  std::vector<Variant> variants) {
  const auto is_left_out = [&](const Variant& variant) { return !plan.uses_variant(variant); };
  std::erase_if(variants, [&](const Variant& variant) { return !plan.toolkit_builds(variant); });
  if (!std::ranges::all_of(variants, is_left_out)) std::erase_if(variants, is_left_out);
  if (variants.empty()) return std::nullopt;
  for (const auto& variant : std::views::reverse(variants)) {
    if (gpu && !variant.is_nvrtc() && ptx_serves(variant.level, *gpu)) return variant;
  }
  return gpu && variants.back().is_nvrtc() ? variants.back() : variants.front();
}

bool KernelPlan::is_built_for(Target target) const {
  return std::ranges::any_of(
      archs, [&](const CodeRequest& code) { return ptx_serves(code.architecture, target); });
}

bool KernelPlan::is_excused_from(Target target) const {
  if (!kernel->build.is_optional) return false;
  if (!is_built_for(target)) return true;
  // With neither the interpreter nor a GPU nothing can be checked, and that must be said.
  return !may_interpret && !present_gpus.empty() && std::ranges::count(present_gpus, target) == 0;
}

bool KernelPlan::toolkit_builds(const Variant& variant) const {
  // A missing NVRTC is no reason to skip: its cells fail.
  const std::string& nvrtc = builder->toolkit().nvrtc_version;
  if (variant.is_nvrtc()) return nvrtc.empty() || !version_less(nvrtc, kernel->build.min_nvrtc);
  const bool is_given =
      variant.traits().compiler == Variant::Compiler::kNone ||
      (variant.holds(Variant::Holds::kPtx) && kernel->source_kind != SourceKind::kCuda);
  return is_given || builder->toolkit().has_nvcc();
}

bool KernelPlan::isolates_level(Architecture level) const {
  const auto found = shipped_levels.find(level);
  return found != shipped_levels.end() && found->second->kind.is_ptx && kernel->build.variants &&
         lists_variant({Kind::kPtx, level});
}

bool KernelPlan::lists_variant(const Variant& variant) const {
  const auto& patterns = kernel->build.variants;
  return !patterns || std::ranges::any_of(*patterns, [&](const std::string& pattern) {
    return glob_matches(pattern, variant.name());
  });
}

std::set<Variant> every_variant(const KernelPlan& plan) {
  std::set<Variant> all;
  for (const Target target : plan.targets) {
    if (!plan.kernel->build.suits(target)) continue;
    for (const auto& some : {variants_of(plan, target), interpretable_variants(plan, target)})
      all.insert(some.begin(), some.end());
  }
  return all;
}

}  // namespace ptxgate::gate
