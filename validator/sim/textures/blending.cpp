#include "sim/textures/blending.hpp"

#include <cmath>

#include "sim/numerics/float_formats.hpp"

namespace ptxgate::sim {
namespace {

float texel_value(const Texture& texture, unsigned channel, const Tap& tap, const Row& texels,
                  unsigned lane) {
  if (has_lane(tap.outside, lane)) return texture.sampling.border.at(channel);
  const Type type = channel_type(texture.shape.format);
  const std::uint32_t bits = texels[lane];
  if (texture.shape.format == TexelFormat::kHalf)
    return static_cast<float>(float_value(kF16, bits));
  if (type.bits == 32) return std::bit_cast<float>(bits);
  return std::max(static_cast<float>(static_cast<std::int32_t>(bits)) /
                      static_cast<float>(low_bits(type.bits - (type.is_signed ? 1 : 0))),
                  -1.0F);
}

}  // namespace

Type channel_type(TexelFormat format) {
  return {static_cast<std::uint8_t>(8 * channel_bytes(format)), 1,
          format == TexelFormat::kS8 || format == TexelFormat::kS16};
}

bool gives_floats(const Texture& texture) {
  const TexelFormat format = texture.shape.format;
  return format >= TexelFormat::kHalf ||
         (channel_bytes(format) < 4 && (texture.sampling.flags & Sampling::kAsInteger) == 0);
}

void convert_channel(const Texture& texture, unsigned channel, const Tap& tap, const Row& texels,
                     Row& results) {
  results = texels;
  const bool is_kept = !gives_floats(texture) || texture.shape.format == TexelFormat::kFloat;
  for (const unsigned lane : Lanes{is_kept ? tap.outside : tap.lanes})
    results[lane] = std::bit_cast<std::uint32_t>(texel_value(texture, channel, tap, texels, lane));
}

void blend_channel(const Texture& texture, unsigned channel, std::span<const Tap> taps,
                   std::span<const Row> texels, Mask lanes, Row& results) {
  results = {};
  for (const unsigned lane : Lanes{lanes}) {
    double sum = 0;
    for (std::size_t index = 0; index < taps.size(); ++index) {
      if (has_lane(taps[index].lanes, lane))
        sum += double{texel_value(texture, channel, taps[index], texels[index], lane)} *
               taps[index].weight[lane];
    }
    results[lane] = std::bit_cast<std::uint32_t>(static_cast<float>(sum / kWholeWeight));
  }
}

}  // namespace ptxgate::sim
