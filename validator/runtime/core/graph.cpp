#include "runtime/core/graph.hpp"

namespace ptxgate::runtime {

HostCall host_call(HostNode node) {
  return {[node] {
    if (sticky_error() == Error::kSuccess) node.function(node.data);
  }};
}

std::shared_ptr<Graph> create_graph() {
  auto graph = std::make_shared<Graph>();
  graph->handle = add_handle(graph, nullptr);
  return graph;
}

void destroy_graph(Graph& graph) {
  for (const auto& node : graph.nodes) retire_node(*node);
  graph.nodes.clear();
  graph.user_objects.clear();
  remove_handle(graph.handle);
}

std::shared_ptr<Graph> find_graph(Handle handle) {
  return find_handle<Graph>(handle, Error::kInvalidValue);
}

std::shared_ptr<Node> find_node(Handle handle) {
  return find_handle<Node>(handle, Error::kInvalidValue);
}

std::shared_ptr<Node> find_node(const Graph& graph, Handle handle) {
  auto node = find_node(handle);
  require(node->graph == &graph);
  return node;
}

Node& add_node(Graph& graph, NodeContent content, std::vector<Dependency> dependencies) {
  for (Dependency& on : dependencies) on.number = ++graph.edges_added;
  const auto node = std::make_shared<Node>(Node{.content = std::move(content),
                                                .dependencies = std::move(dependencies),
                                                .graph = &graph,
                                                .context = &current_context(),
                                                .site = call_site()});
  node->handle = add_handle(node, nullptr);
  graph.nodes.push_back(node);
  return *node;
}

void retire_node(Node& node) {
  if (const auto* child = std::get_if<ChildNode>(&node.content)) destroy_graph(*child->graph);
  remove_handle(node.handle);
}

}  // namespace ptxgate::runtime
