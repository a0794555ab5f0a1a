#include "check/host_engine.hpp"

namespace ptxgate::check {

HostEngine::HostEngine(const Case& tested, Function function)
    : case_(tested), function_(std::move(function)), images_(tested) {
  for (const auto& buffer : tested.buffers) {
    memory_.emplace_back(
        buffer.memory ? 0 : ((buffer.bytes() + (2 * guard_bytes(buffer))) / sizeof(Block)) + 1);
  }
}

void HostEngine::write(std::size_t buffer, std::uint64_t offset, std::string_view bytes) {
  if (case_.buffers[buffer].memory) return images_.write(buffer, bytes);
  std::ranges::copy(bytes, start_of(buffer) + offset);
}

void HostEngine::set(std::size_t buffer, std::uint64_t offset, std::uint64_t size, char byte) {
  if (case_.buffers[buffer].memory) return images_.set(buffer, byte);
  std::fill_n(start_of(buffer) + offset, size, byte);
}

std::string_view HostEngine::read(std::size_t buffer, std::uint64_t offset, std::uint64_t size) {
  if (!case_.buffers[buffer].memory) return {start_of(buffer) + offset, size};
  part_.resize(size);
  images_.read(buffer, part_);
  return part_;
}

void HostEngine::run() {
  Addresses addresses;
  for (std::size_t buffer = 0; buffer < memory_.size(); ++buffer)
    addresses.buffers.push_back(reinterpret_cast<std::uintptr_t>(content_of(buffer).data()));
  for (std::size_t memory = 0; memory < case_.memories.size(); ++memory)
    addresses.memories.push_back(reinterpret_cast<std::uintptr_t>(images_.start_of(memory)));
  // The host has no texture unit, so it is given the texels.
  for (const auto& texture : case_.textures)
    addresses.textures.push_back(texture.bound_to(addresses).texels[0]);
  std::vector<std::string> values(case_.arguments.size());
  std::vector<void*> pointers;
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = case_.arguments[index].bound_to(addresses);
    pointers.push_back(values[index].data());
  }
  images_.bind(addresses);
  function_(pointers.data());
  images_.unbind(addresses, &Memory::pointers_after);
}

}  // namespace ptxgate::check
