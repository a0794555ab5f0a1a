#include "hunt/search/ground.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "arch/drivers.hpp"
#include "hunt/program/printer.hpp"
#include "support/error.hpp"

namespace ptxgate::hunt {
namespace {

/// The JIT's cache would fill with modules that never come again, and would answer for a repeat.
std::unique_ptr<gpu::GpuPool> open_pool(const HuntOptions& options) {
  return std::make_unique<gpu::GpuPool>(options.device, options.driver_folder, false);
}

}  // namespace

Ground::Ground(const HuntOptions& options)
    : options_(options), input_(Input::from_seed(options.seed)) {
  open_gpu();
  choose_routes();
  forms_ = std::make_unique<Forms>(target_.capability);
  write_file(scratch_ / "input", input_.table);
}

void Ground::open_gpu() {
  // Each context takes a few hundred MB of the GPU's memory.
  constexpr unsigned kMostContexts = 16;
  auto first = open_pool(options_);
  gpu_ = first->description();
  if (!has_gpu()) {
    if (options_.require_gpu || !options_.driver_folder.empty() || !options_.uses_ptxas)
      throw EnvironmentError("this hunt needs a GPU, but " + gpu_.absent);
    target_ = options_.target.value_or(Target{90});
    warnings_.emplace_back(
        "with no GPU, the hunt can find only crashes of ptxas, and no wrong results");
    return;
  }
  target_ = parse_target(gpu_.record.target);
  if (options_.target && *options_.target != target_) {
    throw InputError(
        fmt::format("--target: the GPU is {}; to look for crashes of ptxas for {}, hide it with "
                    "CUDA_VISIBLE_DEVICES=",
                    target_.name(), options_.target->name()));
  }
  lanes_.resize(gpu_.exclusive ? 1 : std::min(options_.jobs, kMostContexts));
  lanes_.front().pool = std::move(first);
}

void Ground::choose_routes() {
  constexpr int kOldest = 75;
  if (target_.capability < kOldest)
    throw EnvironmentError("the hunt needs sm_75 or newer, and not " + target_.name());
  const std::string first_release = first_toolkit_for_ptx(kProgramIsa);
  if (options_.uses_ptxas) {
    toolkit_ = toolkit::find_toolkit(options_.toolkit);
    if (!toolkit_->has_ptxas() || version_less(toolkit_->ptxas_version, first_release) ||
        std::ranges::count(toolkit_->capabilities, target_.capability) == 0) {
      throw EnvironmentError(fmt::format(
          "the toolkit in {} has no ptxas of {} or later that knows {}; name another with "
          "--toolkit{}",
          toolkit_->root.string(), first_release, target_.name(),
          has_gpu() ? ", or hunt with --only driver-jit" : ""));
    }
    routes_.push_back(Route::kPtxas);
  }
  if (options_.uses_jit && has_gpu()) {
    if (version_less(gpu_.record.cuda, first_release)) {
      throw EnvironmentError(fmt::format(
          "the driver's JIT is older than CUDA {}; hunt with --only ptxas", first_release));
    }
    routes_.push_back(Route::kJit);
  }
}

gate::Assembler Ground::assembler(Route route) const {
  if (route == Route::kJit) return {Culprit::kDriverJit, gpu_.record.driver};
  return {Culprit::kPtxas, toolkit_ ? toolkit_->ptxas_version : ""};
}

gpu::BatchReply Ground::run(std::size_t job, gpu::BatchRequest request) const {
  request.input_file = scratch_ / "input";
  request.values = input_.values;
  request.blocks = kBlocks;
  request.threads = kBlockThreads;
  Lane& lane = lanes_.at(job % lanes_.size());
  const std::scoped_lock lock(lane.mutex);
  if (!lane.pool) lane.pool = open_pool(options_);
  return lane.pool->run(request);
}

}  // namespace ptxgate::hunt
