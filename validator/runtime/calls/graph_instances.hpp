#pragma once

#include "runtime/calls/graphs.hpp"

namespace ptxgate::runtime {

struct GraphStep;

/// A graph as it was when it was instantiated.
struct GraphPlan {
  std::vector<GraphStep> steps;  ///< In the order in which the nodes were added.
  /// Each step comes after those that it depends on. Steps in or behind a cycle are missing.
  std::vector<std::size_t> order;
  std::vector<std::shared_ptr<UserObject>> user_objects;

  /// Null if there is no cycle, here or in a child.
  const GraphStep* step_in_cycle() const;
};

struct GraphStep {
  Node node;                       ///< A copy, which has the handle of the original.
  std::vector<std::size_t> after;  ///< The step of each of its dependencies.
  GraphPlan child;
  bool is_enabled = true;
};

/// What a cudaGraphExec_t stands for.
struct GraphInstance {
  static constexpr std::uint64_t kFreesOnLaunch = 1;
  static constexpr std::uint64_t kUploads = 2;
  static constexpr std::uint64_t kLaunchesOnDevice = 4;
  static constexpr std::uint64_t kUsesNodePriority = 8;

  GraphPlan plan;
  std::uint64_t flags = 0;
  Marker last_launch;  ///< Its launches never overlap, even in different streams.
};

GraphPlan plan_of(const Graph& graph);

inline std::shared_ptr<GraphInstance> find_instance(Handle handle) {
  return find_handle<GraphInstance>(handle, Error::kInvalidValue);
}

}  // namespace ptxgate::runtime
