#include "sim/textures/axes.hpp"

namespace ptxgate::sim {
namespace {

using AxisEdge = Sampling::Edge;

/// Takes a float within 2^30 of 0.
std::int32_t rounded_down(float value) {
  const auto whole = static_cast<std::int32_t>(value);
  return whole - std::int32_t{value < static_cast<float>(whole)};
}

/// A subnormal counts as 0, and so does a NaN.
float limited_coordinate(std::int32_t bits, float limit) {
  const std::int32_t size = bits & 0x7FFFFFFF;
  const std::int32_t counts = -(std::int32_t{size >= 0x800000} & std::int32_t{size <= 0x7F800000});
  return std::bit_cast<float>((std::min(size, std::bit_cast<std::int32_t>(limit)) | (bits ^ size)) &
                              counts);
}

/// In 512ths of a texel, rounded down. Those that lie far outside may come closer.
TexelIndices fixed_coordinates(TextureAxis axis, const Row& coordinates) {
  auto fixed = std::bit_cast<TexelIndices>(coordinates);
  const unsigned bits = axis.normalised_bits;
  if (bits == 0) {
    for (std::int32_t& each : fixed) each = rounded_down(limited_coordinate(each, 0x1p20F) * 512);
    return fixed;
  }
  const auto scale = static_cast<float>(1U << bits);
  if (axis.edge == AxisEdge::kWrap || axis.edge == AxisEdge::kMirror) {
    const std::int32_t period = (axis.edge == AxisEdge::kWrap ? 1 : 2) << bits;
    for (std::int32_t& each : fixed) {
      const float place = limited_coordinate(each, 0x1p25F);
      const std::int32_t periods = static_cast<std::int32_t>(place) / 2 * 2;
      each = rounded_down((place - static_cast<float>(periods)) * scale) & (period - 1);
    }
  } else {
    for (std::int32_t& each : fixed) each = rounded_down(limited_coordinate(each, 16) * scale);
  }
  for (std::int32_t& each : fixed)
    each = static_cast<std::int32_t>(std::int64_t{each} * axis.size >> (bits - 9));
  return fixed;
}

void bring_inside(TextureAxis axis, TexelIndices& indices) {
  if (axis.edge == AxisEdge::kBorder) return;
  const std::int32_t size = axis.size;
  if (axis.edge == AxisEdge::kClamp) {
    for (std::int32_t& index : indices) index = std::max(std::min(index, size - 1), 0);
    return;
  }
  std::int32_t signs = 0;
  for (const std::int32_t index : indices) signs |= index | (size - 1 - index);
  if (signs >= 0) return;
  const std::int32_t period = axis.edge == AxisEdge::kWrap ? size : 2 * size;
  for (std::int32_t& index : indices) {
    if (index < 0 || index >= period) index %= period;
    if (index < 0) index += period;
    if (index >= size) index = period - 1 - index;
  }
}

}  // namespace

void find_cell(TextureAxis axis, const Row& coordinates, const Row& offsets, AxisCell& cell) {
  auto first = std::bit_cast<TexelIndices>(coordinates);
  if (!axis.is_indexed) {
    first = fixed_coordinates(axis, coordinates);
    // A filter starts half a texel earlier, and rounds to the nearest 256th.
    const std::int32_t start = axis.is_linear ? 255 : 0;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      cell.fraction[lane] = ((first[lane] - start) >> 1) & 0xFF;
      first[lane] = (first[lane] - start) >> 9;
    }
  }
  const unsigned unused = 32 - axis.offset_bits;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const std::uint32_t offset = static_cast<std::int32_t>(offsets[lane] << unused) >> unused;
    first[lane] = static_cast<std::int32_t>(first[lane] + offset);
  }
  if (axis.is_linear) {
    for (unsigned lane = 0; lane < kLanes; ++lane) cell.sides[1][lane] = first[lane] + 1;
    bring_inside(axis, cell.sides[1]);
  }
  bring_inside(axis, first);
  cell.sides[0] = first;
  if (!axis.is_linear || axis.edge != AxisEdge::kClamp) return;
  // Past the edge, the coordinate itself is clamped.
  for (unsigned lane = 0; lane < kLanes; ++lane)
    cell.fraction[lane] &= first[lane] == cell.sides[1][lane] ? 0 : 0xFF;
}

}  // namespace ptxgate::sim
