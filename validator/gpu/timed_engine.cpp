#include "gpu/timed_engine.hpp"

#include "check/trial.hpp"
#include "support/worker.hpp"
#include "timing/series.hpp"

namespace ptxgate::gpu {

TimedGpuEngine::TimedGpuEngine(const Driver& driver, const LoadedModule& module,
                               const CellRequest& request, CaseMemory& memory, LaunchTimer& timer,
                               const Device& device, std::span<char> pinned)
    : GpuEngine(driver, module, request.tested, request.buffer_symbols, memory, pinned),
      driver_(driver),
      request_(request),
      memory_(memory),
      timer_(timer),
      flushed_bytes_(request.cold_l2 ? 2 * device.l2_bytes : 0),
      clock_(timer.best_clock()) {
  if (flushed_bytes_ > 0) flushed_ = memory.block("flush", flushed_bytes_);
}

void TimedGpuEngine::time_runs(std::size_t count, const Copies& restored, KernelClock& clock) {
  announce_step("the kernel");
  const auto prepare = [&] {
    for (const auto& [region, copy] : restored)
      driver_.queue_copy(region.start, copy, region.bytes, nullptr);
    if (flushed_bytes_ > 0) driver_.queue_set(flushed_, 0, flushed_bytes_, nullptr);
  };
  std::ranges::copy(
      timer_.time(count, prepare, [&] { queue_launches(); }, clock), std::back_inserter(samples_));
}

void TimedGpuEngine::run() {
  prepare_run();
  driver_.synchronize();
  if (first_run_milliseconds_) {
    time_runs(1, {}, clock_);
  } else {
    // A first launch may wait for the GPU, as when it needs more local memory, so it is not held.
    KernelClock unheld = std::max(clock_, KernelClock::kEventsWithLatency);
    const Stopwatch watch;
    time_runs(1, {}, unheld);
    first_run_milliseconds_ = watch.milliseconds();
  }
  announce_step("the check of the output", Patience::kLong);
  conclude_run();
}

std::optional<TimedGpuEngine::Copies> TimedGpuEngine::keep_starting_memory(
    const std::vector<BufferData>& data) {
  const auto regions = changing_regions();
  if (!regions) return std::nullopt;
  Copies copies;
  try {
    for (const auto& region : *regions)
      copies.emplace_back(region, memory_.block("copy of " + region.name, region.bytes));
  } catch (const CudaError& error) {
    if (error.status != cuda::kOutOfMemory) throw;
    return std::nullopt;
  }
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Buffer& buffer = request_.tested.buffers[index];
    if (buffer.role != Role::kIn) write(index, check::guard_bytes(buffer), data[index].input);
  }
  prepare_run();
  for (const auto& [region, copy] : copies)
    driver_.queue_copy(copy, region.start, region.bytes, nullptr);
  return copies;
}

timing::Series TimedGpuEngine::finish_series(const std::vector<BufferData>& data) {
  const timing::Effort& effort = request_.thorough ? timing::kThoroughEffort : timing::kQuickEffort;
  timing::Series series = timing::summarise(samples_);
  if (timing::launches_wanted(series, effort, 0) == 0) return series;
  const auto copies = keep_starting_memory(data);
  // The driver's queue takes only so many calls before it makes the host wait.
  constexpr std::size_t kMostQueued = 256;
  const std::size_t calls = 3 + request_.tested.launches.size() + (copies ? copies->size() : 0);
  const std::size_t batch =
      std::clamp<std::size_t>(kMostQueued / calls, 1, LaunchTimer::kLargestBatch);
  const Stopwatch watch;
  while (const std::size_t wanted = timing::launches_wanted(series, effort, watch.seconds())) {
    if (copies) {
      // A batch has the timeout of one launch.
      const auto in_time =
          static_cast<std::size_t>(1 + (request_.timeout * 1e3 / 4 / series.high_ms));
      time_runs(std::min({wanted, batch, in_time}), *copies, clock_);
    } else {
      check::reset_buffers(*this, request_.tested, data, check::Poison::kNan);
      run();
    }
    series = timing::summarise(samples_);
  }
  return series;
}

}  // namespace ptxgate::gpu
