#pragma once

#include "sim/textures/geometry.hpp"

// From coordinates to the indices of texels, one axis at a time.
namespace ptxgate::sim {

using TexelIndices = std::array<std::int32_t, kLanes>;

struct TextureAxis {
  std::int32_t size;
  Sampling::Edge edge;
  bool is_indexed;           ///< The coordinates are integers.
  unsigned normalised_bits;  ///< The bits of fraction that a normalised coordinate keeps, or 0.
  bool is_linear;
  unsigned offset_bits;  ///< How many bits of an offset count.
};

/// The texels on each side of a coordinate, and the weight of the second. With a border they may
/// lie outside. Unless the axis is linear, there is only the first.
struct AxisCell {
  std::array<TexelIndices, 2> sides;
  Row fraction;
};

void find_cell(TextureAxis axis, const Row& coordinates, const Row& offsets, AxisCell& cell);

}  // namespace ptxgate::sim
