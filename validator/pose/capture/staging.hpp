#pragma once

#include "pose/capture/snapshot.hpp"
#include "support/file.hpp"

// The folder in which a run's processes leave their launches for `app`. Both sides come from one
// build and nothing here is kept, so the format has no version.
namespace ptxgate::pose {

/// How many launches of each kernel a capture keeps, for each GPU.
constexpr unsigned kLaunchesOfAKernel = 3;

struct StagedLaunch {
  std::string symbol;
  std::uint64_t number = 0;  ///< Counts the kernel's launches in its process, from 1.
  Snapshot::Blob code;       ///< The fatbin, cubin or PTX.
  std::vector<Snapshot::Blob> units;
  std::uint64_t stack_bytes = 0;
  std::optional<Snapshot> snapshot;
  std::string problem;   ///< Why it has none.
  bool is_idle = false;  ///< It has none because it wrote nothing to compare.
};

/// Writes the launch under a name of this process's own, with the blobs that the folder lacks. If
/// the folder would then have more than `most_bytes`, it throws NotCapturable instead.
void stage_launch(const fs::path& folder, std::uint64_t sequence, const StagedLaunch& launch,
                  const Blobs& blobs, std::uint64_t most_bytes);

/// Each process's launches are in order.
std::vector<StagedLaunch> read_staged_launches(const fs::path& folder);

std::string read_staged_blob(const fs::path& folder, const Snapshot::Blob& blob);

}  // namespace ptxgate::pose
