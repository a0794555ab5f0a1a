#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "arch/architecture.hpp"

namespace ptxgate::inline arch {

using Dimensions = std::array<std::uint32_t, 3>;

/// A product that does not fit in 64 bits is given as the largest number that does.
inline std::uint64_t volume(const Dimensions& size) {
  const std::uint64_t area = std::uint64_t{size[0]} * size[1];
  return size[2] != 0 && area > UINT64_MAX / size[2] ? UINT64_MAX : area * size[2];
}

struct LaunchShape {
  Dimensions grid{1, 1, 1};
  Dimensions block{1, 1, 1};
  std::optional<Dimensions> cluster;
  std::uint32_t dynamic_shared = 0;
  bool cooperative = false;
};

/// What the assembler gave one kernel.
struct KernelResources {
  std::uint32_t registers = 0;      ///< For each thread.
  std::uint32_t static_shared = 0;  ///< Bytes, without those the system reserves.
  std::uint32_t frame = 0;          ///< Local bytes for each thread: spills and local arrays.
  std::uint64_t launch_bound = 0;   ///< Most threads in a block; 0 if none is declared.
  std::optional<Dimensions> required_block;
  std::optional<Dimensions> required_cluster;
  std::uint32_t cluster_bound = 0;    ///< `.maxclusterrank`: most blocks in a cluster, or 0.
  bool needs_cluster = false;         ///< `.explicitcluster`: it cannot be launched without one.
  bool grid_counts_clusters = false;  ///< `.blocksareclusters`, which `__block_size__` gives.
  std::uint32_t stack = 0;  ///< The frame with those of the functions that it calls, if known.

  std::uint32_t local_bytes() const { return std::max(frame, stack); }
};

struct LaunchFit {
  std::string problem;                    ///< Empty if the launch fits.
  std::optional<double> occupancy;        ///< Resident warps over the SM's most, if that is known.
  std::optional<std::string> limited_by;  ///< What keeps more blocks off the SM.
  std::string doubt;                      ///< Why a launch with no problem may still be refused.
};

/// The stack that the driver reserves for each thread, until a kernel or the program asks for more.
constexpr std::uint32_t kDefaultStackBytes = 1024;
// An H200 takes this much, and no more: the driver keeps 576 bytes of a thread's 512 KiB.
constexpr std::uint32_t kLargestFrame = (512 * 1024) - 576;

/// Every GPU with clusters takes this many blocks in one. More need an opt-in.
constexpr std::uint64_t kPortableClusterSize = 8;

/// What the driver makes of a launch: it has any compiled-in cluster, and its grid counts blocks.
LaunchShape as_launched(LaunchShape launch, const KernelResources& kernel);

/// The limits that all the products of a capability share; `check_launch_on` adds the others. For
/// a capability that is not known, such as `future`, only the limits common to all GPUs apply.
LaunchFit check_launch(const LaunchShape& launch, const KernelResources& kernel, Target target);

/// How many of the launch's blocks one SM holds at once, if the capability is known.
std::optional<std::uint64_t> resident_blocks(const LaunchShape& launch,
                                             const KernelResources& kernel, Target target);

std::optional<std::uint64_t> threads_per_multiprocessor(Target target);

bool limits_are_known(Target target);

/// A warning, if the target is neither `future` nor a known GPU.
std::optional<std::string> doubt_about(Target target);

/// FP32 cores, if that is known.
std::optional<int> cores_per_multiprocessor(Target target);

}  // namespace ptxgate::inline arch
