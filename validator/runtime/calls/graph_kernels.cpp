#include "runtime/calls/graphs.hpp"
#include "runtime/calls/stream_attributes.hpp"
#include "runtime/core/modules.hpp"
#include "runtime/core/stream_state.hpp"

namespace ptxgate::runtime {
namespace {

KernelNode& find_kernel_node(Handle handle) {
  Node& node = *find_node(handle);
  if (std::holds_alternative<Task>(node.content)) {
    not_modelled("the kernels that a captured cuBLAS call leaves in a graph");
  }
  return content_of<KernelNode>(node);
}

/// They point into the node, and last until its parameters are set.
void** point_at_arguments(KernelNode& kernel) {
  kernel.argument_pointers.clear();
  for (std::string& bytes : kernel.launch.arguments) {
    kernel.argument_pointers.push_back(bytes.data());
  }
  return kernel.argument_pointers.data();
}

/// Fails if the GPU would refuse the launch in its new shape.
void reshape_kernel(KernelNode& kernel, const std::optional<Dimensions>& cluster,
                    bool cooperative) {
  LaunchShape shape = kernel.launch.shape;
  if (shape.cluster == cluster && shape.cooperative == cooperative) return;
  shape.cluster = cluster;
  shape.cooperative = cooperative;
  kernel.launch.shape =
      make_launch(kernel.launch.function, shape, point_at_arguments(kernel)).shape;
}

void get_kernel_parameters(Handle node, abi::KernelNodeParameters* parameters) {
  KernelNode& kernel = find_kernel_node(node);
  const Function& function = *kernel.launch.function;
  const LaunchShape& shape = kernel.launch.shape;
  const bool has_stub = current_call().api == Api::kRuntime && function.host_stub != nullptr;
  *given(parameters) = {
      .function = has_stub ? function.host_stub : std::bit_cast<const void*>(function.handle),
      .grid = shape.grid,
      .block = shape.block,
      .dynamic_shared = shape.dynamic_shared,
      .arguments = point_at_arguments(kernel),
      .extra = nullptr,
  };
}

void get_driver_kernel_parameters(Handle node, abi::DriverKernelNodeParameters* parameters) {
  get_kernel_parameters(node, &given(parameters)->common);
  parameters->kernel = nullptr;
  parameters->context = find_node(node)->context->handle;
}

void require_kernel_hint(NodeAttribute attribute) {
  using enum NodeAttribute;
  require(attribute == kAccessWindow || attribute == kClusterPolicy || attribute == kCarveout ||
          attribute == kDeviceUpdatable || (attribute >= kPriority && attribute <= kDomain) ||
          (attribute == kPreferredCluster && posed_gpu().capability >= 100));
}

void get_kernel_node_attribute(Handle node, NodeAttribute attribute, AttributeValue* value) {
  const KernelNode& kernel = find_kernel_node(node);
  if (attribute == NodeAttribute::kCooperative) {
    give_attribute(attribute, {kernel.launch.shape.cooperative ? 1U : 0U}, value);
  } else if (attribute == NodeAttribute::kCluster) {
    const auto [x, y, z] = kernel.launch.shape.cluster.value_or(Dimensions{});
    give_attribute(attribute, {x, y, z}, value);
  } else {
    require_kernel_hint(attribute);
    give_attribute(attribute, hint_of(kernel.attributes, attribute), value);
  }
}

void set_kernel_node_attribute(Handle node, NodeAttribute attribute, const AttributeValue* value) {
  KernelNode& kernel = find_kernel_node(node);
  const LaunchShape& shape = kernel.launch.shape;
  const AttributeValue& words = *given(value);
  if (attribute == NodeAttribute::kCooperative) {
    reshape_kernel(kernel, shape.cluster, words[0] != 0);
  } else if (attribute == NodeAttribute::kCluster) {
    const Dimensions size{words[0], words[1], words[2]};
    reshape_kernel(kernel, size == Dimensions{} ? std::nullopt : std::optional(size),
                   shape.cooperative);
  } else if (attribute == NodeAttribute::kDeviceUpdatable && words[0] != 0) {
    not_modelled("kernel nodes that the device updates");
  } else {
    require_kernel_hint(attribute);
    set_hint(kernel.attributes, attribute, words);
  }
}

void copy_kernel_node_attributes(Handle to, Handle from) {
  keep_attributes(find_kernel_node(from), find_kernel_node(to));
}

using KernelCalls = NodeCalls<kernel_content>;
using DriverKernelCalls = NodeCalls<driver_kernel_content>;

}  // namespace

KernelNode kernel_content(const abi::KernelNodeParameters* parameters) {
  const auto& [function, grid, block, shared, arguments, extra] = *given(parameters);
  return {.launch = make_launch(find_function(function),
                                {.grid = grid, .block = block, .dynamic_shared = shared}, arguments,
                                extra)};
}

KernelNode driver_kernel_content(const abi::DriverKernelNodeParameters* parameters) {
  abi::KernelNodeParameters common = given(parameters)->common;
  if (common.function != nullptr) return kernel_content(&common);
  common.function = given(parameters->kernel);
  const InContext scope(context_or_current(parameters->context));
  return kernel_content(&common);
}

void keep_attributes(const KernelNode& old, KernelNode& kernel) {
  reshape_kernel(kernel, old.launch.shape.cluster, old.launch.shape.cooperative);
  kernel.attributes = old.attributes;
}

PTXGATE_CALLS(graph_kernels){
    call<"cudaGraphAddKernelNode", KernelCalls::add>(),
    call<"cuGraphAddKernelNode_v2", DriverKernelCalls::add>(),
    call<"cudaGraphKernelNodeSetParams", KernelCalls::set>(),
    call<"cuGraphKernelNodeSetParams_v2", DriverKernelCalls::set>(),
    call<"cudaGraphExecKernelNodeSetParams", KernelCalls::update>(),
    call<"cuGraphExecKernelNodeSetParams_v2", DriverKernelCalls::update>(),
    call<"cudaGraphKernelNodeGetParams", get_kernel_parameters>(),
    call<"cuGraphKernelNodeGetParams_v2", get_driver_kernel_parameters>(),
    call<"cudaGraphKernelNodeGetAttribute", get_kernel_node_attribute>(),
    call<"cuGraphKernelNodeGetAttribute", get_kernel_node_attribute>(),
    call<"cudaGraphKernelNodeSetAttribute", set_kernel_node_attribute>(),
    call<"cuGraphKernelNodeSetAttribute", set_kernel_node_attribute>(),
    call<"cudaGraphKernelNodeCopyAttributes", copy_kernel_node_attributes>(),
    call<"cuGraphKernelNodeCopyAttributes", copy_kernel_node_attributes>(),
};

}  // namespace ptxgate::runtime
