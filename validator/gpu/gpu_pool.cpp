#include "gpu/gpu_pool.hpp"

#include <fmt/format.h>

#include "gpu/batch.hpp"
#include "gpu/driver.hpp"
#include "gpu/jit_environment.hpp"
#include "gpu/protocol_fields.hpp"
#include "timing/series.hpp"
#include "timing/statistics.hpp"
#include "toolkit/product.hpp"

namespace ptxgate::gpu {
namespace {

constexpr double kStartTimeout = 300;

/// NVIDIA's and conda's packages keep the libraries in a subfolder.
fs::path folder_of_driver(const fs::path& named) {
  if (named.empty()) return named;
  for (const char* inner : {".", "compat", "cuda-compat", "lib64", "lib"}) {
    if (std::error_code ignored; !fs::exists(named / inner / Driver::kLibraryName, ignored))
      continue;
    fs::path folder = fs::canonical(named / inner);
    if (folder.string().find_first_of(":;") == std::string::npos) return folder;
    throw InputError(
        "--driver-dir: the loader cannot search a folder with : or ; in its path; rename " +
        folder.string());
  }
  throw EnvironmentError(fmt::format(
      "--driver-dir: there is no {} in {}; name the folder of a forward-compatibility driver",
      Driver::kLibraryName, named.string()));
}

Command worker_setting(JitMode jit, const fs::path& cache, const fs::path& driver_folder) {
  Command setting;
  for (const auto& inherited : jit_variables()) setting.environment[inherited] = std::nullopt;
  setting.environment["CUDA_CACHE_PATH"] = cache;
  if (jit == JitMode::kForced) setting.environment["CUDA_FORCE_PTX_JIT"] = "1";
  if (!driver_folder.empty()) {
    // The driver opens its JIT by name, so the folder must come first for that too.
    const std::string inherited = environment_variable("LD_LIBRARY_PATH");
    setting.environment["LD_LIBRARY_PATH"] =
        driver_folder.string() + (inherited.empty() ? "" : ":" + inherited);
  }
  return setting;
}

}  // namespace

GpuPool::GpuPool(int device, const fs::path& driver_folder, bool caches_jit)
    : device_(device),
      driver_folder_(folder_of_driver(driver_folder)),
      caches_jit_(caches_jit),
      description_(start(JitMode::kOff)) {
  if (!description_.absent.empty()) {
    if (description_.device_count > 0) throw EnvironmentError(description_.absent);
    retire_workers();
  } else if (const std::string& loaded = description_.record.driver_library;
             !driver_folder_.empty() &&
             fs::canonical(driver_folder_ / Driver::kLibraryName) != loaded) {
    throw EnvironmentError(
        fmt::format("--driver-dir {}: {} loaded in its place; check LD_PRELOAD, and that the "
                    "driver is for this machine",
                    driver_folder_.string(), loaded));
  }
}

GpuDescription GpuPool::start(JitMode jit) {
  Slot& own = slot(jit);
  try {
    Command setting = worker_setting(jit, own.jit_cache.path(), driver_folder_);
    if (!caches_jit_) setting.environment["CUDA_CACHE_DISABLE"] = "1";
    own.worker = std::make_unique<Worker>("gpu", setting);
    GpuDescription description = own.worker->call({{"device", device_}}, kStartTimeout);
    for (const auto& [name, cost] : description.record.driver_costs)
      cost_rounds_[name].push_back(cost.median_ms);
    return description;
  } catch (const WorkerLost& lost) {
    throw EnvironmentError(fmt::format(
        "the NVIDIA driver {} will not start{}: {} {}",
        driver_folder_.empty() ? "is installed but" : "in " + driver_folder_.string(),
        jit == JitMode::kForced ? " with the JIT forced" : "", lost.what(), trim(lost.end.output)));
  }
}

Worker& GpuPool::worker_for(JitMode jit) {
  if (!slot(jit).worker) {
    if (description_.exclusive) retire_workers();
    if (const std::string absent = start(jit).absent; !absent.empty())
      throw EnvironmentError("the GPU has gone: " + absent);
  }
  return *slot(jit).worker;
}

CellReply GpuPool::run(JitMode jit, const CellRequest& request) {
  Worker& worker = worker_for(jit);
  CellReply reply;
  try {
    reply = worker.call({{"cell", request}}, request.timeout);
    const std::string printed = worker.take_output();
    if (!reply.outcome.passed()) reply.outcome.log += printed;
  } catch (const WorkerLost& lost) {
    reply = {.outcome = toolkit::outcome_of_ending(lost.end, lost.what(), Verdict::kCrash),
             .worker_spoiled = true};
  }
  if (reply.worker_spoiled) slot(jit).worker.reset();
  return reply;
}

BatchReply GpuPool::run(const BatchRequest& request) {
  using End = BatchReply::End;
  Worker& worker = worker_for(JitMode::kOff);
  const auto ask = [&](const char* step, End if_lost) -> BatchReply {
    try {
      return worker.call({{step, request}}, request.timeout);
    } catch (const WorkerLost& lost) {
      return {.end = if_lost, .message = lost.what(), .timed_out = lost.end.timed_out};
    }
  };
  BatchReply reply = ask("load_batch", End::kLoadCrashed);
  if (reply.end == End::kRan) reply = ask("launch_batch", End::kFaulted);
  if (reply.end == End::kLoadCrashed || reply.end == End::kFaulted)
    slot(JitMode::kOff).worker.reset();
  return reply;
}

void GpuPool::load_ahead(const std::map<JitMode, std::vector<CellRequest>>& requests) {
  if (description_.exclusive) return;
  for (const auto& [jit, images] : requests) worker_for(jit);
  for (const auto& [jit, images] : requests) worker_for(jit).send({{"load", images}});
  for (const auto& [jit, images] : requests) {
    try {
      worker_for(jit).receive(images.front().timeout);
    } catch (const WorkerLost&) {
      slot(jit).worker.reset();
    }
  }
}

std::string GpuPool::measure_driver() {
  if (!slot(JitMode::kForced).worker) worker_for(JitMode::kOff);
  std::string problem;
  for (auto& [cache, worker] : slots_) {
    if (!worker) continue;
    try {
      const DriverRound round = worker->call({{"measure", true}}, kStartTimeout);
      for (const auto& [name, cost] : round.costs_ms) cost_rounds_[name].push_back(cost);
      if (round.copy_gb_per_s) copy_rates_.push_back(*round.copy_gb_per_s);
      description_.record.card = round.card;
      if (!round.problem.empty()) problem = round.problem;
    } catch (const WorkerLost& lost) {
      problem = lost.what();
      worker.reset();
    }
  }
  return problem;
}

GpuRecord GpuPool::record() const {
  GpuRecord record = description_.record;
  for (const auto& [name, rounds] : cost_rounds_)
    record.driver_costs[name] = timing::summarise_rounds(rounds);
  record.copy_gb_per_s = timing::median(copy_rates_);
  return record;
}

void GpuPool::retire_workers() {
  for (auto& each : slots_) each.worker.reset();
}

}  // namespace ptxgate::gpu
