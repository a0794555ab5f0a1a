#pragma once

#include "gpu/device.hpp"
#include "gpu/gpu_engine.hpp"
#include "gpu/launch_timer.hpp"
#include "gpu/protocol.hpp"
#include "suite/case_data.hpp"

namespace ptxgate::gpu {

/// Times every run of a case: those that are checked, and then as many more as its series needs.
class TimedGpuEngine : public GpuEngine {
 public:
  TimedGpuEngine(const Driver& driver, const LoadedModule& module, const CellRequest& request,
                 CaseMemory& memory, LaunchTimer& timer, const Device& device,
                 std::span<char> pinned);

  void run() override;

  /// By the host's clock, from the first launch to the end of its wait.
  std::optional<double> first_run_milliseconds() const { return first_run_milliseconds_; }
  KernelClock clock() const { return clock_; }

  /// Every run starts from the same memory.
  timing::Series finish_series(const std::vector<BufferData>& data);

 private:
  using Copies = std::vector<std::pair<Region, cuda::Address>>;

  /// Returns nothing if the GPU has no room for the copies, or if they would be too many.
  std::optional<Copies> keep_starting_memory(const std::vector<BufferData>& data);
  void time_runs(std::size_t count, const Copies& restored, KernelClock& clock);

  const Driver& driver_;
  const CellRequest& request_;
  CaseMemory& memory_;
  LaunchTimer& timer_;
  std::size_t flushed_bytes_;
  cuda::Address flushed_ = 0;
  KernelClock clock_;
  std::vector<double> samples_;
  std::optional<double> first_run_milliseconds_;
};

}  // namespace ptxgate::gpu
