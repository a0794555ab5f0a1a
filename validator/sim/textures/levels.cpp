#include <cmath>

#include "sim/textures/taps.hpp"

namespace ptxgate::sim {

std::uint32_t level_of(const Texture& texture, const Lookup& lookup, unsigned lane) {
  const Sampling& sampling = texture.sampling;
  float level = lookup.level_from == LevelFrom::kOperand ? float_in(lookup.slopes[0], lane) : 0;
  if (lookup.level_from == LevelFrom::kGradients) {
    const TexelGrid grid(texture, 0);
    const auto length = [&](unsigned first) {
      const auto part = [&](unsigned axis) {
        return float_in(lookup.slopes[first + axis], lane) * static_cast<float>(grid.sizes[axis]);
      };
      return std::hypot(part(0), part(1), part(2));
    };
    level = std::log2(std::max(length(0), length(3)));
  }
  level = std::fmin(std::fmax(level + sampling.level_bias, sampling.least_level),
                    sampling.greatest_level);
  level = std::fmin(std::fmax(level, 0.0F), static_cast<float>(texture.levels - 1));
  const auto fixed = static_cast<std::uint32_t>(level * kWholeWeight);
  if (sampling.level_filter == Sampling::Filter::kLinear) return fixed;
  return (fixed + (kWholeWeight / 2)) / kWholeWeight * kWholeWeight;
}

}  // namespace ptxgate::sim
