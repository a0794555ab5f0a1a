#include "runtime/calls/graph_memory.hpp"
#include "runtime/calls/graphs.hpp"
#include "runtime/core/stream_state.hpp"

namespace ptxgate::runtime {
namespace {

EmptyNode empty_content() {
  return {};
}

HostNode host_content(const HostNode* parameters) {
  require(given(parameters)->function != nullptr);
  return *parameters;
}

/// Whoever keeps it makes a clone of the graph.
ChildNode child_content(Handle graph) {
  return {find_graph(graph)};
}

template <class Content>
Content event_content(Handle event) {
  return {find_handle<Event>(event, Error::kInvalidValue)};
}

void embed_clone(NodeContent& content) {
  auto* child = std::get_if<ChildNode>(&content);
  if (child == nullptr) return;
  child->graph = clone_graph(*child->graph);
  child->graph->is_child = true;
}

void get_host_parameters(Handle node, HostNode* parameters) {
  *given(parameters) = content_of<HostNode>(*find_node(node));
}

void get_child_graph(Handle node, Handle* graph) {
  *given(graph) = content_of<ChildNode>(*find_node(node)).graph->handle;
}

template <class Content>
void get_node_event(Handle node, Handle* event) {
  *given(event) = content_of<Content>(*find_node(node)).event->handle;
}

/// Nodes that allocate and free can only be added.
NodeContent settable_content(const abi::NodeParameters* parameters) {
  using enum abi::NodeType;
  require(given(parameters)->reserved == std::array{0, 0, 0} && parameters->reserved_end == 0);
  const bool is_driver = current_call().api == Api::kDriver;
  switch (parameters->type) {
    case kKernel:
      return is_driver ? driver_kernel_content(&parameters->kernel)
                       : kernel_content(&parameters->kernel.common);
    case kCopy:
      require(parameters->copy.flags == 0);
      return is_driver ? driver_copy_content(&parameters->copy.driver)
                       : copy_content(&parameters->copy.runtime);
    case kFill: return fill_content(&parameters->fill.common);
    case kHost: return host_content(&parameters->host);
    case kChild: return child_content(parameters->child.graph);
    case kEmpty: return EmptyNode{};
    case kWait: return event_content<WaitNode>(parameters->event);
    case kRecord: return event_content<RecordNode>(parameters->event);
    case kSemaphoreSignal:
    case kSemaphoreWait: not_modelled("external semaphores");
    case kMemoryBatch: not_modelled("a stream's memory operations in a graph");
    case kConditional: not_modelled("conditional nodes of a graph");
    default: fail(Error::kInvalidValue);
  }
}

Handle move_child_into(Graph& parent, std::vector<Dependency> dependencies, Handle handle) {
  const auto child = find_graph(handle);
  require(!child->is_child && child.get() != &parent);
  child->is_child = true;
  return add_node(parent, ChildNode{child}, std::move(dependencies)).handle;
}

void add_any_node(Handle* node, Handle graph, const Handle* after, const EdgeData* edges,
                  std::size_t count, abi::NodeParameters* parameters) {
  require(node != nullptr && parameters != nullptr);
  Graph& parent = *find_graph(graph);
  auto dependencies = dependencies_from(parent, after, edges, count);
  if (parameters->type == abi::NodeType::kChild && parameters->child.is_moved != 0) {
    *node = move_child_into(parent, std::move(dependencies), parameters->child.graph);
  } else if (parameters->type == abi::NodeType::kAllocation) {
    *node = add_checked_node(graph, std::move(dependencies),
                             allocation_content(&parameters->allocation));
  } else if (parameters->type == abi::NodeType::kFree) {
    *node = add_checked_node(graph, std::move(dependencies), free_content(parameters->freed));
  } else {
    *node = add_checked_node(graph, std::move(dependencies), settable_content(parameters));
  }
}

void add_any_plain_node(Handle* node, Handle graph, const Handle* after, std::size_t count,
                        abi::NodeParameters* parameters) {
  add_any_node(node, graph, after, nullptr, count, parameters);
}

using HostCalls = NodeCalls<host_content>;
using ChildCalls = NodeCalls<child_content>;
using RecordCalls = NodeCalls<&event_content<RecordNode>>;
using WaitCalls = NodeCalls<&event_content<WaitNode>>;

}  // namespace

Context& context_or_current(Handle context) {
  return context == 0 ? current_context() : find_context(context);
}

Handle add_checked_node(Handle graph, std::vector<Dependency> dependencies, NodeContent content) {
  Graph& parent = *find_graph(graph);
  for (const Dependency& on : dependencies)
    check_edge(find_node(on.node)->content, content, on.data);
  if (type_of(content) >= abi::NodeType::kAllocation) {
    require(!parent.is_child, Error::kNotSupported);
    check_free_node(parent, content);
  }
  embed_clone(content);
  return add_node(parent, std::move(content), std::move(dependencies)).handle;
}

void set_node_content(Handle handle, NodeContent content) {
  Node& node = *find_node(handle);
  require(type_of(node.content) == type_of(content));
  if (const auto* old = std::get_if<KernelNode>(&node.content)) {
    keep_attributes(*old, std::get<KernelNode>(content));
  }
  embed_clone(content);
  if (const auto* old = std::get_if<ChildNode>(&node.content)) destroy_graph(*old->graph);
  node.content = std::move(content);
  node.site = call_site();
}

PTXGATE_CALLS(graph_nodes){
    call<"cudaGraphAddEmptyNode", NodeCalls<empty_content>::add>(),
    call<"cuGraphAddEmptyNode", NodeCalls<empty_content>::add>(),
    call<"cudaGraphAddHostNode", HostCalls::add>(),
    call<"cuGraphAddHostNode", HostCalls::add>(),
    call<"cudaGraphHostNodeSetParams", HostCalls::set>(),
    call<"cuGraphHostNodeSetParams", HostCalls::set>(),
    call<"cudaGraphExecHostNodeSetParams", HostCalls::update>(),
    call<"cuGraphExecHostNodeSetParams", HostCalls::update>(),
    call<"cudaGraphHostNodeGetParams", get_host_parameters>(),
    call<"cuGraphHostNodeGetParams", get_host_parameters>(),
    call<"cudaGraphAddChildGraphNode", ChildCalls::add>(),
    call<"cuGraphAddChildGraphNode", ChildCalls::add>(),
    call<"cudaGraphExecChildGraphNodeSetParams", ChildCalls::update>(),
    call<"cuGraphExecChildGraphNodeSetParams", ChildCalls::update>(),
    call<"cudaGraphChildGraphNodeGetGraph", get_child_graph>(),
    call<"cuGraphChildGraphNodeGetGraph", get_child_graph>(),
    call<"cudaGraphAddEventRecordNode", RecordCalls::add>(),
    call<"cuGraphAddEventRecordNode", RecordCalls::add>(),
    call<"cudaGraphEventRecordNodeSetEvent", RecordCalls::set>(),
    call<"cuGraphEventRecordNodeSetEvent", RecordCalls::set>(),
    call<"cudaGraphExecEventRecordNodeSetEvent", RecordCalls::update>(),
    call<"cuGraphExecEventRecordNodeSetEvent", RecordCalls::update>(),
    call<"cudaGraphEventRecordNodeGetEvent", get_node_event<RecordNode>>(),
    call<"cuGraphEventRecordNodeGetEvent", get_node_event<RecordNode>>(),
    call<"cudaGraphAddEventWaitNode", WaitCalls::add>(),
    call<"cuGraphAddEventWaitNode", WaitCalls::add>(),
    call<"cudaGraphEventWaitNodeSetEvent", WaitCalls::set>(),
    call<"cuGraphEventWaitNodeSetEvent", WaitCalls::set>(),
    call<"cudaGraphExecEventWaitNodeSetEvent", WaitCalls::update>(),
    call<"cuGraphExecEventWaitNodeSetEvent", WaitCalls::update>(),
    call<"cudaGraphEventWaitNodeGetEvent", get_node_event<WaitNode>>(),
    call<"cuGraphEventWaitNodeGetEvent", get_node_event<WaitNode>>(),
    call<"cudaGraphAddNode", add_any_node>(13),
    call<"cudaGraphAddNode_v2", add_any_node>(12),
    call<"cuGraphAddNode_v2", add_any_node>(),
    call<"cudaGraphAddNode", add_any_plain_node>(12),
    call<"cuGraphAddNode", add_any_plain_node>(),
    call<"cudaGraphNodeSetParams", NodeCalls<settable_content>::set>(),
    call<"cuGraphNodeSetParams", NodeCalls<settable_content>::set>(),
    call<"cudaGraphExecNodeSetParams", NodeCalls<settable_content>::update>(),
    call<"cuGraphExecNodeSetParams", NodeCalls<settable_content>::update>(),
};

}  // namespace ptxgate::runtime
