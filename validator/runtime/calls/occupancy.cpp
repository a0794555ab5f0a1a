#include "arch/multiprocessor.hpp"
#include "runtime/calls/launch_config.hpp"
#include "runtime/core/modules.hpp"

namespace ptxgate::runtime {
namespace {

constexpr int kMostThreadsAttribute = 0;
constexpr int kDynamicSharedAttribute = 8;
constexpr int kThreadsOfAWarp = 32;

int attribute_of(const Function& function, int attribute) {
  return pose::kernel_attribute(posed_gpu(), function.state, attribute).value_or(0);
}

int blocks_on_one(const Function& function, int threads, Word dynamic_shared) {
  const LaunchConfig config({1, 1, 1}, {static_cast<unsigned>(threads), 1, 1}, dynamic_shared, 0);
  return static_cast<int>(pose::active_blocks(posed_gpu(), function.state, config.shape));
}

void count_active_blocks_with(int* blocks, const void* kernel, int threads, Word dynamic_shared,
                              unsigned flags) {
  const auto function = find_function(kernel);
  require(threads > 0 && flags <= 1);
  *given(blocks) = blocks_on_one(*function, threads, dynamic_shared);
}

void count_active_blocks(int* blocks, const void* kernel, int threads, Word dynamic_shared) {
  count_active_blocks_with(blocks, kernel, threads, dynamic_shared, 0);
}

void find_available_shared(Word* bytes, const void* kernel, int blocks, int threads) {
  const auto function = find_function(kernel);
  require(blocks > 0 && threads > 0 && blocks_on_one(*function, threads, 0) >= blocks);
  // Like the driver, it forgets the KiB that the system keeps for each block.
  const Word share =
      multiprocessor_of(posed_gpu().limits())->shared_kib * 1024 / blocks / 128 * 128;
  *given(bytes) = std::min<Word>(share - function->state.resources.static_shared,
                                 attribute_of(*function, kDynamicSharedAttribute));
}

/// The largest of the block sizes that fill an SM best.
void suggest_block_with(int* grid, int* block, const void* kernel, Word (*shared_for)(int),
                        Word dynamic_shared, int limit, unsigned flags) {
  const auto function = find_function(kernel);
  require(limit >= 0 && flags <= 1);
  const int most =
      std::min(attribute_of(*function, kMostThreadsAttribute), limit == 0 ? INT32_MAX : limit);
  std::tie(*given(grid), *given(block)) = std::pair(0, 0);
  int best = 0;
  for (int threads = most; threads > 0;
       threads = (threads - 1) / kThreadsOfAWarp * kThreadsOfAWarp) {
    const int blocks = blocks_on_one(*function, threads,
                                     shared_for == nullptr ? dynamic_shared : shared_for(threads));
    if (blocks * threads <= best) continue;
    best = blocks * threads;
    *grid = blocks * static_cast<int>(posed_gpu().product->multiprocessors);
    *block = threads;
  }
}

void suggest_block(int* grid, int* block, const void* kernel, Word (*shared_for)(int),
                   Word dynamic_shared, int limit) {
  suggest_block_with(grid, block, kernel, shared_for, dynamic_shared, limit, 0);
}

template <class Size>
void find_largest_cluster(int* blocks, const void* kernel,
                          const abi::LaunchConfigOf<Size>* config) {
  const auto function = find_function(kernel);
  const auto& required = function->state.resources.required_cluster;
  given(config);
  *given(blocks) = static_cast<int>(required ? volume(*required)
                                             : pose::largest_cluster(posed_gpu(), function->state));
}

template <class Size>
void count_active_clusters(int* clusters, const void* kernel,
                           const abi::LaunchConfigOf<Size>* config) {
  const auto function = find_function(kernel);
  const LaunchShape shape = pose::completed(function->state, LaunchConfig(*given(config)).shape);
  const auto cluster = as_launched(shape, function->state.resources).cluster;
  require(cluster && volume(*cluster) <= pose::largest_cluster(posed_gpu(), function->state),
          Error::kInvalidClusterSize);
  *given(clusters) = static_cast<int>(pose::active_clusters(posed_gpu(), function->state, shape));
}

}  // namespace

PTXGATE_CALLS(occupancy){
    call<"cudaOccupancyMaxActiveBlocksPerMultiprocessor", count_active_blocks>(),
    call<"cuOccupancyMaxActiveBlocksPerMultiprocessor", count_active_blocks>(),
    call<"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", count_active_blocks_with>(),
    call<"cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", count_active_blocks_with>(),
    call<"cudaOccupancyAvailableDynamicSMemPerBlock", find_available_shared>(),
    call<"cuOccupancyAvailableDynamicSMemPerBlock", find_available_shared>(),
    call<"cuOccupancyMaxPotentialBlockSize", suggest_block>(),
    call<"cuOccupancyMaxPotentialBlockSizeWithFlags", suggest_block_with>(),
    call<"cudaOccupancyMaxPotentialClusterSize", find_largest_cluster<Word>>(),
    call<"cuOccupancyMaxPotentialClusterSize", find_largest_cluster<unsigned>>(),
    call<"cudaOccupancyMaxActiveClusters", count_active_clusters<Word>>(),
    call<"cuOccupancyMaxActiveClusters", count_active_clusters<unsigned>>(),
};

}  // namespace ptxgate::runtime
