#pragma once

#include "runtime/abi/graphs.hpp"

namespace ptxgate::runtime {

/// Gives the program the allocation's address, which is the same in every launch.
AllocationNode allocation_content(abi::AllocationNodeParameters* parameters);
FreeNode free_content(Address address);
/// Fails for a node that frees what has been given a free node before, where that is not allowed.
void check_free_node(const Graph& graph, const NodeContent& content);

/// Takes a launch's nodes that allocate or free, in order, and gets the memory that they need.
/// Fails if a node frees what is not allocated, or allocates what still is.
void reserve_for_launch(const std::vector<const NodeContent*>& nodes, bool frees_first);

/// These count the change at once, and return the work that makes it.
Task allocation_task(const std::shared_ptr<GraphAllocation>& allocation);
Task free_task(const std::shared_ptr<GraphAllocation>& allocation);

}  // namespace ptxgate::runtime
