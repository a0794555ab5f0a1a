#pragma once

#include "runtime/core/graph.hpp"

// Attributes of streams and kernel nodes that bear only on speed. They are checked and kept.
namespace ptxgate::runtime {

constexpr int kGreatestPriority = -5;

/// Its default, if it was not set.
AttributeValue hint_of(const AttributeValues& values, NodeAttribute attribute);
void set_hint(AttributeValues& values, NodeAttribute attribute, const AttributeValue& value);

/// Writes only the member of the union that the attribute uses.
void give_attribute(NodeAttribute attribute, const AttributeValue& value, AttributeValue* into);

}  // namespace ptxgate::runtime
