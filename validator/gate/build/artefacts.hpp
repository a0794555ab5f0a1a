#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gate/plan/kernel_plan.hpp"
#include "image/module.hpp"
#include "toolkit/builder.hpp"
#include "toolkit/wrapper.hpp"

namespace ptxgate::gate {

/// One variant of a kernel, as it is handed to the driver.
struct Artefact {
  Outcome outcome;
  /// Null if the build failed. It may hold other kernels of the same file too.
  std::shared_ptr<toolkit::LoadableCode> code;
  std::optional<double> compile_ms;
  const toolkit::Product* own_cubin = nullptr;  ///< What NVRTC itself assembles from its PTX.
};

/// For code that no product of a Builder holds.
Artefact artefact_from(std::string bytes);

Artefact build_variant(toolkit::Builder& builder, const KernelPlan& plan, const Variant& variant);

/// The variant's machine code for `architecture`, assembled at optimisation level 0.
Artefact build_unoptimised(toolkit::Builder& builder, const KernelPlan& plan,
                           const Variant& variant, Architecture architecture);

/// The PTX of a `ptx-NN` or `nvrtc-ptx` variant of CUDA source, with line information.
Artefact build_with_lines(toolkit::Builder& builder, const Kernel& kernel, const Variant& variant);

struct Entries {
  Outcome outcome;
  std::vector<toolkit::ProbedEntry> each;  ///< One for each launch.
};

/// The symbols and parameters of the kernel's entries. Throws InputError if a .ptx source or a
/// binary does not have them.
Entries find_entries(toolkit::Builder& builder, const KernelPlan& plan);

/// The image of an artefact that a GPU takes, and the entries in it.
struct Selection {
  Outcome outcome;  ///< `no-image` if there is none, or if it lacks an entry.
  std::vector<ImageKind> offered;
  std::optional<ImageKind> image;
  std::string ptx;  ///< If the image is PTX, its text without the kernels that are not entries.
  /// The whole image, which the artefact's code owns.
  std::shared_ptr<const toolkit::LoadableCode::Module> module;
  std::vector<image::KernelInfo> kernels;
  Strings variables;
  std::map<std::string, std::uint64_t> variable_sizes;
  const toolkit::Product* own_cubin = nullptr;  ///< As in Artefact.

  Strings kernel_symbols() const;
  /// For each buffer and then each memory, the variable that holds it or an empty string.
  Strings buffer_symbols(const Case& tested) const;
};

Selection select_from(const Artefact& artefact, const Entries& entries, Target target, JitMode jit);

/// Has ptxas assemble the selected PTX. The selection then describes the kernels of the machine
/// code, whose resources are known.
void assemble_selection(toolkit::Builder& builder, const Entries& entries, Target target,
                        Selection& selection);

/// Parameter sizes can differ between architectures, so each image is checked too.
std::optional<Outcome> check_parameter_sizes(const KernelPlan& plan, const Selection& selection,
                                             const Case& tested);

}  // namespace ptxgate::gate
