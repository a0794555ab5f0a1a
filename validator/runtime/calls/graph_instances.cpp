#include "runtime/calls/graph_instances.hpp"

#include "runtime/calls/graph_memory.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/stream_state.hpp"
#include "runtime/core/transfers.hpp"

namespace ptxgate::runtime {
namespace {

std::vector<std::size_t> order_of_steps(const std::vector<GraphStep>& steps) {
  std::vector<std::vector<std::size_t>> dependents(steps.size());
  std::vector<std::size_t> waiting;
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    for (const std::size_t before : steps[index].after) dependents[before].push_back(index);
    waiting.push_back(steps[index].after.size());
    if (waiting.back() == 0) order.push_back(index);
  }
  for (std::size_t done = 0; done < order.size(); ++done) {
    for (const std::size_t next : dependents[order[done]]) {
      if (--waiting[next] == 0) order.push_back(next);
    }
  }
  return order;
}

/// What a launch needs to know before it queues anything.
struct LaunchSurvey {
  std::vector<const NodeContent*> memory_nodes;
  /// A wait is for the last record before the launch, whatever the graph itself records.
  std::map<const Event*, Marker> awaited;
  bool writes_pageable = false;
  Marker pageable_copies;  ///< Those that the launch waits for, once they are queued.

  explicit LaunchSurvey(const GraphPlan& plan) { add(plan); }

  void add(const GraphPlan& plan) {
    for (const std::size_t index : plan.order) {
      const GraphStep& step = plan.steps[index];
      const NodeContent& content = step.node.content;
      add(step.child);
      if (type_of(content) >= abi::NodeType::kAllocation) memory_nodes.push_back(&content);
      if (const auto* wait = std::get_if<WaitNode>(&content)) {
        awaited[wait->event.get()] = wait->event->marker;
      }
      if (!step.is_enabled) continue;
      // The memory may have been freed since the node was added.
      if (const auto* copying = std::get_if<CopyNode>(&content)) {
        check_copy(copying->copy);
        writes_pageable |= block_at(copying->copy.to.start) == nullptr;
      }
      if (const auto* fill = std::get_if<Fill>(&content)) check_fill(*fill);
    }
  }
};

/// Keeps the source as it is now.
Copy with_staged_source(Copy copy) {
  const Word bytes = ((copy.layers - 1) * copy.from.layer_pitch) +
                     ((copy.rows - 1) * copy.from.row_pitch) + copy.width;
  copy.staged = std::make_shared<std::string>(host_bytes(copy.from.start), bytes);
  copy.from.start = reinterpret_cast<Address>(copy.staged->data());
  return copy;
}

Operation operation_of(const NodeContent& content, bool overlaps) {
  if (const auto* kernel = std::get_if<KernelNode>(&content)) {
    Launch launch = kernel->launch;
    launch.overlaps = overlaps;
    return launch;
  }

  if (const auto* fill = std::get_if<Fill>(&content)) return *fill;
  if (const auto* host = std::get_if<HostNode>(&content)) return host_call(*host);
  if (const auto* node = std::get_if<AllocationNode>(&content)) {
    return allocation_task(node->allocation);
  }
  if (const auto* node = std::get_if<FreeNode>(&content)) return free_task(node->allocation);
  return std::get<Task>(content);
}

/// The driver is done with pageable memory when the launch returns. It waits for a copy into such
/// memory, and takes a source at once, unless the graph may write that first.
Marker schedule_copy(const Copy& copy, Marker after, const Site& site, LaunchSurvey& survey) {
  if (block_at(copy.from.start) != nullptr && block_at(copy.to.start) != nullptr) {
    return schedule(copy, std::move(after), site);
  }
  if (!survey.writes_pageable) return schedule(with_staged_source(copy), std::move(after), site);
  Marker end = schedule(copy, std::move(after), site);
  survey.pageable_copies.add(end);
  return end;
}

Marker schedule_plan(const GraphPlan& plan, const Marker& start, LaunchSurvey& survey);

/// `overlapped` holds the kernels that it may start beside.
Marker schedule_step(const GraphStep& step, Marker after, const std::optional<Marker>& overlapped,
                     LaunchSurvey& survey) {
  const Node& node = step.node;
  const InContext scope(*node.context);
  if (overlapped) {
    after = schedule_fence(std::move(after), node.site);
    after.add(*overlapped);
  }
  if (!step.is_enabled || std::holds_alternative<EmptyNode>(node.content)) {
    return schedule_fence(std::move(after), node.site);
  }
  if (std::holds_alternative<ChildNode>(node.content)) {
    return schedule_plan(step.child, after, survey);
  }
  if (const auto* copying = std::get_if<CopyNode>(&node.content)) {
    return schedule_copy(copying->copy, std::move(after), node.site, survey);
  }
  if (const auto* record = std::get_if<RecordNode>(&node.content)) {
    return schedule_record(*record->event, std::move(after), node.site);
  }
  if (const auto* wait = std::get_if<WaitNode>(&node.content)) {
    after.add(survey.awaited.at(wait->event.get()));
    return after;
  }
  return schedule(operation_of(node.content, overlapped.has_value()), std::move(after), node.site);
}

/// Each node follows its own dependencies and no other node, so a missing edge is a race.
Marker schedule_plan(const GraphPlan& plan, const Marker& start, LaunchSurvey& survey) {
  std::vector<Marker> starts(plan.steps.size(), start);
  std::vector<Marker> ends(plan.steps.size());
  Marker all = start;
  for (const std::size_t index : plan.order) {
    const GraphStep& step = plan.steps[index];
    std::optional<Marker> overlapped;
    for (std::size_t edge = 0; edge < step.after.size(); ++edge) {
      const EdgeData& data = step.node.dependencies[edge].data;
      const std::size_t before = step.after[edge];
      // An edge from any other port tells only that the kernel has begun, if the GPU can overlap
      // two.
      const bool is_early = data.from_port != 0 && posed_gpu().capability >= 90;
      starts[index].add(is_early ? starts[before] : ends[before]);
      if (is_early && data.type == EdgeData::kProgrammatic) {
        (overlapped ? *overlapped : overlapped.emplace()).add(ends[before]);
      }
    }
    ends[index] = schedule_step(step, starts[index], overlapped, survey);
    all.add(ends[index]);
  }
  // The user objects last until this has run.
  return schedule(Task{.run = [objects = plan.user_objects] {}}, std::move(all));
}

void launch_graph(Handle handle, Handle stream_handle) {
  const auto instance = find_instance(handle);
  const auto stream = use_uncaptured_stream(stream_handle);
  LaunchSurvey survey(instance->plan);
  reserve_for_launch(survey.memory_nodes, (instance->flags & GraphInstance::kFreesOnLaunch) != 0);
  Marker start = end_of(*stream);
  start.add(instance->last_launch);
  const InContext scope(*stream->context);
  instance->last_launch = schedule_plan(instance->plan, start, survey);
  extend(*stream, instance->last_launch);
  run_until(survey.pageable_copies);
}

/// There is nothing to send, but an upload is ordered like a launch.
void upload_graph(Handle handle, Handle stream_handle) {
  const auto instance = find_instance(handle);
  const auto stream = use_uncaptured_stream(stream_handle);
  instance->last_launch.add(end_of(*stream));
  const InContext scope(*stream->context);
  instance->last_launch = schedule_fence(instance->last_launch);
  extend(*stream, instance->last_launch);
}

void instantiate_with_parameters(Handle* handle, Handle graph_handle,
                                 abi::InstantiateParameters* parameters) {
  using enum abi::InstantiateParameters::Result;
  given(parameters)->error_node = 0;
  parameters->result = kError;
  const auto graph = find_graph(graph_handle);
  require_no_capture();
  const std::uint64_t flags = parameters->flags;
  require(handle != nullptr && flags < 2 * GraphInstance::kUsesNodePriority);
  if ((flags & GraphInstance::kLaunchesOnDevice) != 0) {
    require((flags & GraphInstance::kFreesOnLaunch) == 0);
    not_modelled("graphs that are launched from the device");
  }
  require(!has_memory_nodes(*graph) || graph->instance.expired(), Error::kNotSupported);
  const auto instance =
      std::make_shared<GraphInstance>(GraphInstance{.plan = plan_of(*graph), .flags = flags});
  if (const GraphStep* step = instance->plan.step_in_cycle()) {
    parameters->error_node = step->node.handle;
    parameters->result = kInvalidStructure;
    fail(Error::kInvalidValue, "the graph has a cycle");
  }
  graph->instance = instance;
  *handle = add_handle(instance, &current_context());
  if ((flags & GraphInstance::kUploads) != 0) upload_graph(*handle, parameters->upload_stream);
  parameters->result = kSuccess;
}

void instantiate_graph(Handle* handle, Handle graph, std::uint64_t flags) {
  require((flags & GraphInstance::kUploads) == 0);
  abi::InstantiateParameters parameters{.flags = flags};
  instantiate_with_parameters(handle, graph, &parameters);
}

void get_instance_flags(Handle instance, std::uint64_t* flags) {
  *given(flags) = find_instance(instance)->flags & GraphInstance::kFreesOnLaunch;
}

void destroy_instance(Handle handle) {
  const auto instance = find_instance(handle);
  remove_handle(handle);
}

}  // namespace

const GraphStep* GraphPlan::step_in_cycle() const {
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const bool is_stuck = order.size() < steps.size() && std::ranges::count(order, index) == 0;
    if (is_stuck || steps[index].child.step_in_cycle() != nullptr) return &steps[index];
  }
  return nullptr;
}

GraphPlan plan_of(const Graph& graph) {
  std::map<Handle, std::size_t> indices;
  for (const auto& node : graph.nodes) indices.emplace(node->handle, indices.size());
  GraphPlan plan;
  for (const auto& node : graph.nodes) {
    GraphStep& step = plan.steps.emplace_back(GraphStep{.node = *node});
    for (const Dependency& on : node->dependencies) step.after.push_back(indices.at(on.node));
    if (const auto* child = std::get_if<ChildNode>(&node->content)) {
      step.child = plan_of(*child->graph);
    }
  }
  plan.order = order_of_steps(plan.steps);
  for (const auto& [object, references] : graph.user_objects) plan.user_objects.push_back(object);
  return plan;
}

PTXGATE_CALLS(graph_instances){
    call<"cudaGraphInstantiate", instantiate_graph>(),
    call<"cudaGraphInstantiateWithFlags", instantiate_graph>(),
    call<"cuGraphInstantiateWithFlags", instantiate_graph>(),
    call<"cudaGraphInstantiateWithParams", instantiate_with_parameters>(),
    call<"cuGraphInstantiateWithParams", instantiate_with_parameters>(),
    call<"cudaGraphExecGetFlags", get_instance_flags>(),
    call<"cuGraphExecGetFlags", get_instance_flags>(),
    call<"cudaGraphExecDestroy", destroy_instance>(),
    call<"cuGraphExecDestroy", destroy_instance>(),
    call<"cudaGraphUpload", upload_graph>(),
    call<"cuGraphUpload", upload_graph>(),
    call<"cudaGraphLaunch", launch_graph>(),
    call<"cuGraphLaunch", launch_graph>(),
};

}  // namespace ptxgate::runtime
