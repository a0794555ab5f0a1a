#include "compare/readings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "timing/series.hpp"
#include "timing/statistics.hpp"

namespace ptxgate::compare {
namespace {

std::string code_of(const Cell& cell) {
  const PathTaken path = cell.kernel().path.value_or(PathTaken{cell.name});
  // In a merged result, GPUs of different machines share an index.
  return fmt::format("{} {} {} {} {} {} {} {} {}", cell.key.label(), cell.key.case_name,
                     cell.key.variant && cell.key.variant->is_nvrtc(), path.image, path.compiled,
                     cell.key.toolkit, cell.key.driver, cell.key.target_name(),
                     cell.key.device.value_or(0));
}

}  // namespace

std::optional<timing::Reading> reading_of(const Cell& cell, TimePart part) {
  if (cell.key.evidence != Evidence::kGpu) return std::nullopt;
  if (part == TimePart::kProgram) {
    if (!cell.app() || cell.app()->real_seconds <= 0) return std::nullopt;
    const double real_ms = 1e3 * cell.app()->real_seconds;
    return timing::Reading{real_ms, real_ms, real_ms};
  }
  if (!cell.kernel().timing) return std::nullopt;
  const Timing& timing = *cell.kernel().timing;
  if (part == TimePart::kKernel) {
    if (const auto& series = timing.series)
      return timing::Reading{series->median_ms, series->low_ms, series->high_ms};
    if (const auto alone = timing.kernel_ms) return timing::Reading{*alone, *alone, *alone};
    return std::nullopt;
  }
  if (!timing.load_ms || !cell.kernel().path || !cell.kernel().path->compiled) return std::nullopt;
  timing::Reading reading{*timing.load_ms, *timing.load_ms, *timing.load_ms};
  for (const double load : timing.loads_ms.value_or(std::vector<double>()))
    reading.widen_to(load, load);
  // Beside the gate's compilers, a JIT takes up to twice its time.
  if (timing.busy_host.value_or(false)) reading.low_ms /= 2;
  return reading;
}

double kernel_noise(const std::vector<Cell>& cells) {
  std::map<std::string, double> first_ms;
  std::vector<double> gaps;
  for (const auto& cell : cells) {
    const auto kernel = reading_of(cell, TimePart::kKernel);
    if (!kernel) continue;
    const auto [twin, is_first] = first_ms.try_emplace(code_of(cell), kernel->median_ms);
    const auto [less, more] = std::minmax(twin->second, kernel->median_ms);
    if (!is_first && more > 0)
      gaps.push_back(std::max(0.0, more - less - timing::kTimerStepMs) / more);
  }
  return timing::median(gaps).value_or(0);
}

timing::Margin margin_for(TimePart part, const Cell& before, const Cell& after, double threshold) {
  constexpr double kLaunchLatencyMs = 0.02;
  constexpr double kJitMs = 2;
  constexpr double kProgramStartMs = 1000;
  if (part != TimePart::kKernel)
    return {std::max(threshold, timing::kHostShare),
            part == TimePart::kJit ? kJitMs : kProgramStartMs};
  const auto is_free_of_latency = [](const Cell& cell) {
    return cell.kernel().timing && cell.kernel().timing->clock == KernelClock::kEvents;
  };
  return {threshold, is_free_of_latency(before) && is_free_of_latency(after) ? timing::kTimerStepMs
                                                                             : kLaunchLatencyMs};
}

timing::Margin margin_for_driver(const std::string& cost, double threshold) {
  // These happen once in a process, and wait for whatever state the GPU was left in.
  constexpr double kStartMs = 250;
  constexpr double kCallMs = 0.001;
  return {std::max(threshold, timing::kHostShare),
          cost == "initialisation" || cost == "context-creation" ? kStartMs : kCallMs};
}

}  // namespace ptxgate::compare
