#include "runtime/calls/graph_instances.hpp"
#include "runtime/calls/stream_attributes.hpp"
#include "runtime/core/blocks.hpp"

namespace ptxgate::runtime {
namespace {

using UpdateResult = abi::UpdateOutcome::Result;

/// An update must leave each side of a copy or a fill in the same sort of memory.
std::pair<int, bool> home_of_memory(const Pitched& place) {
  const Block* block = block_at(place.start);
  if (block == nullptr || block->kind > Block::Kind::kManaged) return {-1, false};
  return {block->device, block->kind == Block::Kind::kArray};
}

/// The old memory may be gone, and then nothing is known of it.
bool stays_at_home(const Pitched& old, const Pitched& place) {
  return block_at(old.start) == nullptr || home_of_memory(old) == home_of_memory(place);
}

bool can_become(const Copy& old, const Copy& copy) {
  const bool are_linear = old.rows * old.layers == 1 && copy.rows * copy.layers == 1;
  const bool are_alike =
      old.width == copy.width && old.rows == copy.rows && old.layers == copy.layers;
  return (are_linear || are_alike) && stays_at_home(old.from, copy.from) &&
         stays_at_home(old.to, copy.to);
}

bool can_become(const Fill& old, const Fill& fill) {
  const bool are_alike = old.width == fill.width && old.element_bytes == fill.element_bytes &&
                         old.to.row_pitch == fill.to.row_pitch;
  return old.rows == fill.rows && (old.rows == 1 || are_alike) && stays_at_home(old.to, fill.to);
}

UpdateResult judge_change(const NodeContent& old, const NodeContent& content, std::uint64_t flags) {
  if (type_of(old) != type_of(content)) return UpdateResult::kTypeChanged;
  const auto* old_kernel = std::get_if<KernelNode>(&old);
  const auto* kernel = std::get_if<KernelNode>(&content);
  if (old_kernel != nullptr && kernel != nullptr) {
    const bool keeps_priority = (flags & GraphInstance::kUsesNodePriority) == 0 ||
                                hint_of(old_kernel->attributes, NodeAttribute::kPriority) ==
                                    hint_of(kernel->attributes, NodeAttribute::kPriority);
    if (old_kernel->launch.shape.cooperative != kernel->launch.shape.cooperative ||
        !keeps_priority) {
      return UpdateResult::kAttributesChanged;
    }
  }
  const auto* copying = std::get_if<CopyNode>(&content);
  const auto* fill = std::get_if<Fill>(&content);
  if ((copying != nullptr && !can_become(std::get<CopyNode>(old).copy, copying->copy)) ||
      (fill != nullptr && !can_become(std::get<Fill>(old), *fill))) {
    return UpdateResult::kParametersChanged;
  }
  return UpdateResult::kSuccess;
}

std::vector<std::size_t> exit_steps(const GraphPlan& plan) {
  std::vector<bool> is_followed(plan.steps.size());
  for (const GraphStep& step : plan.steps) {
    for (const std::size_t before : step.after) is_followed[before] = true;
  }
  std::vector<std::size_t> exits;
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    if (!is_followed[index]) exits.push_back(index);
  }
  return exits;
}

/// Finds the old step for each fresh one: first for the exits, then back along the edges, in order.
abi::UpdateOutcome pair_steps(const GraphPlan& plan, const GraphPlan& fresh,
                              std::map<std::size_t, std::size_t>& twins) {
  const auto changed = [](Handle node = 0, Handle from = 0) {
    return abi::UpdateOutcome{UpdateResult::kTopologyChanged, node, from};
  };
  if (plan.steps.size() != fresh.steps.size() || fresh.step_in_cycle() != nullptr) return changed();
  const auto old_exits = exit_steps(plan);
  auto open = exit_steps(fresh);
  if (open.size() > old_exits.size()) return changed(fresh.steps[open.back()].node.handle);
  std::set<std::size_t> taken(old_exits.begin(), old_exits.end());
  for (std::size_t exit = 0; exit < open.size(); ++exit) twins[open[exit]] = old_exits[exit];
  for (std::size_t done = 0; done < open.size(); ++done) {
    const GraphStep& step = fresh.steps[open[done]];
    const GraphStep& old = plan.steps[twins.at(open[done])];
    if (step.after.size() != old.after.size()) return changed(step.node.handle);
    for (std::size_t edge = 0; edge < step.after.size(); ++edge) {
      const auto [twin, is_new] = twins.emplace(step.after[edge], old.after[edge]);
      const Dependency& on = step.node.dependencies[edge];
      if ((is_new ? !taken.insert(twin->second).second : twin->second != old.after[edge]) ||
          on.data != old.node.dependencies[edge].data) {
        return changed(step.node.handle, on.node);
      }
      if (is_new) open.push_back(twin->first);
    }
  }
  return {};
}

/// If it fails, the plan may be partly changed.
abi::UpdateOutcome update_plan(GraphPlan& plan, const GraphPlan& fresh, std::uint64_t flags) {
  std::map<std::size_t, std::size_t> twins;
  auto outcome = pair_steps(plan, fresh, twins);
  if (outcome.result != UpdateResult::kSuccess) return outcome;
  for (const auto& [index, twin] : twins) {
    const GraphStep& step = fresh.steps[index];
    GraphStep& old = plan.steps[twin];
    const UpdateResult result = judge_change(old.node.content, step.node.content, flags);
    if (result != UpdateResult::kSuccess) return {result, step.node.handle, 0};
    outcome = update_plan(old.child, step.child, flags);
    if (outcome.result != UpdateResult::kSuccess) return outcome;
    old.node.content = step.node.content;
    old.node.context = step.node.context;
    old.node.site = step.node.site;
  }
  plan.user_objects = fresh.user_objects;
  return outcome;
}

abi::UpdateOutcome update_from_graph(GraphPlan& plan, const Graph& graph, std::uint64_t flags) {
  GraphPlan updated = plan;
  const auto outcome = update_plan(updated, plan_of(graph), flags);
  if (outcome.result == UpdateResult::kSuccess) plan = std::move(updated);
  return outcome;
}

void update_instance(Handle handle, Handle graph, abi::UpdateOutcome* outcome) {
  const auto instance = find_instance(handle);
  const auto found = update_from_graph(instance->plan, *find_graph(graph), instance->flags);
  if (outcome != nullptr) *outcome = found;
  require(found.result == UpdateResult::kSuccess, Error::kGraphUpdateFailure);
}

GraphStep* step_of_node(GraphPlan& plan, Handle node) {
  for (GraphStep& step : plan.steps) {
    if (step.node.handle == node) return &step;
    if (GraphStep* inner = step_of_node(step.child, node)) return inner;
  }
  return nullptr;
}

GraphStep& find_step(Handle instance, Handle node) {
  return *given(step_of_node(find_instance(instance)->plan, find_node(node)->handle));
}

GraphStep& find_switchable_step(Handle instance, Handle node) {
  GraphStep& step = find_step(instance, node);
  require(type_of(step.node.content) <= abi::NodeType::kFill);
  return step;
}

void set_node_enabled(Handle instance, Handle node, unsigned is_enabled) {
  find_switchable_step(instance, node).is_enabled = is_enabled != 0;
}

void get_node_enabled(Handle instance, Handle node, unsigned* is_enabled) {
  *given(is_enabled) = find_switchable_step(instance, node).is_enabled ? 1 : 0;
}

}  // namespace

void set_instance_content(Handle instance, Handle node, NodeContent content) {
  GraphStep& step = find_step(instance, node);
  const std::uint64_t flags = find_instance(instance)->flags;
  const auto* old = std::get_if<KernelNode>(&step.node.content);
  if (auto* kernel = std::get_if<KernelNode>(&content); old != nullptr && kernel != nullptr) {
    keep_attributes(*old, *kernel);
  }
  require(judge_change(step.node.content, content, flags) == UpdateResult::kSuccess);
  if (const auto* copying = std::get_if<CopyNode>(&content)) {
    require(copying->copy.rows * copying->copy.layers == 1);
  }
  if (const auto* child = std::get_if<ChildNode>(&content)) {
    require(update_from_graph(step.child, *child->graph, flags).result == UpdateResult::kSuccess,
            Error::kGraphUpdateFailure);
  }
  step.node.content = std::move(content);
  step.node.site = call_site();
}

PTXGATE_CALLS(graph_updates){
    call<"cudaGraphExecUpdate", update_instance>(),
    call<"cuGraphExecUpdate_v2", update_instance>(),
    call<"cudaGraphNodeSetEnabled", set_node_enabled>(),
    call<"cuGraphNodeSetEnabled", set_node_enabled>(),
    call<"cudaGraphNodeGetEnabled", get_node_enabled>(),
    call<"cuGraphNodeGetEnabled", get_node_enabled>(),
};

}  // namespace ptxgate::runtime
