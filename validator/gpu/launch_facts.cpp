#include "gpu/launch_facts.hpp"

#include <fmt/format.h>

#include "arch/product_fit.hpp"

namespace ptxgate::gpu {
namespace {

KernelResources kernel_resources(const LoadedModule& module, std::size_t launch) {
  const auto get = [&](cuda::FunctionAttribute which) {
    return static_cast<std::uint32_t>(module.attribute(launch, which));
  };
  return {get(cuda::kRegisters), get(cuda::kSharedSizeBytes), get(cuda::kLocalSizeBytes)};
}

/// The driver gives one code for a launch that it refuses, and does not say which limit was hit.
std::string refusal_of(cuda::Status status, const LoadedModule& module, std::size_t index,
                       const LaunchShape& shape, const Device& device) {
  KernelResources kernel = kernel_resources(module, index);
  // The driver does not say whether the grid counts clusters, so the rules for a compiled-in
  // cluster are tried only when it has blamed the cluster.
  if (status == cuda::kInvalidClusterSize) {
    kernel.required_cluster = module.required_cluster(index);
    kernel.needs_cluster = module.attribute(index, cuda::kClusterSizeMustBeSet) != 0;
  }
  const Product product{.name = "this GPU",
                        .capability = device.target.capability,
                        .multiprocessors = static_cast<std::uint32_t>(device.multiprocessors),
                        .memory_gib = UINT32_MAX,
                        .largest_cluster = UINT32_MAX};
  const NamedGpu gpu{.target = device.target, .product = &product};
  std::string problem = check_launch_on(gpu, shape, kernel).problem;
  if (!problem.empty()) return problem;
  // This bound also reflects the registers, for which the first check has the better message.
  kernel.launch_bound = module.attribute(index, cuda::kMaxThreadsPerBlock);
  return check_launch_on(gpu, shape, kernel).problem;
}

}  // namespace

Resources resources_of(const Driver& driver, const LoadedModule& module, const Case& tested,
                       const Device& device) {
  constexpr int kWarp = 32;
  Resources lowest;
  for (std::size_t index = 0; index < tested.launches.size(); ++index) {
    const LaunchShape& shape = tested.launches[index].shape;
    const KernelResources kernel = kernel_resources(module, index);
    Resources own = resources_of(shape, kernel, check_launch(shape, kernel, device.target));
    const auto threads = static_cast<int>(volume(shape.block));
    int blocks = 0;
    if (driver.count_resident_blocks.unchecked(&blocks, module.function(index), threads,
                                               shape.dynamic_shared) == cuda::kSuccess &&
        blocks > 0) {
      const int warps = (threads + kWarp - 1) / kWarp;
      own.occupancy =
          static_cast<double>(blocks * warps * kWarp) / device.threads_per_multiprocessor;
      own.waves = static_cast<double>(volume(shape.grid)) / (blocks * device.multiprocessors);
    }
    if (index == 0 || own.occupancy < lowest.occupancy) lowest = own;
  }
  return lowest;
}

Outcome explain_launch_error(const CudaError& error, const LoadedModule& module, const Case& tested,
                             const Device& device) {
  const auto is = [&](auto... statuses) { return ((error.status == statuses) || ...); };
  Outcome outcome{.verdict = Verdict::kLaunchError, .message = error.what()};
  if (is(cuda::kOutOfMemory, cuda::kLaunchOutOfResources, cuda::kCooperativeLaunchTooLarge,
         cuda::kInvalidClusterSize)) {
    outcome.verdict = Verdict::kResourceLimit;
  } else if (!is(cuda::kInvalidValue)) {
    return outcome;
  }
  for (std::size_t index = 0; index < tested.launches.size(); ++index) {
    const std::string problem =
        refusal_of(error.status, module, index, tested.launches[index].shape, device);
    if (!problem.empty())
      return {.verdict = Verdict::kResourceLimit, .message = problem, .log = error.what()};
  }
  if (is(cuda::kOutOfMemory) && module.largest_frame() > int{kDefaultStackBytes}) {
    outcome.message += fmt::format(
        "; the driver reserves {} bytes of local memory for each thread that the GPU can hold",
        module.largest_frame());
  }
  if (is(cuda::kInvalidClusterSize))
    outcome.message +=
        "; the cluster is too large for this GPU or for the kernel's .maxclusterrank";
  return outcome;
}

}  // namespace ptxgate::gpu
