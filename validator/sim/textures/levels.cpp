#include <cmath>

#include "sim/finding.hpp"
#include "sim/textures/taps.hpp"

namespace ptxgate::sim {
namespace {

using Gradient = std::array<float, 3>;

constexpr std::int32_t kFarthestLevel = 256 * kWholeWeight;

std::int32_t fixed_level(float level) {
  constexpr auto kFarthest = static_cast<float>(kFarthestLevel);
  if (std::isnan(level)) return 0;
  return static_cast<std::int32_t>(std::clamp(level * kWholeWeight, -kFarthest, kFarthest));
}

/// Lengths are computed with 9 bits of fraction.
float coarse(float value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) >> 14U << 14U);
}

/// The GPU takes no square root.
float rough_length(Gradient gradient) {
  for (float& part : gradient) part = std::abs(part);
  std::ranges::sort(gradient);
  return gradient[2] + (gradient[1] * 0.34375F) + (gradient[0] * 0.25F);
}

/// The GPU has a table for the first 8 bits of the fraction. It holds the logarithm of the middle
/// of each step, rounded to the nearest but for a few entries.
std::int32_t fixed_log2(float length) {
  constexpr std::array<std::uint32_t, 14> kRoundedDown{0,   61,  86,  108, 109, 110, 111,
                                                       115, 116, 117, 141, 162, 170, 255};
  const auto bits = std::bit_cast<std::uint32_t>(length);
  const std::uint32_t step = bits >> 15U & 0xFFU;
  const auto fraction = static_cast<int>(std::lround(256 * std::log2(1 + ((step + 0.5) / 256))));
  return (256 * (static_cast<int>(bits >> 23U) - 127)) + fraction -
         (std::ranges::binary_search(kRoundedDown, step) ? 1 : 0);
}

/// The longest step counts: along x, along y or, divided by about the root of 2, along a diagonal.
std::int32_t level_by_gradients(const Texture& texture, const Lookup& lookup, unsigned lane) {
  if (is_cube(lookup.geometry)) unsupported("gradients on a mipmapped cubemap");
  const TexelGrid grid(texture, 0);
  std::array<Gradient, 4> steps{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto in_texels = [&](unsigned index) {
      constexpr float kSteepest = 0x1p30F;
      const float slope = float_in(lookup.slopes.at(index), lane);
      if (std::isnan(slope)) return 0.0F;
      return coarse(std::clamp(slope, -kSteepest, kSteepest) *
                    static_cast<float>(grid.sizes.at(axis)));
    };
    const float x = steps[0].at(axis) = in_texels(axis);
    const float y = steps[1].at(axis) = in_texels(3 + axis);
    steps[2].at(axis) = coarse(coarse(x + y) * 0.6875F);
    steps[3].at(axis) = coarse(coarse(x - y) * 0.6875F);
  }
  float longest = 0;
  for (const Gradient& step : steps) longest = std::max(longest, rough_length(step));
  return fixed_log2(longest);
}

}  // namespace

std::uint32_t level_of(const Texture& texture, const Lookup& lookup, unsigned lane) {
  const Sampling& sampling = texture.sampling;
  std::int32_t level = 0;
  if (lookup.level_from != LevelFrom::kNothing) {
    level = lookup.level_from == LevelFrom::kOperand ? fixed_level(float_in(lookup.slopes[0], lane))
                                                     : level_by_gradients(texture, lookup, lane);
    level += fixed_level(sampling.level_bias);
  }
  level = std::max({std::min(level, fixed_level(sampling.greatest_level)),
                    fixed_level(sampling.least_level), 0});
  const auto kept = std::min<std::uint32_t>(level, (texture.levels - 1) * kWholeWeight);
  if (sampling.level_filter == Sampling::Filter::kLinear) return kept;
  return (kept + (kWholeWeight / 2)) / kWholeWeight * kWholeWeight;
}

}  // namespace ptxgate::sim
