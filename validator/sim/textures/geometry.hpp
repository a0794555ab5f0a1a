#pragma once

#include "arch/texture.hpp"
#include "sim/types.hpp"

namespace ptxgate::sim {

/// How an instruction addresses texels.
enum class Geometry : std::uint8_t { k1d, k2d, k3d, kCube, kLines, kLayers, kCubes, kNone };

constexpr bool is_layered(Geometry geometry) {
  return geometry >= Geometry::kLines;
}

constexpr bool is_cube(Geometry geometry) {
  return geometry == Geometry::kCube || geometry == Geometry::kCubes;
}

/// Not counting the layer.
constexpr unsigned coordinates_in(Geometry geometry) {
  if (geometry == Geometry::k1d || geometry == Geometry::kLines) return 1;
  return geometry == Geometry::k2d || geometry == Geometry::kLayers ? 2 : 3;
}

/// The one that is meant for this shape.
constexpr Geometry geometry_of(const ArrayShape& shape) {
  const bool has_layers = (shape.flags & ArrayShape::kLayered) != 0;
  if ((shape.flags & ArrayShape::kCubemap) != 0)
    return has_layers ? Geometry::kCubes : Geometry::kCube;
  if (has_layers) return shape.height == 0 ? Geometry::kLines : Geometry::kLayers;
  if (shape.depth != 0) return Geometry::k3d;
  return shape.height == 0 ? Geometry::k1d : Geometry::k2d;
}

/// Where the texels of one level lie. The third axis counts slices, layers or faces.
struct TexelGrid {
  Word start;
  std::array<std::int32_t, 3> sizes;
  std::uint32_t texel_bytes;
  std::uint32_t pitch;

  TexelGrid(const Texture& texture, unsigned level) : start(texture.texels.at(level)) {
    const ArrayShape shape = texture.shape.at_level(level);
    const bool is_pitched = texture.resource == Texture::Resource::kPitched;
    texel_bytes = shape.texel_bytes();
    pitch = low_half(is_pitched ? texture.pitch : shape.row_bytes());
    sizes = {static_cast<std::int32_t>(shape.width), static_cast<std::int32_t>(shape.rows()),
             static_cast<std::int32_t>(shape.layers())};
  }

  Word address_of(std::uint32_t byte, std::uint32_t y, std::uint32_t z) const {
    const std::uint32_t row = (z * sizes[1]) + y;
    return start + (Word{row} * pitch) + byte;
  }
};

}  // namespace ptxgate::sim
