#include "gpu/cell_runner.hpp"

#include "check/judge.hpp"
#include "gpu/launch_facts.hpp"
#include "gpu/timed_engine.hpp"
#include "support/worker.hpp"
#include "timing/statistics.hpp"

namespace ptxgate::gpu {
namespace {

/// A hit in the JIT's cache cannot be told from a cubin, so each first load gets an empty cache.
void empty_jit_cache() {
  for (const auto& entry : fs::directory_iterator(environment_variable("CUDA_CACHE_PATH"))) {
    if (entry.is_directory()) fs::remove_all(entry);
  }
}

Outcome explain_load_error(const LoadError& error) {
  Outcome outcome{.verdict = Verdict::kJitError, .message = error.what(), .log = error.log};
  if (error.status == cuda::kNoBinaryForGpu) outcome.verdict = Verdict::kNoImage;
  if (error.status == cuda::kUnsupportedPtxVersion) outcome.verdict = Verdict::kDriverTooOld;
  if (error.status == cuda::kOutOfMemory) outcome.verdict = Verdict::kResourceLimit;
  return outcome;
}

}  // namespace

const CellRunner::Load& CellRunner::load(const CellRequest& request) {
  if (std::exchange(owner_, request.owner) != request.owner) loads_.clear();
  const std::pair key(request.image_file, request.optimise);
  if (const auto found = loads_.find(key); found != loads_.end()) {
    announce_step("loading the kernel");
    found->second.module.select(request.kernels);
    found->second.module.remember_variables(request.variables);
    return found->second;
  }

  const std::string image = read_file(request.image_file);
  std::vector<double> times;
  const auto load_cold = [&] {
    announce_step("loading the module");
    empty_jit_cache();
    LoadedModule module(driver_, image, request.kernels, request.optimise);
    times.push_back(module.load_milliseconds());
    return module;
  };
  while (times.size() + 1 < request.cold_loads) load_cold();
  Load cold{load_cold(), times};
  cold.module.remember_variables(request.variables);
  if (cold.module.compiled() && environment_variable("CUDA_FORCE_PTX_JIT").empty()) {
    const LoadedModule again(driver_, image, request.kernels, request.optimise);
    if (!again.compiled()) cold.warm_milliseconds = again.load_milliseconds();
  }
  return loads_.emplace(key, std::move(cold)).first->second;
}

void CellRunner::load_ahead(const CellRequest& request) {
  try {
    load(request);
  } catch (const LoadError&) {
    return;
  }
}

void CellRunner::check_and_time(const LoadedModule& module, const CellRequest& request,
                                CellReply& reply) {
  announce_step("copying the inputs", Patience::kLong);
  if (!case_ || case_->folder != request.data_folder) {
    case_.reset();
    case_ = std::make_unique<OpenCase>(
        OpenCase{request.data_folder, {request.data_folder, request.tested}, CaseMemory(driver_)});
  }
  const std::vector<BufferData>& data = case_->files.data();
  constexpr std::size_t kPinnedBytes = 16U << 20U;
  if (!pinned_) pinned_ = driver_.new_pinned_memory(kPinnedBytes);
  TimedGpuEngine engine(driver_, module, request, case_->memory, timer_, device_,
                        {static_cast<char*>(pinned_->get()), kPinnedBytes});
  const check::Judgement judgement =
      check::judge_case(engine, request.tested, data, case_->accepted);
  reply.outcome = judgement.outcome;
  reply.repeatable = judgement.repeatable;
  reply.resources = resources_of(driver_, module, request.tested, device_);
  reply.timing.first_launch_ms = engine.first_run_milliseconds();
  if (reply.outcome.passed()) {
    case_->accepted = {judgement.shown};
    reply.timing.kernel_ms = reply.timing.series.emplace(engine.finish_series(data)).median_ms;
    reply.timing.clock = engine.clock();
  } else if (!request.save_folder.empty()) {
    reply.saved = check::save_buffers(request.save_folder, request.tested, data, judgement.shown);
  }
}

CellReply CellRunner::run(const CellRequest& request) {
  CellReply reply;
  const Load* loaded = nullptr;
  try {
    loaded = &load(request);
  } catch (const LoadError& error) {
    case_.reset();
    return {.outcome = explain_load_error(error)};
  }
  const LoadedModule& module = loaded->module;
  reply.observed = {.compiled = module.compiled(),
                    .ptx_version = module.attribute(0, cuda::kPtxVersion),
                    .binary_version = module.attribute(0, cuda::kBinaryVersion),
                    .jit_log = module.jit_log()};
  reply.timing = {.load_ms = timing::median(loaded->cold_milliseconds),
                  .warm_load_ms = loaded->warm_milliseconds,
                  .loads_ms = loaded->cold_milliseconds};
  const std::uint32_t stack_bytes = request.tested.stack_bytes;
  try {
    if (stack_bytes > kDefaultStackBytes) driver_.set_limit(cuda::kStackSize, stack_bytes);
    check_and_time(module, request, reply);
  } catch (const CudaError& error) {
    reply.outcome = explain_launch_error(error, module, request.tested, device_);
    reply.worker_spoiled = reply.outcome.verdict == Verdict::kLaunchError;
  }
  // The stacks for a large frame can take most of the GPU's memory, and the driver would keep them.
  // The next cell, or the other worker, may need that memory.
  if (!reply.worker_spoiled &&
      std::max<std::int64_t>(module.largest_frame(), stack_bytes) > kDefaultStackBytes)
    driver_.set_limit.unchecked(cuda::kStackSize, kDefaultStackBytes);
  if (!request.keep_case) case_.reset();
  return reply;
}

}  // namespace ptxgate::gpu
