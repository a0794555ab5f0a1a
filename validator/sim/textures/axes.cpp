#include "sim/textures/axes.hpp"

#include <cmath>

namespace ptxgate::sim {
namespace {

using AxisEdge = Sampling::Edge;

/// Takes a float within 2^30 of 0.
std::int32_t rounded_down(float value) {
  const auto whole = static_cast<std::int32_t>(value);
  return whole - (value < static_cast<float>(whole) ? 1 : 0);
}

/// A subnormal counts as 0, and so does a NaN.
float limited_coordinate(std::uint32_t bits, float limit) {
  const auto value = std::bit_cast<float>(bits);
  return std::abs(value) >= 0x1p-126F ? std::max(std::min(value, limit), -limit) : 0;
}

/// In 512ths of a texel, rounded down. Those that lie far outside may come closer.
void fix_coordinates(const TextureAxis& axis, const Row& coordinates, TexelIndices& fixed) {
  if (!axis.is_normalised) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      fixed[lane] = rounded_down(limited_coordinate(coordinates[lane], 0x1p20F) * 512);
    return;
  }
  // A normalised coordinate loses its low bits before it is scaled.
  const unsigned bits = axis.size > 8192 ? 22 : 21;
  const bool repeats = axis.edge == AxisEdge::kWrap || axis.edge == AxisEdge::kMirror;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    float place = limited_coordinate(coordinates[lane], repeats ? 0x1p25F : 16);
    if (repeats) place -= static_cast<float>(static_cast<std::int32_t>(place) / 2 * 2);
    const std::int64_t steps = rounded_down(place * static_cast<float>(1U << bits));
    fixed[lane] = static_cast<std::int32_t>(steps * axis.size >> (bits - 9));
  }
}

void bring_inside(const TextureAxis& axis, TexelIndices& indices) {
  if (axis.edge == AxisEdge::kBorder) return;
  const std::int32_t size = axis.size;
  if (axis.edge == AxisEdge::kClamp) {
    for (std::int32_t& index : indices) index = std::max(std::min(index, size - 1), 0);
    return;
  }
  const std::int32_t period = axis.edge == AxisEdge::kWrap ? size : 2 * size;
  for (std::int32_t& index : indices) {
    if (index < 0 || index >= period) index %= period;
    if (index < 0) index += period;
    if (index >= size) index = period - 1 - index;
  }
}

}  // namespace

void find_cell(const TextureAxis& axis, const Row& coordinates, const Row& offsets,
               AxisCell& cell) {
  auto& [first, second] = cell.sides;
  if (axis.is_indexed) {
    first = std::bit_cast<TexelIndices>(coordinates);
  } else {
    TexelIndices fixed;
    fix_coordinates(axis, coordinates, fixed);
    // A filter starts half a texel earlier, and rounds to the nearest 256th.
    const std::int32_t start = axis.is_linear ? 255 : 0;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      first[lane] = (fixed[lane] - start) >> 9;
      cell.fraction[lane] = ((fixed[lane] - start) >> 1) & 0xFF;
    }
  }
  const unsigned unused = 32 - axis.offset_bits;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const std::uint32_t offset = static_cast<std::int32_t>(offsets[lane] << unused) >> unused;
    first[lane] = static_cast<std::int32_t>(first[lane] + offset);
  }
  if (axis.is_linear) {
    const bool clamps = axis.edge == AxisEdge::kClamp;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      second[lane] = first[lane] + 1;
      const bool is_past = clamps && (first[lane] < 0 || second[lane] >= axis.size);
      cell.fraction[lane] = is_past ? 0 : cell.fraction[lane];
    }
    bring_inside(axis, second);
  }
  bring_inside(axis, first);
}

}  // namespace ptxgate::sim
