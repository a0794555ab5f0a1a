#pragma once

#include <array>
#include <utility>

#include "runtime/abi/copies.hpp"
#include "runtime/core/work.hpp"

namespace ptxgate::runtime {

struct Event;
struct Graph;
struct GraphAllocation;
struct UserObject;

/// It has the layout of cudaGraphEdgeData.
struct EdgeData {
  static constexpr std::uint8_t kProgrammatic = 1;  ///< As a type, and as a kernel's port.
  static constexpr std::uint8_t kLaunchCompletionPort = 2;

  std::uint8_t from_port = 0;
  std::uint8_t to_port = 0;
  std::uint8_t type = 0;
  std::array<std::uint8_t, 5> reserved{};

  bool operator==(const EdgeData&) const = default;
};

struct Dependency {
  Handle node = 0;
  EdgeData data;
  std::uint64_t number = 0;  ///< In a graph, it tells the order in which the edges were added.
};

inline bool has_node(const std::vector<Dependency>& dependencies, Handle node) {
  return std::ranges::find(dependencies, node, &Dependency::node) != dependencies.end();
}

/// The value of a launch attribute, which streams and kernel nodes have too.
using AttributeValue = std::array<std::uint32_t, 16>;

/// The numbers of cudaLaunchAttributeID that streams or kernel nodes take.
enum class NodeAttribute : int {
  kAccessWindow = 1,
  kCooperative = 2,
  kSynchronisation = 3,
  kCluster = 4,
  kClusterPolicy = 5,
  kPriority = 8,
  kDomainMap = 9,
  kDomain = 10,
  kPreferredCluster = 11,
  kDeviceUpdatable = 13,
  kCarveout = 14,
};

/// Those that were set.
using AttributeValues = std::map<NodeAttribute, AttributeValue>;

struct EmptyNode {};

struct KernelNode {
  Launch launch;
  AttributeValues attributes;            ///< Without those that are part of its shape.
  std::vector<void*> argument_pointers;  ///< What the program was last given.
};

struct CopyNode {
  Copy copy;
  std::variant<std::monostate, abi::Copy3D, abi::DriverCopy3D> given;
};

struct HostNode {
  void (*function)(void*) = nullptr;
  void* data = nullptr;
};

/// The function is not called once a kernel has faulted.
HostCall host_call(HostNode node);

struct ChildNode {
  std::shared_ptr<Graph> graph;
};

struct RecordNode {
  std::shared_ptr<Event> event;
};

struct WaitNode {
  std::shared_ptr<Event> event;
};

struct AllocationNode {
  std::shared_ptr<GraphAllocation> allocation;
};

struct FreeNode {
  std::shared_ptr<GraphAllocation> allocation;
};

/// The order is that of cudaGraphNodeType. A Task is what a library call left in a capture.
using NodeContent = std::variant<KernelNode, CopyNode, Fill, HostNode, ChildNode, EmptyNode,
                                 WaitNode, RecordNode, AllocationNode, FreeNode, Task>;

struct Node {
  NodeContent content;
  std::vector<Dependency> dependencies;
  Handle handle = 0;
  Handle original = 0;  ///< The node that it is a clone of.
  Graph* graph = nullptr;
  Context* context = nullptr;
  Site site;  ///< Where it was added or captured.
};

struct Graph {
  Handle handle = 0;
  std::vector<std::shared_ptr<Node>> nodes;  ///< In the order in which they were added.
  /// With the number of references that it holds.
  std::map<std::shared_ptr<UserObject>, std::uint64_t> user_objects;
  std::uint64_t edges_added = 0;
  bool is_child = false;
  std::weak_ptr<void> instance;  ///< The last executable graph that was made of it.
};

std::shared_ptr<Graph> create_graph();
void destroy_graph(Graph& graph);

/// These fail with kInvalidValue.
std::shared_ptr<Graph> find_graph(Handle handle);
std::shared_ptr<Node> find_node(Handle handle);
std::shared_ptr<Node> find_node(const Graph& graph, Handle handle);

/// The node belongs to the current context. The caller has checked the dependencies.
Node& add_node(Graph& graph, NodeContent content, std::vector<Dependency> dependencies);
/// Ends its handle, and those of the graph that it embeds.
void retire_node(Node& node);

}  // namespace ptxgate::runtime
