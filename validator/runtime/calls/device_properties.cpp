// What a device says of itself.

#include <cstring>

#include "pose/properties.hpp"
#include "runtime/abi/properties.hpp"
#include "runtime/core/context.hpp"

namespace ptxgate::runtime {
namespace {

void get_device_attribute(int* value, int attribute, int device) {
  require(value != nullptr);
  require_device(device);
  const auto found = pose::device_attribute(posed_gpu(), device, attribute);
  require(found.has_value());
  *value = found.value_or(0);
}

template <int kMajor>
void get_device_properties(char* into, int device) {
  require(into != nullptr);
  require_device(device);
  abi::PropertiesHead head{};
  pose::device_name(posed_gpu()).copy(head.name.data(), head.name.size() - 1);
  head.uuid = pose::device_uuid(posed_gpu(), device);
  head.total_memory = pose::total_memory(posed_gpu());
  std::memset(into, 0, kMajor == 12 ? abi::kPropertiesBytes12 : abi::kPropertiesBytes13);
  std::memcpy(into, &head, sizeof head);
  Word offset = sizeof head;
  for (const auto& [attribute, bytes, major] : abi::kPropertyFields) {
    if (major != 0 && major != kMajor) continue;
    const std::int64_t value = pose::device_attribute(posed_gpu(), device, attribute).value_or(0);
    offset = sim::aligned_up(offset, bytes);
    std::memcpy(into + offset, &value, bytes);
    offset += bytes;
  }
}

void get_old_properties(int* into, int device) {
  for (const int attribute : abi::kOldPropertyFields)
    get_device_attribute(into++, attribute, device);
}

void get_capability(int* major, int* minor, int device) {
  require(minor != nullptr);
  get_device_attribute(major, pose::kCapabilityMajor, device);
  get_device_attribute(minor, pose::kCapabilityMinor, device);
}

void give_device_text(const std::string& text, char* into, int room, int device) {
  require(into != nullptr && room > 0);
  require_device(device);
  into[text.copy(into, room - 1)] = '\0';
}

void get_device_name(char* into, int room, int device) {
  give_device_text(pose::device_name(posed_gpu()), into, room, device);
}

void get_pci_address(char* into, int room, int device) {
  const std::string address = pose::pci_address(device);
  give_device_text(address, into, room, device);
  require(std::ssize(address) < room);
}

/// Takes domain:bus:slot.function, which may lack its first part or its last.
void find_pci_address(int* device, const char* text) {
  require(device != nullptr && text != nullptr);
  const auto numbers_of = [](std::string_view address) {
    std::vector<unsigned> numbers;
    for (const std::string& part : split(address, ":.")) {
      const auto number = parse_integer<unsigned>(part, 16);
      require(number.has_value());
      numbers.push_back(number.value_or(0));
    }
    if (std::ranges::count(address, ':') == 1) numbers.insert(numbers.begin(), 0);
    if (!contains(address, ".")) numbers.push_back(0);
    require(numbers.size() == 4);
    return numbers;
  };
  int found = 0;
  while (numbers_of(pose::pci_address(found)) != numbers_of(text)) require_device(++found);
  *device = found;
}

void get_device_uuid(std::array<std::uint8_t, 16>* uuid, int device) {
  require_device(device);
  *given(uuid) = pose::device_uuid(posed_gpu(), device);
}

void get_total_memory(Word* bytes, int device) {
  require_device(device);
  *given(bytes) = pose::total_memory(posed_gpu());
}

}  // namespace

PTXGATE_CALLS(device_properties){
    call<"cudaDeviceGetAttribute", get_device_attribute, Needs::kDriver>(),
    call<"cuDeviceGetAttribute", get_device_attribute, Needs::kDriver>(),
    call<"cudaGetDeviceProperties_v2", get_device_properties<12>, Needs::kDriver>(12),
    call<"cudaGetDeviceProperties", get_device_properties<13>, Needs::kDriver>(13),
    call<"cuDeviceGetProperties", get_old_properties, Needs::kDriver>(),
    call<"cuDeviceComputeCapability", get_capability, Needs::kDriver>(),
    call<"cuDeviceGetName", get_device_name, Needs::kDriver>(),
    call<"cudaDeviceGetPCIBusId", get_pci_address, Needs::kDriver>(),
    call<"cuDeviceGetPCIBusId", get_pci_address, Needs::kDriver>(),
    call<"cudaDeviceGetByPCIBusId", find_pci_address, Needs::kDriver>(),
    call<"cuDeviceGetByPCIBusId", find_pci_address, Needs::kDriver>(),
    call<"cuDeviceGetUuid", get_device_uuid, Needs::kDriver>(),
    call<"cuDeviceGetUuid_v2", get_device_uuid, Needs::kDriver>(),
    call<"cuDeviceTotalMem_v2", get_total_memory, Needs::kDriver>(),
};

}  // namespace ptxgate::runtime
