#pragma once

#include "sim/decode/program.hpp"

namespace ptxgate::sim {

/// It advances at each synchronisation.
using Time = std::uint32_t;
/// A set of earlier accesses, as an index in Ordering's graph. 0 is the empty set.
using Node = std::uint32_t;

/// A node for each Reach, and a loose one. What is known only loosely precedes the accesses that go
/// past a thread's cache, which are the volatile, strong and asynchronous ones, and no others.
using NodesByReach = std::array<Node, 4>;
constexpr std::size_t kLoosely = 3;

/// What the writers of a flag, or the threads that arrived at a barrier, have released.
struct Release {
  NodesByReach to{};
  ThreadId block = 0;  ///< The block and the cluster that the first two nodes are for.
  std::uint32_t cluster = 0;
  ThreadId last_writer = 0;  ///< Of a flag.
};

constexpr Order kBlockOrder{Strength::kStrong, Reach::kBlock, true, true};
constexpr Order kClusterOrder{Strength::kStrong, Reach::kCluster, true, true};

}  // namespace ptxgate::sim
