#include "runtime/calls/graphs.hpp"

#include <fmt/format.h>

#include <fstream>

#include "runtime/core/modules.hpp"
#include "runtime/core/stream_state.hpp"

namespace ptxgate::runtime {
namespace {

bool is_being_captured(const Graph& graph) {
  return std::ranges::any_of(open_captures(),
                             [&](const auto& capture) { return capture->graph.get() == &graph; });
}

void create_empty_graph(Handle* graph, unsigned flags) {
  require(graph != nullptr && flags == 0);
  *graph = create_graph()->handle;
}

void destroy_whole_graph(Handle handle) {
  const auto graph = find_graph(handle);
  require(!graph->is_child);
  require(!is_being_captured(*graph), Error::kIllegalState);
  destroy_graph(*graph);
}

void create_clone(Handle* clone, Handle original) {
  require(clone != nullptr);
  *clone = clone_graph(*find_graph(original))->handle;
}

void find_node_in_clone(Handle* found, Handle original, Handle clone) {
  const auto& nodes = find_graph(clone)->nodes;
  const auto node = std::ranges::find(nodes, find_node(original)->handle, &Node::original);
  require(node != nodes.end());
  *given(found) = (*node)->handle;
}

void destroy_graph_node(Handle handle) {
  const auto node = find_node(handle);
  Graph& graph = *node->graph;
  require(!has_memory_nodes(graph), Error::kNotSupported);
  require(!is_being_captured(graph), Error::kIllegalState);
  std::erase(graph.nodes, node);
  for (const auto& other : graph.nodes) {
    std::erase_if(other->dependencies, [&](const Dependency& on) { return on.node == handle; });
  }
  retire_node(*node);
}

void get_node_type(Handle node, abi::NodeType* type) {
  *given(type) = type_of(find_node(node)->content);
}

std::string dot_label(const NodeContent& content) {
  static constexpr std::array kLabels{"",          "MEMCPY",   "MEMSET",     "HOST",
                                      "GRAPH",     "EMPTY",    "EVENT_WAIT", "EVENT_RECORD",
                                      "MEM_ALLOC", "MEM_FREE", "LIBRARY"};
  const auto* kernel = std::get_if<KernelNode>(&content);
  return kernel != nullptr ? kernel->launch.function->symbol : kLabels.at(content.index());
}

std::string dot_cluster(const Graph& graph) {
  std::string text = fmt::format("subgraph cluster_{0} {{\nlabel=\"graph_{0}\";\n", graph.handle);
  std::string children;
  for (const auto& node : graph.nodes) {
    text += fmt::format("node_{} [label=\"{}\"];\n", node->handle, dot_label(node->content));
    for (const Dependency& on : node->dependencies) {
      text += fmt::format("node_{} -> node_{};\n", on.node, node->handle);
    }
    if (const auto* child = std::get_if<ChildNode>(&node->content)) {
      children += dot_cluster(*child->graph);
    }
  }
  return text + "}\n" + children;
}

/// The flags ask for more detail, in a form that is not documented.
void print_graph(Handle graph, const char* path, unsigned /*flags*/) {
  const std::string text = "digraph dot {\n" + dot_cluster(*find_graph(graph)) + "}\n";
  std::ofstream file(given(path));
  require(!(file << text).flush().fail(), Error::kOperatingSystem);
}

}  // namespace

abi::NodeType type_of(const NodeContent& content) {
  if (std::holds_alternative<AllocationNode>(content)) return abi::NodeType::kAllocation;
  if (std::holds_alternative<FreeNode>(content)) return abi::NodeType::kFree;
  if (std::holds_alternative<Task>(content)) return abi::NodeType::kKernel;
  return static_cast<abi::NodeType>(content.index());
}

bool has_memory_nodes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const auto& node) {
    const auto* child = std::get_if<ChildNode>(&node->content);
    return child != nullptr ? has_memory_nodes(*child->graph)
                            : type_of(node->content) >= abi::NodeType::kAllocation;
  });
}

std::shared_ptr<Graph> clone_graph(const Graph& original) {
  require(!has_memory_nodes(original), Error::kNotSupported);
  auto clone = create_graph();
  clone->user_objects = original.user_objects;
  clone->edges_added = original.edges_added;
  std::map<Handle, Handle> twins;
  for (const auto& node : original.nodes) {
    Node& twin = add_node(*clone, node->content, {});
    twin.dependencies = node->dependencies;
    twin.original = node->handle;
    twin.context = node->context;
    twin.site = node->site;
    if (auto* child = std::get_if<ChildNode>(&twin.content)) {
      child->graph = clone_graph(*child->graph);
      child->graph->is_child = true;
    }
    twins[node->handle] = twin.handle;
  }
  for (const auto& twin : clone->nodes) {
    for (Dependency& on : twin->dependencies) on.node = twins.at(on.node);
  }
  return clone;
}

PTXGATE_CALLS(graphs){
    call<"cudaGraphCreate", create_empty_graph>(),
    call<"cuGraphCreate", create_empty_graph>(),
    call<"cudaGraphDestroy", destroy_whole_graph>(),
    call<"cuGraphDestroy", destroy_whole_graph>(),
    call<"cudaGraphClone", create_clone>(),
    call<"cuGraphClone", create_clone>(),
    call<"cudaGraphNodeFindInClone", find_node_in_clone>(),
    call<"cuGraphNodeFindInClone", find_node_in_clone>(),
    call<"cudaGraphDestroyNode", destroy_graph_node>(),
    call<"cuGraphDestroyNode", destroy_graph_node>(),
    call<"cudaGraphNodeGetType", get_node_type>(),
    call<"cuGraphNodeGetType", get_node_type>(),
    call<"cudaGraphDebugDotPrint", print_graph>(),
    call<"cuGraphDebugDotPrint", print_graph>(),
};

}  // namespace ptxgate::runtime
