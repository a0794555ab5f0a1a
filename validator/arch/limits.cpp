#include "arch/limits.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "arch/multiprocessor.hpp"

namespace ptxgate::inline arch {
namespace {

constexpr std::uint64_t kWarp = 32;
constexpr std::uint64_t kThreadsPerBlock = 1024;
constexpr std::uint64_t kRegisters = 65536;
constexpr std::uint64_t kMostSharedKib = 227;
constexpr std::uint64_t kLargestCluster = 16;
constexpr Dimensions kLargestBlock{1024, 1024, 64};
constexpr Dimensions kLargestGrid{0x7FFFFFFF, 65535, 65535};

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

/// Registers are handed out 256 at a time, within each quarter of the SM.
std::uint64_t warps_that_registers_allow(std::uint32_t registers) {
  return kRegisters / 4 / round_up(std::max(registers, 1U) * kWarp, 256) * 4;
}

std::string shape_name(const Dimensions& size) {
  return fmt::format("{}", fmt::join(size, "x"));
}

std::string block_problem(const LaunchShape& launch, const KernelResources& kernel) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (launch.grid[axis] > kLargestGrid[axis]) {
      return fmt::format("grid {} exceeds {}", shape_name(launch.grid), shape_name(kLargestGrid));
    }
    if (launch.block[axis] > kLargestBlock[axis]) {
      return fmt::format("block {} exceeds {}", shape_name(launch.block),
                         shape_name(kLargestBlock));
    }
  }
  const std::uint64_t threads = volume(launch.block);
  if (threads > kThreadsPerBlock) {
    return fmt::format("a block of {} threads exceeds the limit of {}", threads, kThreadsPerBlock);
  }
  if (kernel.launch_bound != 0 && threads > kernel.launch_bound) {
    return fmt::format("a block of {} threads exceeds the kernel's __launch_bounds__({})", threads,
                       kernel.launch_bound);
  }
  if (kernel.required_block && *kernel.required_block != launch.block) {
    return fmt::format("the kernel requires a block of {}", shape_name(*kernel.required_block));
  }
  if (const auto most = warps_that_registers_allow(kernel.registers) * kWarp; threads > most) {
    return fmt::format(
        "{} registers a thread allow {} threads a block, not {}; add "
        "__launch_bounds__({}) or use a smaller block",
        kernel.registers, most, threads, threads);
  }
  return {};
}

std::string cluster_problem(const LaunchShape& launch, const KernelResources& kernel,
                            Target target) {
  const auto& cluster = launch.cluster;
  if (!cluster && kernel.needs_cluster)
    return "the kernel must be launched in clusters (.explicitcluster); set 'cluster'";
  if (!cluster) return {};
  if (target.capability < 90) return "clusters need sm_90 or newer; set min_arch = 90";
  if (kernel.required_cluster && kernel.required_cluster != cluster) {
    return fmt::format("the kernel requires clusters of {}", shape_name(*kernel.required_cluster));
  }
  if (kernel.cluster_bound != 0 && volume(*cluster) > kernel.cluster_bound) {
    return fmt::format(
        "a cluster of {} blocks exceeds the kernel's .maxclusterrank {}, the third argument of "
        "__launch_bounds__",
        volume(*cluster), kernel.cluster_bound);
  }
  if (volume(*cluster) > kLargestCluster) {
    return fmt::format("a cluster of {} blocks exceeds {}", volume(*cluster), kLargestCluster);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if ((*cluster)[axis] == 0 || launch.grid[axis] % (*cluster)[axis] != 0) {
      return fmt::format("grid {} is not a whole number of {} clusters", shape_name(launch.grid),
                         shape_name(*cluster));
    }
  }
  return {};
}

std::string shared_problem(const LaunchShape& launch, const KernelResources& kernel,
                           Target target) {
  const Multiprocessor* sm = multiprocessor_of(target);
  const std::uint64_t shared = std::uint64_t{kernel.static_shared} + launch.dynamic_shared;
  if (target.is_future() && shared > kMostSharedKib * 1024) {
    return fmt::format(
        "{} bytes of shared memory a block exceed the {} KiB of the largest known GPU", shared,
        kMostSharedKib);
  }
  if (sm == nullptr || shared <= sm->shared_kib_per_block * 1024) return {};
  return fmt::format(
      "{} bytes of shared memory a block ({} static, {} dynamic) exceed the {} KiB of {}", shared,
      kernel.static_shared, launch.dynamic_shared, sm->shared_kib_per_block, target.name());
}

std::string frame_problem(const KernelResources& kernel) {
  if (kernel.local_bytes() <= kLargestFrame) return {};
  return fmt::format(
      "{} bytes of local memory a thread exceed the {} that the driver leaves of 512 KiB",
      kernel.local_bytes(), kLargestFrame);
}

std::string cooperation_problem(const LaunchShape& launch, Target target) {
  return launch.cooperative && target.capability < 60
             ? "a cooperative launch needs sm_60 or newer; set min_arch = 60"
             : "";
}

std::uint64_t warps_of(const LaunchShape& launch) {
  return std::max<std::uint64_t>(round_up(volume(launch.block), kWarp) / kWarp, 1);
}

/// How many blocks an SM holds at once, and what keeps more off it.
std::pair<std::uint64_t, const char*> residency(const LaunchShape& launch,
                                                const KernelResources& kernel, Target target,
                                                const Multiprocessor& sm) {
  const std::uint64_t shared = std::uint64_t{kernel.static_shared} + launch.dynamic_shared;
  const bool reserves_shared = target.capability >= 80;
  const std::uint64_t allocated =
      reserves_shared ? round_up(shared + 1024, 128) : round_up(shared, 256);
  const std::uint64_t warps = warps_of(launch);
  return std::ranges::min(
      {std::pair(sm.threads / kWarp / warps, "threads"),
       {sm.blocks, "blocks"},
       {warps_that_registers_allow(kernel.registers) / warps, "registers"},
       {sm.shared_kib * 1024 / std::max<std::uint64_t>(allocated, 1), "shared memory"}},
      {}, [](const auto& bound) { return bound.first; });
}

}  // namespace

bool limits_are_known(Target target) {
  return multiprocessor_of(target) != nullptr;
}

std::optional<std::string> doubt_about(Target target) {
  if (target.is_future() || limits_are_known(target)) return std::nullopt;
  return target.name() + " is no GPU that this ptxgate knows; check the number";
}

std::optional<int> cores_per_multiprocessor(Target target) {
  if (!limits_are_known(target)) return std::nullopt;
  const int capability = target.capability;
  return capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
}

std::optional<std::uint64_t> threads_per_multiprocessor(Target target) {
  const Multiprocessor* sm = multiprocessor_of(target);
  return sm == nullptr ? std::nullopt : std::optional(sm->threads);
}

std::optional<std::uint64_t> resident_blocks(const LaunchShape& launch,
                                             const KernelResources& kernel, Target target) {
  const Multiprocessor* sm = multiprocessor_of(target);
  if (sm == nullptr) return std::nullopt;
  return residency(launch, kernel, target, *sm).first;
}

LaunchShape as_launched(LaunchShape launch, const KernelResources& kernel) {
  if (!launch.cluster) launch.cluster = kernel.required_cluster;
  if (!kernel.grid_counts_clusters || !launch.cluster) return launch;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // A count that does not fit in 32 bits must still be too large for a grid.
    launch.grid[axis] = static_cast<std::uint32_t>(std::min<std::uint64_t>(
        std::uint64_t{launch.grid[axis]} * (*launch.cluster)[axis], UINT32_MAX));
  }
  return launch;
}

LaunchFit check_launch(const LaunchShape& launch, const KernelResources& kernel, Target target) {
  const LaunchShape launched = as_launched(launch, kernel);
  for (const std::string& problem :
       {block_problem(launched, kernel), cluster_problem(launched, kernel, target),
        shared_problem(launched, kernel, target), frame_problem(kernel),
        cooperation_problem(launched, target)}) {
    if (!problem.empty()) return {.problem = problem};
  }
  const Multiprocessor* sm = multiprocessor_of(target);
  if (sm == nullptr) return {};
  const auto [blocks, limit] = residency(launched, kernel, target, *sm);
  return {.occupancy = static_cast<double>(blocks * warps_of(launched) * kWarp) /
                       static_cast<double>(sm->threads),
          .limited_by = limit};
}

}  // namespace ptxgate::inline arch
