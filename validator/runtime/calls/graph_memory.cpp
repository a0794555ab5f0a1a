#include "runtime/calls/graph_memory.hpp"

#include "runtime/calls/graphs.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/stream_state.hpp"

namespace ptxgate::runtime {

/// Its block lasts as long as a graph or the program may use it, but is present only between the
/// work that allocates it and the work that frees it.
struct GraphAllocation {
  abi::AllocationNodeParameters parameters{};
  std::vector<abi::AllocationNodeParameters::Access> access;
  std::uint64_t block_id = 0;
  bool is_freed_by_its_graph = false;

  ~GraphAllocation() {
    if (const Block* own = block()) remove_block(*own);
  }

  Extent extent() const { return {parameters.address, parameters.bytes}; }

  /// Null after a reset of its context.
  Block* block() const {
    Block* found = block_at(parameters.address);
    return found != nullptr && found->id == block_id ? found : nullptr;
  }
};

namespace {

using GraphAllocations = std::set<std::shared_ptr<GraphAllocation>>;

/// What graphs hold of one device's memory.
struct GraphPool {
  GraphAllocations live;  ///< Once all the work that is queued has run.
  Word reserved = 0;
  Word most_used = 0;
  Word most_reserved = 0;
};

GraphPool& graph_pool(int device) {
  require_device(device);
  return lasting<std::map<int, GraphPool>>()[device];
}

GraphAllocations& live_beside(const GraphAllocation& allocation) {
  return graph_pool(allocation.parameters.device).live;
}

/// The driver takes memory for graphs in large pieces.
Word graph_footprint(const GraphAllocations& allocations) {
  constexpr Word kPiece = Word{32} << 20U;
  Word bytes = 0;
  for (const auto& allocation : allocations) {
    if (allocation->block() != nullptr) bytes += allocation->parameters.bytes;
  }
  return (bytes + kPiece - 1) / kPiece * kPiece;
}

void resize_graph_pool(int device, Word bytes) {
  GraphPool& pool = graph_pool(device);
  charge_memory(device, static_cast<std::int64_t>(bytes - pool.reserved));
  pool.reserved = bytes;
  pool.most_used = std::max(pool.most_used, bytes);
  pool.most_reserved = std::max(pool.most_reserved, bytes);
}

/// A block's link to its allocation.
struct GraphBlocks {
  std::map<Address, std::weak_ptr<GraphAllocation>> by_address;
};

std::shared_ptr<GraphAllocation> graph_allocation_at(Address address) {
  const auto& known = lasting<GraphBlocks>().by_address;
  const auto found = known.find(address);
  auto allocation = found != known.end() ? found->second.lock() : nullptr;
  return allocation && allocation->block() != nullptr ? allocation : nullptr;
}

Task presence_task(const std::shared_ptr<GraphAllocation>& allocation, bool is_present) {
  const auto run = [=] {
    Block* block = allocation->block();
    if (block == nullptr) return;
    // An allocation that was never freed loses its content all the same.
    set_present(*block, false);
    if (is_present) set_present(*block, true);
  };
  return {.run = run, .writes = {allocation->extent()}};
}

void get_allocation_parameters(Handle node, abi::AllocationNodeParameters* parameters) {
  *given(parameters) = content_of<AllocationNode>(*find_node(node)).allocation->parameters;
}

void get_free_parameters(Handle node, Address* address) {
  *given(address) = content_of<FreeNode>(*find_node(node)).allocation->parameters.address;
}

/// cudaGraphMemAttributeType.
enum class GraphMemoryFigure : int { kUsed, kMostUsed, kReserved, kMostReserved };

void get_graph_memory_figure(int device, GraphMemoryFigure figure, Word* value) {
  const GraphPool& pool = graph_pool(device);
  const std::array figures{pool.reserved, pool.most_used, pool.reserved, pool.most_reserved};
  require(static_cast<std::size_t>(figure) < figures.size());
  *given(value) = figures.at(static_cast<std::size_t>(figure));
}

void reset_graph_memory_figure(int device, GraphMemoryFigure figure, const Word* value) {
  using enum GraphMemoryFigure;
  GraphPool& pool = graph_pool(device);
  require((figure == kMostUsed || figure == kMostReserved) && *given(value) == 0);
  (figure == kMostUsed ? pool.most_used : pool.most_reserved) = pool.reserved;
}

void trim_graph_memory(int device) {
  resize_graph_pool(device, graph_footprint(graph_pool(device).live));
}

std::shared_ptr<GraphAllocation> live_graph_allocation(Address address) {
  auto allocation = graph_allocation_at(address);
  if (allocation && !live_beside(*allocation).contains(allocation)) {
    fail(Error::kInvalidValue, "the graph's allocation has been freed, or not yet made");
  }
  return allocation;
}

}  // namespace

AllocationNode allocation_content(abi::AllocationNodeParameters* parameters) {
  constexpr int kPinned = 1;
  constexpr int kOnDevice = 1;
  require(given(parameters)->type == kPinned && parameters->location_type == kOnDevice &&
          parameters->bytes != 0);
  require(parameters->handle_types == 0, Error::kNotSupported);
  require(parameters->device >= 0 && parameters->device < static_cast<int>(settings().devices));
  require(parameters->access != nullptr || parameters->access_count == 0);
  const auto allocation = std::make_shared<GraphAllocation>();
  allocation->access.assign(parameters->access, parameters->access + parameters->access_count);
  Block wanted{.kind = Block::Kind::kPooled, .extent = {0, parameters->bytes}};
  wanted.readers = wanted.writers = 1U << static_cast<unsigned>(parameters->device);
  for (const auto& [type, device, flags] : allocation->access) {
    require_device(device);
    require(type == kOnDevice);
    if ((flags & 1) != 0) wanted.readers |= 1U << static_cast<unsigned>(device);
    if ((flags & 2) != 0) wanted.writers |= 1U << static_cast<unsigned>(device);
  }
  Block& block = add_block(std::move(wanted));
  block.device = parameters->device;
  set_present(block, false);
  parameters->address = block.extent.offset;
  allocation->block_id = block.id;
  allocation->parameters = *parameters;
  allocation->parameters.access = allocation->access.data();
  lasting<GraphBlocks>().by_address[parameters->address] = allocation;
  return {allocation};
}

FreeNode free_content(Address address) {
  auto allocation = graph_allocation_at(address);
  if (!allocation) fail(Error::kInvalidValue, "a graph can free only what a graph allocated");
  return {std::move(allocation)};
}

void check_free_node(const Graph& graph, const NodeContent& content) {
  const auto* freeing = std::get_if<FreeNode>(&content);
  if (freeing == nullptr) return;
  require(!freeing->allocation->is_freed_by_its_graph);
  for (const auto& node : graph.nodes) {
    const auto* other = std::get_if<FreeNode>(&node->content);
    require(other == nullptr || other->allocation != freeing->allocation);
    const auto* making = std::get_if<AllocationNode>(&node->content);
    if (making != nullptr && making->allocation == freeing->allocation) {
      making->allocation->is_freed_by_its_graph = true;
    }
  }
}

void reserve_for_launch(const std::vector<const NodeContent*>& nodes, bool frees_first) {
  std::map<int, GraphAllocations> live;
  for (const NodeContent* node : nodes) {
    const auto* making = std::get_if<AllocationNode>(node);
    const auto& allocation =
        making != nullptr ? making->allocation : std::get<FreeNode>(*node).allocation;
    const int device = allocation->parameters.device;
    auto& held = live.try_emplace(device, live_beside(*allocation)).first->second;
    if (making == nullptr) {
      if (held.erase(allocation) == 0) fail(Error::kInvalidValue, "it frees what is not allocated");
    } else if (held.insert(allocation).second || frees_first) {
      resize_graph_pool(device, std::max(graph_pool(device).reserved, graph_footprint(held)));
    } else {
      fail(Error::kInvalidValue, "what its last launch allocated has not been freed");
    }
  }
}

Task allocation_task(const std::shared_ptr<GraphAllocation>& allocation) {
  live_beside(*allocation).insert(allocation);
  return presence_task(allocation, true);
}

Task free_task(const std::shared_ptr<GraphAllocation>& allocation) {
  live_beside(*allocation).erase(allocation);
  return presence_task(allocation, false);
}

Address capture_allocation(Handle stream, Word bytes) {
  const auto capturing = use_stream(stream);
  abi::AllocationNodeParameters parameters{
      .type = 1, .location_type = 1, .device = capturing->context->device, .bytes = bytes};
  capture_node(*capturing, allocation_content(&parameters));
  return parameters.address;
}

void capture_free(Handle stream, Address address) {
  const auto capturing = use_stream(stream);
  NodeContent content = free_content(address);
  check_free_node(*capturing->capture->graph, content);
  capture_node(*capturing, std::move(content));
}

bool free_graph_allocation(Address address) {
  const auto allocation = live_graph_allocation(address);
  // It does not wait, so work that still uses the memory finds it gone.
  if (allocation) free_task(allocation).run();
  return allocation != nullptr;
}

bool free_graph_allocation(Address address, Handle stream) {
  use_stream(stream);
  const auto allocation = live_graph_allocation(address);
  if (allocation) submit(stream, free_task(allocation));
  return allocation != nullptr;
}

PTXGATE_CALLS(graph_memory){
    call<"cudaGraphAddMemAllocNode", NodeCalls<allocation_content>::add>(),
    call<"cuGraphAddMemAllocNode", NodeCalls<allocation_content>::add>(),
    call<"cudaGraphMemAllocNodeGetParams", get_allocation_parameters>(),
    call<"cuGraphMemAllocNodeGetParams", get_allocation_parameters>(),
    call<"cudaGraphAddMemFreeNode", NodeCalls<free_content>::add>(),
    call<"cuGraphAddMemFreeNode", NodeCalls<free_content>::add>(),
    call<"cudaGraphMemFreeNodeGetParams", get_free_parameters>(),
    call<"cuGraphMemFreeNodeGetParams", get_free_parameters>(),
    call<"cudaDeviceGetGraphMemAttribute", get_graph_memory_figure>(),
    call<"cuDeviceGetGraphMemAttribute", get_graph_memory_figure>(),
    call<"cudaDeviceSetGraphMemAttribute", reset_graph_memory_figure>(),
    call<"cuDeviceSetGraphMemAttribute", reset_graph_memory_figure>(),
    call<"cudaDeviceGraphMemTrim", trim_graph_memory>(),
    call<"cuDeviceGraphMemTrim", trim_graph_memory>(),
};

}  // namespace ptxgate::runtime
