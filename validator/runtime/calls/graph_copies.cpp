#include "runtime/calls/copy_parameters.hpp"
#include "runtime/calls/graphs.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/transfers.hpp"

namespace ptxgate::runtime {
namespace {

CopyNode checked_copy_node(CopyNode node) {
  require(!is_empty(node.copy));
  check_copy(node.copy);
  return node;
}

CopyNode linear_copy_node(const Copy& copy, abi::CopyKind kind) {
  return checked_copy_node({copy, abi::Copy3D{.from = {.pointer = {copy.from.start}},
                                              .to = {.pointer = {copy.to.start}},
                                              .size = {copy.width, 1, 1},
                                              .kind = kind}});
}

CopyNode linear_copy_content(Address to, Address from, Word bytes, abi::CopyKind kind) {
  return linear_copy_node(linear_copy(to, from, bytes, kind), kind);
}

CopyNode to_symbol_content(const void* symbol, Address from, Word bytes, Word offset,
                           abi::CopyKind kind) {
  return linear_copy_node(copy_to_symbol(symbol, from, bytes, offset, kind), kind);
}

CopyNode from_symbol_content(Address to, const void* symbol, Word bytes, Word offset,
                             abi::CopyKind kind) {
  return linear_copy_node(copy_from_symbol(to, symbol, bytes, offset, kind), kind);
}

/// The driver's forms also name the context whose engine does the work, which changes no result.
template <auto kMake, class Parameters>
auto content_in_context(const Parameters* parameters, Handle context) {
  context_or_current(context);
  return kMake(parameters);
}

abi::DriverCopy3D::Side described_side(const Pitched& place, const Copy& copy) {
  const Block* block = block_at(place.start);
  if (block != nullptr && block->kind == Block::Kind::kArray) {
    not_modelled("asking for the array of a copy that was captured, or added by the other API");
  }
  const bool is_on_host = block == nullptr || block->kind > Block::Kind::kManaged;
  const bool is_linear = copy.rows == 1 && copy.layers == 1;
  return {
      .type = is_on_host ? abi::MemoryType::kHost : abi::MemoryType::kDevice,
      .host = is_on_host ? place.start : 0,
      .device = is_on_host ? 0 : place.start,
      .pitch = is_linear ? 0 : place.row_pitch,
      .height = copy.layers == 1 ? 0 : place.layer_pitch / place.row_pitch,
  };
}

void get_driver_copy_parameters(Handle handle, abi::DriverCopy3D* parameters) {
  const auto& [copy, as_given] = content_of<CopyNode>(*find_node(handle));
  const auto* kept = std::get_if<abi::DriverCopy3D>(&as_given);
  *given(parameters) = kept != nullptr ? *kept
                                       : abi::DriverCopy3D{described_side(copy.from, copy),
                                                           described_side(copy.to, copy),
                                                           {copy.width, copy.rows, copy.layers}};
}

void get_copy_parameters(Handle handle, abi::Copy3D* parameters) {
  const auto& [copy, as_given] = content_of<CopyNode>(*find_node(handle));
  if (const auto* kept = std::get_if<abi::Copy3D>(&as_given)) {
    *given(parameters) = *kept;
    parameters->from.pointer.width = parameters->to.pointer.width = 0;
    return;
  }
  const auto from = described_side(copy.from, copy);
  const auto to = described_side(copy.to, copy);
  *given(parameters) = {
      .from = {.pointer = {copy.from.start, from.pitch, 0, from.height}},
      .to = {.pointer = {copy.to.start, to.pitch, 0, to.height}},
      .size = {copy.width, copy.rows, copy.layers},
      .kind = static_cast<abi::CopyKind>((from.device != 0 ? 2 : 0) + (to.device != 0 ? 1 : 0)),
  };
}

void get_fill_parameters(Handle node, abi::FillParameters* parameters) {
  const Fill& fill = content_of<Fill>(*find_node(node));
  if (fill.layers != 1) not_modelled("asking for the parameters of a captured cudaMemset3DAsync");
  const Word pitch = fill.rows == 1 ? 0 : fill.to.row_pitch;
  *given(parameters) = {fill.to.start,      pitch,      fill.value,
                        fill.element_bytes, fill.width, fill.rows};
}

using CopyCalls = NodeCalls<copy_content>;
using LinearCopyCalls = NodeCalls<linear_copy_content>;
using ToSymbolCalls = NodeCalls<to_symbol_content>;
using FromSymbolCalls = NodeCalls<from_symbol_content>;
using DriverCopyCalls = NodeCalls<&content_in_context<driver_copy_content, abi::DriverCopy3D>>;
using FillCalls = NodeCalls<fill_content>;
using DriverFillCalls = NodeCalls<&content_in_context<fill_content, abi::FillParameters>>;

}  // namespace

CopyNode copy_content(const abi::Copy3D* parameters) {
  return checked_copy_node({copy_of(*given(parameters)), *parameters});
}

CopyNode driver_copy_content(const abi::DriverCopy3D* parameters) {
  return checked_copy_node({copy_of(*given(parameters)), *parameters});
}

Fill fill_content(const abi::FillParameters* parameters) {
  const Fill fill = fill_of(*given(parameters));
  require(!is_empty(fill));
  check_fill(fill);
  return fill;
}

PTXGATE_CALLS(graph_copies){
    call<"cudaGraphAddMemcpyNode", CopyCalls::add>(),
    call<"cudaGraphMemcpyNodeSetParams", CopyCalls::set>(),
    call<"cudaGraphExecMemcpyNodeSetParams", CopyCalls::update>(),
    call<"cudaGraphMemcpyNodeGetParams", get_copy_parameters>(),
    call<"cudaGraphAddMemcpyNode1D", LinearCopyCalls::add>(),
    call<"cudaGraphMemcpyNodeSetParams1D", LinearCopyCalls::set>(),
    call<"cudaGraphExecMemcpyNodeSetParams1D", LinearCopyCalls::update>(),
    call<"cudaGraphAddMemcpyNodeToSymbol", ToSymbolCalls::add>(),
    call<"cudaGraphMemcpyNodeSetParamsToSymbol", ToSymbolCalls::set>(),
    call<"cudaGraphExecMemcpyNodeSetParamsToSymbol", ToSymbolCalls::update>(),
    call<"cudaGraphAddMemcpyNodeFromSymbol", FromSymbolCalls::add>(),
    call<"cudaGraphMemcpyNodeSetParamsFromSymbol", FromSymbolCalls::set>(),
    call<"cudaGraphExecMemcpyNodeSetParamsFromSymbol", FromSymbolCalls::update>(),
    call<"cuGraphAddMemcpyNode", DriverCopyCalls::add>(),
    call<"cuGraphMemcpyNodeSetParams", NodeCalls<driver_copy_content>::set>(),
    call<"cuGraphExecMemcpyNodeSetParams", DriverCopyCalls::update>(),
    call<"cuGraphMemcpyNodeGetParams", get_driver_copy_parameters>(),
    call<"cudaGraphAddMemsetNode", FillCalls::add>(),
    call<"cuGraphAddMemsetNode", DriverFillCalls::add>(),
    call<"cudaGraphMemsetNodeSetParams", FillCalls::set>(),
    call<"cuGraphMemsetNodeSetParams", FillCalls::set>(),
    call<"cudaGraphExecMemsetNodeSetParams", FillCalls::update>(),
    call<"cuGraphExecMemsetNodeSetParams", DriverFillCalls::update>(),
    call<"cudaGraphMemsetNodeGetParams", get_fill_parameters>(),
    call<"cuGraphMemsetNodeGetParams", get_fill_parameters>(),
};

}  // namespace ptxgate::runtime
