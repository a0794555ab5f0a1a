#pragma once

#include "runtime/abi/graphs.hpp"

// What the files of calls for graphs share.
namespace ptxgate::runtime {

abi::NodeType type_of(const NodeContent& content);

/// Fails if the node is of another type.
template <class Content>
Content& content_of(Node& node) {
  auto* content = std::get_if<Content>(&node.content);
  require(content != nullptr);
  return *content;
}

/// Checks a list that the program gave. `edges` may be null.
std::vector<Dependency> dependencies_from(const Graph& graph, const Handle* nodes,
                                          const EdgeData* edges, std::size_t count);
/// Fails unless such an edge can join such nodes.
void check_edge(const NodeContent& from, const NodeContent& to, const EdgeData& edge);

/// Nodes that allocate or free rule out cloning a graph, and taking anything out of it.
bool has_memory_nodes(const Graph& graph);
std::shared_ptr<Graph> clone_graph(const Graph& original);

KernelNode kernel_content(const abi::KernelNodeParameters* parameters);
KernelNode driver_kernel_content(const abi::DriverKernelNodeParameters* parameters);
/// For new parameters of a kernel node, which leave its attributes as they were.
void keep_attributes(const KernelNode& old, KernelNode& kernel);

CopyNode copy_content(const abi::Copy3D* parameters);
CopyNode driver_copy_content(const abi::DriverCopy3D* parameters);
Fill fill_content(const abi::FillParameters* parameters);

/// The context that a driver's call names for a node, or else the current one.
Context& context_or_current(Handle context);

/// The three things that can be done with a node's parameters.
Handle add_checked_node(Handle graph, std::vector<Dependency> dependencies, NodeContent content);
void set_node_content(Handle handle, NodeContent content);
void set_instance_content(Handle instance, Handle node, NodeContent content);

/// The calls that take the parameters from which `kMake` makes a node's content.
template <auto kMake, class = decltype(kMake)>
struct NodeCalls;

template <auto kMake, class Content, class... Parameters>
struct NodeCalls<kMake, Content (*)(Parameters...)> {
  static void add(Handle* node, Handle graph, const Handle* after, std::size_t count,
                  Parameters... parameters) {
    require(node != nullptr);
    auto dependencies = dependencies_from(*find_graph(graph), after, nullptr, count);
    *node = add_checked_node(graph, std::move(dependencies), kMake(parameters...));
  }

  static void set(Handle node, Parameters... parameters) {
    set_node_content(node, kMake(parameters...));
  }

  static void update(Handle instance, Handle node, Parameters... parameters) {
    set_instance_content(instance, node, kMake(parameters...));
  }
};

}  // namespace ptxgate::runtime
