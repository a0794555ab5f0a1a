#include "gpu/gpu_engine.hpp"

#include <fmt/format.h>

#include <set>

#include "gpu/gpu_tensor_maps.hpp"

namespace ptxgate::gpu {
namespace {

cuda::Address address_of_symbol(const LoadedModule& module, const std::string& symbol,
                                const std::string& name, std::uint64_t bytes) {
  const auto found = module.variables().find(symbol);
  const std::size_t size = found == module.variables().end() ? 0 : found->second.initial.size();
  if (size == 0 || size < bytes) {
    throw CudaError(cuda::kNotFound, fmt::format("'{}' has {} bytes, but the variable {} has {}",
                                                 name, bytes, symbol, size));
  }
  return found->second.address;
}

}  // namespace

GpuEngine::GpuEngine(const Driver& driver, const LoadedModule& module, const Case& tested,
                     const Strings& variables, CaseMemory& memory, std::span<char> pinned)
    : driver_(driver),
      module_(module),
      case_(tested),
      variables_(variables),
      images_(tested),
      addresses_(place_all(memory)),
      textures_(driver, tested, addresses_),
      pinned_(pinned) {
  const auto encode_map = [&](const TensorMap& map) { return encode_on_gpu(driver, map); };
  for (const auto& argument : tested.arguments)
    arguments_.push_back(argument.bound_to(addresses_, encode_map));
  for (std::size_t index = 0; index < tested.launches.size(); ++index) {
    const LaunchShape& shape = tested.launches[index].shape;
    const auto shared = static_cast<int>(shape.dynamic_shared);
    if (shared > module.attribute(index, cuda::kMaxDynamicSharedBytes)) {
      driver.set_function_attribute(module.function(index), cuda::kMaxDynamicSharedBytes, shared);
    }
    const auto cluster = shape.cluster ? shape.cluster : module.required_cluster(index);
    if (cluster && volume(*cluster) > kPortableClusterSize) {
      driver.set_function_attribute(module.function(index), cuda::kNonPortableClusterSizeAllowed,
                                    1);
    }
  }
}

Addresses GpuEngine::place_all(CaseMemory& memory) const {
  std::size_t index = 0;
  const auto place = [&](const auto& placed, std::uint64_t bytes, std::uint64_t margin) {
    return placed.symbol.empty()
               ? memory.block("buffer " + placed.name, bytes + (2 * margin)) + margin
               : address_of_symbol(module_, variables_.at(index), placed.name, bytes);
  };
  Addresses addresses;
  for (const Buffer& buffer : case_.buffers) {
    addresses.buffers.push_back(
        buffer.memory ? 0 : place(buffer, buffer.bytes(), check::guard_bytes(buffer)));
    ++index;
  }
  for (const Memory& whole : case_.memories) {
    addresses.memories.push_back(place(whole, whole.bytes, check::MemoryImages::kMargin));
    ++index;
  }
  return addresses;
}

void GpuEngine::write(std::size_t buffer, std::uint64_t offset, std::string_view bytes) {
  if (case_.buffers[buffer].memory) return images_.write(buffer, bytes);
  if (!bytes.empty()) driver_.copy_to_device(start_of(buffer) + offset, bytes.data(), bytes.size());
}

void GpuEngine::set(std::size_t buffer, std::uint64_t offset, std::uint64_t size, char byte) {
  if (case_.buffers[buffer].memory) return images_.set(buffer, byte);
  if (size > 0)
    driver_.set_memory(start_of(buffer) + offset, static_cast<unsigned char>(byte), size);
}

std::string_view GpuEngine::read(std::size_t buffer, std::uint64_t offset, std::uint64_t size) {
  const bool fits = size <= pinned_.size();
  if (!fits && pageable_.size() < size) pageable_.resize(size);
  const std::span<char> into = (fits ? pinned_ : std::span(pageable_)).first(size);
  if (case_.buffers[buffer].memory) {
    images_.read(buffer, into);
  } else if (size > 0) {
    driver_.copy_to_host(into.data(), start_of(buffer) + offset, size);
  }
  return {into.data(), size};
}

void GpuEngine::restore_variables() const {
  for (const auto& [symbol, variable] : module_.variables()) {
    // A buffer that lives in the variable has just been given its own content.
    const auto owner =
        static_cast<std::size_t>(std::ranges::find(variables_, symbol) - variables_.begin());
    const std::size_t kept = owner < case_.buffers.size() ? case_.buffers[owner].bytes() : 0;
    if (kept < variable.initial.size()) {
      driver_.copy_to_device(variable.address + kept, &variable.initial[kept],
                             variable.initial.size() - kept);
    }
  }
}

void GpuEngine::prepare_run() const {
  restore_variables();
  images_.bind(addresses_);
  for (std::size_t memory = 0; memory < case_.memories.size(); ++memory) {
    for (const auto [offset, size] : images_.spans_of(memory))
      driver_.copy_to_device(addresses_.memories[memory] + offset,
                             images_.start_of(memory) + offset, size);
  }
  images_.unbind(addresses_, &Memory::pointers);
  textures_.fill_arrays();
}

void GpuEngine::conclude_run() const {
  textures_.drain_arrays();
  for (std::size_t memory = 0; memory < case_.memories.size(); ++memory) {
    for (const auto [offset, size] : images_.spans_of(memory))
      driver_.copy_to_host(images_.start_of(memory) + offset, addresses_.memories[memory] + offset,
                           size);
  }
  images_.unbind(addresses_, &Memory::pointers_after);
}

void GpuEngine::queue_launch(std::size_t index) {
  const auto& [shape, arguments] = case_.launches[index];
  std::vector<cuda::LaunchAttribute> attributes;
  if (shape.cooperative) attributes.push_back({cuda::LaunchAttribute::kCooperative, {1}});
  if (const auto& size = shape.cluster) {
    attributes.push_back(
        {cuda::LaunchAttribute::kClusterDimension, {(*size)[0], (*size)[1], (*size)[2]}});
  }
  std::vector<void*> pointers;
  pointers.reserve(arguments.size());
  for (const auto argument : arguments) pointers.push_back(arguments_[argument].data());
  const cuda::LaunchConfig config{shape.grid,           shape.block,
                                  shape.dynamic_shared, nullptr,
                                  attributes.data(),    static_cast<unsigned>(attributes.size())};
  driver_.launch(&config, module_.function(index), pointers.data(), nullptr);
}

void GpuEngine::queue_launches() {
  for (std::size_t index = 0; index < case_.launches.size(); ++index) queue_launch(index);
}

void GpuEngine::run() {
  prepare_run();
  queue_launches();
  driver_.synchronize();
  conclude_run();
}

std::optional<std::vector<GpuEngine::Region>> GpuEngine::changing_regions() const {
  constexpr std::size_t kMostSpans = 64;
  if (textures_.has_surface()) return std::nullopt;
  std::vector<Region> regions;
  for (const auto& [symbol, variable] : module_.variables()) {
    // Copying the variables that do not change too would fill the queue.
    std::string now(variable.initial.size(), '\0');
    driver_.copy_to_host(now.data(), variable.address, now.size());
    if (now != variable.initial || std::ranges::count(variables_, symbol) > 0)
      regions.push_back({"variable " + symbol, variable.address, now.size()});
  }
  std::set<std::size_t> memories;
  for (std::size_t index = 0; index < case_.buffers.size(); ++index) {
    const Buffer& buffer = case_.buffers[index];
    if (buffer.role == Role::kIn || buffer.is_poisoned() || !buffer.symbol.empty() ||
        buffer.count == 0)
      continue;
    if (!buffer.memory) {
      regions.push_back({buffer.name, addresses_.buffers[index], buffer.bytes()});
    } else if (case_.memories[*buffer.memory].symbol.empty()) {
      memories.insert(*buffer.memory);
    }
  }
  std::size_t spans = 0;
  for (const std::size_t memory : memories) {
    for (const auto [offset, size] : images_.spans_of(memory)) {
      if (++spans > kMostSpans) return std::nullopt;
      regions.push_back({fmt::format("{} from {}", case_.memories[memory].name, offset),
                         addresses_.memories[memory] + offset, static_cast<std::size_t>(size)});
    }
  }
  return regions;
}

}  // namespace ptxgate::gpu
