#include "runtime/calls/stream_attributes.hpp"

#include <cstring>

namespace ptxgate::runtime {
namespace {

/// cudaAccessPolicyWindow.
struct AccessWindow {
  Address start;
  Word bytes;
  float hit_ratio;
  std::uint32_t on_hit;
  std::uint32_t on_miss;
};

std::size_t attribute_bytes(NodeAttribute attribute) {
  switch (attribute) {
    case NodeAttribute::kAccessWindow: return sizeof(AccessWindow);
    case NodeAttribute::kCluster:
    case NodeAttribute::kPreferredCluster: return sizeof(Dimensions);
    case NodeAttribute::kDomainMap: return 2;
    default: return sizeof(int);
  }
}

/// Hopper brought domains of memory synchronisation.
std::uint32_t synchronisation_domains() {
  return posed_gpu().capability >= 90 ? 4 : 1;
}

bool is_valid_window(const AttributeValue& value) {
  constexpr std::uint32_t kPersisting = 2;
  AccessWindow window{};
  std::memcpy(&window, value.data(), sizeof window);
  return window.hit_ratio >= 0 && window.hit_ratio <= 1 && window.on_hit <= kPersisting &&
         window.on_miss < kPersisting;
}

bool is_valid_hint(NodeAttribute attribute, const AttributeValue& value) {
  const std::uint32_t first = value.front();
  switch (attribute) {
    case NodeAttribute::kAccessWindow: return is_valid_window(value);
    case NodeAttribute::kSynchronisation: return first >= 1 && first <= 4;
    case NodeAttribute::kClusterPolicy: return first <= 2;
    case NodeAttribute::kDomain: return first <= 1;
    case NodeAttribute::kDomainMap:
      return std::max(first & 0xffU, first >> 8U) < synchronisation_domains();
    case NodeAttribute::kCarveout: return first <= 100 || static_cast<int>(first) == -1;
    default: return true;
  }
}

}  // namespace

AttributeValue hint_of(const AttributeValues& values, NodeAttribute attribute) {
  if (const auto found = values.find(attribute); found != values.end()) return found->second;
  if (attribute == NodeAttribute::kSynchronisation) return {~0U};
  // The remote domain is the second, if there is one.
  if (attribute == NodeAttribute::kDomainMap && synchronisation_domains() > 1) return {1U << 8U};
  return {};
}

void set_hint(AttributeValues& values, NodeAttribute attribute, const AttributeValue& value) {
  AttributeValue kept{};
  give_attribute(attribute, value, &kept);
  require(is_valid_hint(attribute, kept));
  if (attribute == NodeAttribute::kPriority) {
    kept = {
        static_cast<std::uint32_t>(std::clamp(static_cast<int>(kept[0]), kGreatestPriority, 0))};
  }
  values[attribute] = kept;
}

void give_attribute(NodeAttribute attribute, const AttributeValue& value, AttributeValue* into) {
  std::memcpy(given(into)->data(), value.data(), attribute_bytes(attribute));
}

}  // namespace ptxgate::runtime
