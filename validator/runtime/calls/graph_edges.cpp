#include "runtime/calls/graphs.hpp"

namespace ptxgate::runtime {
namespace {

/// With no array the program asks for the count. Spare room in an array is cleared.
void give_node_list(const std::vector<Dependency>& list, Handle* nodes, EdgeData* edges,
                    std::size_t* count) {
  require(count != nullptr && (nodes != nullptr || edges == nullptr));
  if (nodes == nullptr) {
    *count = list.size();
    return;
  }
  require(*count != 0);
  for (std::size_t index = 0; index < *count; ++index) {
    const Dependency entry = index < list.size() ? list[index] : Dependency{};
    require(edges != nullptr || entry.data == EdgeData{}, Error::kLossyQuery);
    nodes[index] = entry.node;
    if (edges != nullptr) edges[index] = entry.data;
  }
  *count = std::min(*count, list.size());
}

/// For each node that has any, in the order in which their edges were added.
std::map<Handle, std::vector<Dependency>> dependents_in(const Graph& graph) {
  std::map<Handle, std::vector<Dependency>> dependents;
  for (const auto& node : graph.nodes) {
    for (const Dependency& on : node->dependencies) {
      dependents[on.node].push_back({node->handle, on.data, on.number});
    }
  }
  for (auto& [node, list] : dependents) std::ranges::sort(list, {}, &Dependency::number);
  return dependents;
}

template <bool kOnlyRoots>
void get_graph_nodes(Handle graph, Handle* nodes, std::size_t* count) {
  std::vector<Dependency> list;
  for (const auto& node : find_graph(graph)->nodes) {
    if (!kOnlyRoots || node->dependencies.empty()) list.push_back({.node = node->handle});
  }
  give_node_list(list, nodes, nullptr, count);
}

void get_graph_edges(Handle graph, Handle* from, Handle* to, EdgeData* edges, std::size_t* count) {
  require((from == nullptr) == (to == nullptr));
  std::vector<Dependency> sources;
  std::vector<Dependency> targets;
  auto dependents = dependents_in(*find_graph(graph));
  for (const auto& node : find_graph(graph)->nodes) {
    std::ranges::copy(dependents[node->handle], std::back_inserter(targets));
    sources.resize(targets.size(), {.node = node->handle});
  }
  std::size_t room = *given(count);
  give_node_list(targets, to, edges, count);
  give_node_list(sources, from, nullptr, &room);
}

void get_plain_edges(Handle graph, Handle* from, Handle* to, std::size_t* count) {
  get_graph_edges(graph, from, to, nullptr, count);
}

void get_dependencies(Handle node, Handle* nodes, EdgeData* edges, std::size_t* count) {
  give_node_list(find_node(node)->dependencies, nodes, edges, count);
}

void get_plain_dependencies(Handle node, Handle* nodes, std::size_t* count) {
  get_dependencies(node, nodes, nullptr, count);
}

void get_dependents(Handle node, Handle* nodes, EdgeData* edges, std::size_t* count) {
  give_node_list(dependents_in(*find_node(node)->graph)[node], nodes, edges, count);
}

void get_plain_dependents(Handle node, Handle* nodes, std::size_t* count) {
  get_dependents(node, nodes, nullptr, count);
}

void add_graph_edges(Handle handle, const Handle* from, const Handle* to, const EdgeData* edges,
                     std::size_t count) {
  const auto graph = find_graph(handle);
  for (std::size_t index = 0; index < count; ++index) {
    const auto source = find_node(*graph, given(from)[index]);
    const auto target = find_node(*graph, given(to)[index]);
    const EdgeData edge = edges != nullptr ? edges[index] : EdgeData{};
    require(source != target && !has_node(target->dependencies, source->handle));
    check_edge(source->content, target->content, edge);
    target->dependencies.push_back({source->handle, edge, ++graph->edges_added});
  }
}

void add_plain_edges(Handle graph, const Handle* from, const Handle* to, std::size_t count) {
  add_graph_edges(graph, from, to, nullptr, count);
}

/// The driver removes an edge whatever its data.
void remove_graph_edges(Handle handle, const Handle* from, const Handle* to,
                        const EdgeData* /*edges*/, std::size_t count) {
  const auto graph = find_graph(handle);
  require(count == 0 || !has_memory_nodes(*graph), Error::kNotSupported);
  for (std::size_t index = 0; index < count; ++index) {
    const auto is_named = [&](const Dependency& on) { return on.node == given(from)[index]; };
    require(std::erase_if(find_node(*graph, given(to)[index])->dependencies, is_named) != 0);
  }
}

void remove_plain_edges(Handle graph, const Handle* from, const Handle* to, std::size_t count) {
  remove_graph_edges(graph, from, to, nullptr, count);
}

}  // namespace

std::vector<Dependency> dependencies_from(const Graph& graph, const Handle* nodes,
                                          const EdgeData* edges, std::size_t count) {
  std::vector<Dependency> dependencies;
  for (std::size_t index = 0; index < count; ++index) {
    const Handle node = find_node(graph, given(nodes)[index])->handle;
    require(!has_node(dependencies, node));
    dependencies.push_back({node, edges != nullptr ? edges[index] : EdgeData{}});
  }
  return dependencies;
}

void check_edge(const NodeContent& from, const NodeContent& to, const EdgeData& edge) {
  if (edge == EdgeData{}) return;
  require(edge == EdgeData{.from_port = edge.from_port, .type = edge.type});
  require(edge.from_port <= EdgeData::kLaunchCompletionPort &&
          edge.type <= EdgeData::kProgrammatic);
  require(edge.from_port != 0 && type_of(from) == abi::NodeType::kKernel);
  require(edge.type == EdgeData::kProgrammatic ? type_of(to) == abi::NodeType::kKernel
                                               : edge.from_port != EdgeData::kProgrammatic);
}

// Runtime 13 gave the plain names to the forms that take the edges' data.
PTXGATE_CALLS(graph_edges){
    call<"cudaGraphGetNodes", get_graph_nodes<false>>(),
    call<"cuGraphGetNodes", get_graph_nodes<false>>(),
    call<"cudaGraphGetRootNodes", get_graph_nodes<true>>(),
    call<"cuGraphGetRootNodes", get_graph_nodes<true>>(),
    call<"cudaGraphGetEdges", get_graph_edges>(13),
    call<"cudaGraphGetEdges_v2", get_graph_edges>(12),
    call<"cuGraphGetEdges_v2", get_graph_edges>(),
    call<"cudaGraphGetEdges", get_plain_edges>(12),
    call<"cuGraphGetEdges", get_plain_edges>(),
    call<"cudaGraphNodeGetDependencies", get_dependencies>(13),
    call<"cudaGraphNodeGetDependencies_v2", get_dependencies>(12),
    call<"cuGraphNodeGetDependencies_v2", get_dependencies>(),
    call<"cudaGraphNodeGetDependencies", get_plain_dependencies>(12),
    call<"cuGraphNodeGetDependencies", get_plain_dependencies>(),
    call<"cudaGraphNodeGetDependentNodes", get_dependents>(13),
    call<"cudaGraphNodeGetDependentNodes_v2", get_dependents>(12),
    call<"cuGraphNodeGetDependentNodes_v2", get_dependents>(),
    call<"cudaGraphNodeGetDependentNodes", get_plain_dependents>(12),
    call<"cuGraphNodeGetDependentNodes", get_plain_dependents>(),
    call<"cudaGraphAddDependencies", add_graph_edges>(13),
    call<"cudaGraphAddDependencies_v2", add_graph_edges>(12),
    call<"cuGraphAddDependencies_v2", add_graph_edges>(),
    call<"cudaGraphAddDependencies", add_plain_edges>(12),
    call<"cuGraphAddDependencies", add_plain_edges>(),
    call<"cudaGraphRemoveDependencies", remove_graph_edges>(13),
    call<"cudaGraphRemoveDependencies_v2", remove_graph_edges>(12),
    call<"cuGraphRemoveDependencies_v2", remove_graph_edges>(),
    call<"cudaGraphRemoveDependencies", remove_plain_edges>(12),
    call<"cuGraphRemoveDependencies", remove_plain_edges>(),
};

}  // namespace ptxgate::runtime
