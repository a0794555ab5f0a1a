#include "runtime/calls/copy_parameters.hpp"

#include <fmt/format.h>

#include "runtime/calls/arrays.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/modules.hpp"

namespace ptxgate::runtime {
namespace {

using abi::CopyKind, abi::MemoryType;

void require_copy_kind(CopyKind kind) {
  require(kind >= CopyKind::kHostToHost && kind <= CopyKind::kDefault,
          Error::kInvalidCopyDirection);
}

MemoryType source_type(CopyKind kind) {
  if (kind == CopyKind::kDefault) return MemoryType::kUnified;
  return kind >= CopyKind::kDeviceToHost ? MemoryType::kDevice : MemoryType::kHost;
}

MemoryType destination_type(CopyKind kind) {
  if (kind == CopyKind::kDefault) return MemoryType::kUnified;
  const bool is_device = kind == CopyKind::kHostToDevice || kind == CopyKind::kDeviceToDevice;
  return is_device ? MemoryType::kDevice : MemoryType::kHost;
}

void check_copy_side(MemoryType type, Address address) {
  require(address != 0);
  if (type == MemoryType::kDevice && block_at(address) == nullptr) {
    fail(Error::kInvalidValue, "what it names as the device's memory is in no allocation");
  }
}

Address place_in_symbol(const void* symbol, Word bytes, Word offset) {
  const Extent variable = find_symbol(symbol);
  if (!Extent{0, variable.size}.holds(offset, bytes)) {
    fail(Error::kInvalidValue, fmt::format("{} bytes at offset {} do not fit a variable of {}",
                                           bytes, offset, variable.size));
  }
  return variable.offset + offset;
}

Pitched place_of(const abi::DriverCopy3D::Side& side, abi::Triple size) {
  const auto [x, y, z] = side.position;
  require(side.type >= MemoryType::kHost && side.type <= MemoryType::kUnified);
  if (side.type == MemoryType::kArray) {
    require(side.array != 0);
    return place_in(*find_array(side.array), {x, y, z}, {size.x, size.y, size.z});
  }
  const Address start = side.type == MemoryType::kHost ? side.host : side.device;
  check_copy_side(side.type, start);
  const Word pitch = side.pitch != 0 ? side.pitch : size.x;
  const Word height = side.height != 0 ? side.height : size.y;
  if (side.pitch != 0 || size.y > 1 || size.z > 1) require(Extent{0, pitch}.holds(x, size.x));
  if (side.height != 0 || size.z > 1) require(Extent{0, height}.holds(y, size.y));
  return {start + (((z * height) + y) * pitch) + x, pitch, pitch * height};
}

/// If either side is an array, the runtime counts widths and positions on both in its texels.
Word unit_of(const abi::CopySide& side) {
  return side.array != 0 ? find_array(side.array)->shape.texel_bytes() : 1;
}

abi::DriverCopy3D::Side driver_side(const abi::CopySide& side, MemoryType type, abi::Triple size,
                                    Word unit) {
  const abi::Triple position{side.position.x * unit, side.position.y, side.position.z};
  if (side.array != 0)
    return {.position = position, .type = MemoryType::kArray, .array = side.array};
  const abi::PitchedPointer& pointer = side.pointer;
  if (size.y > 1 || size.z > 1) require(size.x <= pointer.pitch, Error::kInvalidPitch);
  if (size.z > 1) require(size.y <= pointer.height, Error::kInvalidPitch);
  return {position, 0, type, pointer.start, pointer.start, 0, 0, pointer.pitch, pointer.height};
}

}  // namespace

void check_direction(CopyKind kind, Address to, Address from) {
  require_copy_kind(kind);
  check_copy_side(destination_type(kind), to);
  check_copy_side(source_type(kind), from);
}

Copy linear_copy(Address to, Address from, Word bytes, CopyKind kind) {
  if (bytes != 0) check_direction(kind, to, from);
  return {{to, bytes, bytes}, {from, bytes, bytes}, bytes};
}

Copy copy_to_symbol(const void* symbol, Address from, Word bytes, Word offset, CopyKind kind) {
  if (bytes == 0) return {};
  const Address to = place_in_symbol(symbol, bytes, offset);
  require(destination_type(kind) != MemoryType::kHost, Error::kInvalidCopyDirection);
  return linear_copy(to, from, bytes, kind);
}

Copy copy_from_symbol(Address to, const void* symbol, Word bytes, Word offset, CopyKind kind) {
  if (bytes == 0) return {};
  const Address from = place_in_symbol(symbol, bytes, offset);
  require(source_type(kind) != MemoryType::kHost, Error::kInvalidCopyDirection);
  return linear_copy(to, from, bytes, kind);
}

Copy copy_of(const abi::Copy3D& parameters) {
  const auto& [from, to, extent, kind] = parameters;
  require_copy_kind(kind);
  if (extent.x == 0 || extent.y == 0 || extent.z == 0) return {};
  for (const auto* side : {&from, &to}) require((side->array == 0) != (side->pointer.start == 0));
  require(from.array == 0 || to.array == 0 || unit_of(from) == unit_of(to));
  require((from.array == 0 || source_type(kind) != MemoryType::kHost) &&
          (to.array == 0 || kind != CopyKind::kDeviceToHost));
  const Word unit = std::max(unit_of(from), unit_of(to));
  const abi::Triple size{extent.x * unit, extent.y, extent.z};
  return copy_of(abi::DriverCopy3D{driver_side(from, source_type(kind), extent, unit),
                                   driver_side(to, destination_type(kind), extent, unit), size});
}

Copy copy_of(const abi::DriverCopy2D& parameters) {
  const auto widened = [](const abi::DriverCopy2D::Side& side) -> abi::DriverCopy3D::Side {
    return {{side.x, side.y, 0}, 0, side.type, side.host, side.device, side.array, 0, side.pitch};
  };
  return copy_of(abi::DriverCopy3D{
      widened(parameters.from), widened(parameters.to), {parameters.width, parameters.height, 1}});
}

Copy copy_of(const abi::DriverCopy3D& parameters) {
  const auto& [from, to, size] = parameters;
  if (size.x == 0 || size.y == 0 || size.z == 0) return {};
  return {place_of(to, size), place_of(from, size), size.x, size.y, size.z};
}

Fill fill_of(const abi::FillParameters& parameters) {
  const auto& [start, pitch, value, unit, width, height] = parameters;
  require(unit == 1 || unit == 2 || unit == 4);
  const auto kept = static_cast<std::uint32_t>(value & sim::low_bits(unit * 8));
  if (width == 0 || height == 0) return {{start}, kept, unit, width, height};
  require(start % unit == 0 && width <= UINT64_MAX / unit);
  if (height > 1) require(pitch % unit == 0 && width * unit <= pitch);
  const Word row_pitch = height > 1 ? pitch : width * unit;
  return {{start, row_pitch, row_pitch * height}, kept, unit, width, height};
}

}  // namespace ptxgate::runtime
