#pragma once

#include <map>

#include "check/trial.hpp"
#include "gpu/case_memory.hpp"
#include "gpu/device.hpp"
#include "gpu/launch_timer.hpp"
#include "gpu/protocol.hpp"

namespace ptxgate::gpu {

/// In a GPU worker: loads, checks and times one cell after another in the current context.
class CellRunner {
 public:
  CellRunner(const Driver& driver, const Device& device, LaunchTimer& timer)
      : driver_(driver), device_(device), timer_(timer) {}

  /// Loads an image before its cell runs. If that fails, `run` tries again and reports it.
  void load_ahead(const CellRequest& request);

  CellReply run(const CellRequest& request);

 private:
  struct Load {
    LoadedModule module;
    std::vector<double> cold_milliseconds;
    std::optional<double> warm_milliseconds;
  };

  /// What the paths of one case share.
  struct OpenCase {
    std::string folder;
    CaseFiles files;
    CaseMemory memory;
    std::vector<check::Trial> accepted;
  };

  /// All the cases and kernels of an image share its load, since a forced JIT is never cached.
  const Load& load(const CellRequest& request);
  void check_and_time(const LoadedModule& module, const CellRequest& request, CellReply& reply);

  const Driver& driver_;
  Device device_;
  LaunchTimer& timer_;
  std::string owner_;
  std::map<std::pair<std::string, bool>, Load> loads_;
  std::unique_ptr<OpenCase> case_;
  std::optional<Owned<void*>> pinned_;
};

}  // namespace ptxgate::gpu
