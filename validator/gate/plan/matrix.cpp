#include "gate/plan/matrix.hpp"

#include <fmt/format.h>

#include "gate/plan/target_loads.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"

namespace ptxgate::gate {
namespace {

using Kind = Variant::Kind;

class Planner {
 public:
  Planner(const GateOptions& options, const Builders& builders, const std::vector<Site>& sites,
          std::vector<Cell>& cells)
      : options_(options), builders_(builders), sites_(sites), cells_(cells) {}

  void add_cells(KernelPlan& plan) {
    version_ = builders_.short_version(*plan.builder);
    if (const auto [other, added] =
            places_.try_emplace({plan.kernel->label(), version_}, plan.kernel);
        !added) {
      throw InputError(fmt::format("{} under toolkit {} is in both {} and {}; remove one",
                                   plan.kernel->label(), version_, other->second->suite,
                                   plan.kernel->suite));
    }
    for (const auto& site : sites_) plan.present_gpus.push_back(site.target);
    const Target gpu = sites_.empty() ? Target{Target::kFuture} : sites_.front().target;
    const auto variants = variants_of(plan, gpu);
    if (!plan.archs.empty() && std::ranges::none_of(variants, [&](const Variant& variant) {
          return plan.lists_variant(variant);
        })) {
      Strings built;
      std::ranges::transform(variants, std::back_inserter(built), &Variant::name);
      throw InputError(plan.kernel->place +
                       ": variants: none of these is built for this kernel and its archs; remove "
                       "the key, or choose from " +
                       join(built, ", "));
    }
    // With no GPU, NVRTC compiles for the newest target.
    auto cpu_variants = interpretable_variants(plan, sites_.empty() ? plan.targets.back() : gpu);
    plan.stand_in =
        nearest_to(sites_.empty() ? std::nullopt : std::optional(gpu), plan, cpu_variants);
    // Of the levels that a GPU runs itself, only one is interpreted, for the sake of the checkers.
    std::erase_if(cpu_variants, [&](const Variant& variant) {
      return !options_.interpret_every_level && variant != plan.stand_in &&
             (!plan.shipped || plan.isolates_level(variant.level)) &&
             std::ranges::any_of(
                 sites_, [&](const Site& site) { return ptx_serves(variant.level, site.target); });
    });
    add_nvrtc_levels(plan, cpu_variants);
    if (cpu_variants.empty()) cpu_variants.push_back({Kind::kShipped, {gpu.capability}});
    for (const auto& tested : plan.kernel->cases) {
      if (sites_.empty()) add_gpu_cells(plan, tested, gpu, nullptr);
      for (const auto& site : sites_) add_gpu_cells(plan, tested, site.target, &site);
      for (const auto& variant : cpu_variants)
        add(plan, {Evidence::kCpu, &tested, variant, {variant.level.capability}});
      for (const Target target : plan.targets) {
        for (const auto& variant : variants_of(plan, target)) {
          if (could_serve(variant, target) && (!plan.shipped || variant.kind == Kind::kShipped))
            add(plan, {Evidence::kStatic, &tested, variant, target});
        }
      }
    }
  }

 private:
  /// NVRTC compiles other code for each target, and a GPU runs only the code that is made for it.
  void add_nvrtc_levels(const KernelPlan& plan, std::vector<Variant>& cpu_variants) const {
    for (const Target target : plan.targets) {
      for (const auto& variant : variants_of(plan, target)) {
        const auto has_its_name = [&](const Variant& other) {
          return other.kind == variant.kind && other.level.capability == variant.level.capability;
        };
        const auto runs_it = [&](const Site& site) {
          return std::ranges::count(variants_of(plan, site.target), variant) > 0;
        };
        if (variant.kind == Kind::kNvrtcPtx && plan.uses_variant(variant) &&
            plan.kernel->build.suits(target) && std::ranges::none_of(cpu_variants, has_its_name) &&
            std::ranges::none_of(sites_, runs_it))
          cpu_variants.push_back(variant);
      }
    }
    std::ranges::sort(cpu_variants);
  }

  void add_gpu_cells(KernelPlan& plan, const Case& tested, Target gpu, const Site* site) {
    for (const auto& variant : variants_of(plan, gpu)) {
      for (const JitMode jit : {JitMode::kOff, JitMode::kForced})
        add(plan, {Evidence::kGpu, &tested, variant, gpu, jit, site});
    }
  }

  static std::string why_only_archs_skip(const KernelPlan& plan, const PlannedCell& planned) {
    const BuildSettings& build = plan.kernel->build;
    if (build.only_archs.empty()) return {};
    Strings names;
    std::ranges::transform(build.only_archs, std::back_inserter(names), &Architecture::sm);
    const bool lacks_gpu = planned.evidence == Evidence::kGpu && planned.site == nullptr;
    const Target gpu = lacks_gpu ? Target{build.only_archs.front().capability} : planned.target;
    const auto own = build.only_arch_for(gpu);
    if (!own) return fmt::format("the kernel is only for {} (only_archs)", join(names, ", "));
    if (plan.is_built_for(gpu)) return {};
    if (!plan.shipped && !toolkit::knows(plan.builder->toolkit(), *own))
      return fmt::format("this toolkit cannot compile for {} (only_archs)", own->sm());
    if (!plan.archs.empty()) return {};
    return fmt::format("no architecture in archs is among the kernel's only_archs, {}",
                       join(names, ", "));
  }

  static std::string reason_to_skip(const KernelPlan& plan, const PlannedCell& planned) {
    const int least = plan.kernel->build.min_arch;
    if (!plan.lists_variant(planned.variant))
      return planned.evidence == Evidence::kCpu ? "left out by 'variants' in the manifest; list "
                                                  "ptx-* or nvrtc-ptx there to interpret it"
                                                : "left out by 'variants' in the manifest";
    if (!plan.toolkit_builds(planned.variant)) {
      return planned.variant.is_nvrtc() ? "the kernel needs NVRTC " + plan.kernel->build.min_nvrtc +
                                              " or newer (min_nvrtc)"
                                        : "this toolkit has only NVRTC";
    }
    if (planned.target.capability < least)
      return fmt::format("the kernel needs sm_{} or newer (min_arch)", least);
    if (std::string why = why_only_archs_skip(plan, planned); !why.empty()) return why;
    if (plan.archs.empty())
      return fmt::format("no architecture in archs reaches the kernel's min_arch, sm_{}", least);
    if (plan.kernel->build.is_optional && !plan.is_built_for(planned.target) &&
        (planned.evidence != Evidence::kGpu || planned.site != nullptr))
      return "the kernel is optional, and no architecture in archs serves this GPU";
    if (planned.evidence == Evidence::kCpu && !plan.stand_in)
      return "the binary has no PTX to interpret";
    if (planned.site == nullptr || could_serve(planned.variant, planned.target))
      return why_case_is_unsuited(plan, planned, *planned.tested);
    if (planned.variant.is_nvrtc() && plan.builder->is_bundled())
      return "the bundle has no machine code from NVRTC for this GPU; build it with that --target";
    return planned.variant.kind == Kind::kPtx
               ? "this GPU cannot run PTX of that level"
               : "this toolkit cannot make machine code for this GPU";
  }

  Cell cell_for(const KernelPlan& plan, const PlannedCell& planned) const {
    CellKey key{.subject = plan.kernel->subject(),
                .case_name = planned.tested->name,
                .variant = Variant::named(planned.variant.name()),
                .jit = planned.jit,
                .evidence = planned.evidence,
                .toolkit = plan.builder->toolkit().version,
                .block_size = planned.tested->block_size};
    if (planned.evidence != Evidence::kGpu || planned.site != nullptr) key.target = planned.target;
    if (planned.site != nullptr) {
      key.driver = planned.site->pool->description().record.driver;
      key.device = planned.site->pool->description().record.index;
    }
    return {{},
            fmt::format("{}/cuda{}{}", key.name_up_to_target(), version_,
                        planned.site == nullptr ? "" : planned.site->suffix),
            key,
            KernelFacts{.against_interpreter =
                            planned.evidence != Evidence::kStatic && plan.kernel->lacks_reference(),
                        .compiled_ahead = planned.variant.is_nvrtc() && plan.builder->is_bundled(),
                        .is_canary = plan.kernel->known_defect.has_value()}};
  }

  void add(KernelPlan& plan, PlannedCell planned) {
    throw_if_interrupted();
    // A case that is not meant for this code leaves no cell, if another case is.
    const auto suits = [&](const Case& tested) {
      return why_case_is_unsuited(plan, planned, tested).empty();
    };
    if (!suits(*planned.tested) && std::ranges::any_of(plan.kernel->cases, suits)) return;
    Cell cell = cell_for(plan, planned);
    if (!options_.selects(cell)) return;
    if (const std::string reason = reason_to_skip(plan, planned); !reason.empty()) {
      cell.conclude({.verdict = Verdict::kSkipped, .message = reason});
    } else {
      planned.index = cells_.size();
      planned.save_folder = save_folder_for(cell.name, options_.save_failures);
      plan.cells.push_back(std::move(planned));
    }
    cells_.push_back(std::move(cell));
  }

  const GateOptions& options_;
  const Builders& builders_;
  const std::vector<Site>& sites_;
  std::vector<Cell>& cells_;
  std::string version_;
  std::map<std::pair<std::string, std::string>, const Kernel*> places_;
};

}  // namespace

std::vector<KernelPlan> plan_cells(const Suite& suite, const GateOptions& options,
                                   const Builders& builders, const std::vector<Site>& sites,
                                   Results& results) {
  Planner planner(options, builders, sites, results.cells);
  std::vector<KernelPlan> plans;
  for (const auto& kernel : suite) {
    for (toolkit::Builder* builder : builders.of(kernel)) {
      plans.push_back(settle_defaults(kernel, options, *builder));
      const std::size_t before = results.cells.size();
      planner.add_cells(plans.back());
      // A bundle is built to be checked elsewhere, and a filter may leave a whole kernel out.
      if (results.command == "run" && results.cells.size() > before)
        std::ranges::move(loads_of(plans.back()), std::back_inserter(results.loads));
    }
  }
  std::erase_if(plans, [](const KernelPlan& plan) { return plan.cells.empty(); });
  return plans;
}

}  // namespace ptxgate::gate
