#include "sim/textures/channels.hpp"

#include <cmath>

#include "sim/numerics/float_formats.hpp"

namespace ptxgate::sim {
namespace {

Channel::Kind channel_kind(const Texture& texture, unsigned index) {
  using enum Channel::Kind;
  const ArrayShape& shape = texture.shape;
  if (shape.format == TexelFormat::kFloat) return kFloat;
  if (shape.format == TexelFormat::kHalf) return kHalf;
  const std::uint32_t flags = texture.sampling.flags;
  if (channel_bytes(shape.format) == 4 || (flags & Sampling::kAsInteger) != 0) return kInteger;
  // The last of several channels is opacity.
  const bool is_colour = index == 0 || index + 1 < shape.channels;
  const bool is_srgb = shape.format == TexelFormat::kU8 && (flags & Sampling::kSrgb) != 0;
  return is_srgb && is_colour ? kSrgb : kNormalised;
}

/// The colour first loses all but 4 bits more than the channel has. Halfway cases go towards zero.
std::uint32_t normalised_border(const Channel& channel, double colour) {
  const double steps = 16 * (channel.one() + 1.0);
  const double least = channel.type.is_signed ? -1 : 0;
  const double kept = std::isnan(colour) ? 0 : std::trunc(std::clamp(colour, least, 1.0) * steps);
  const double size = std::ceil((std::abs(kept) / steps * channel.one()) - 0.5);
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(std::copysign(size, kept)));
}

std::uint32_t srgb_border(double colour) {
  const double light = unit_clamped(colour);
  const double coded =
      light <= 0.0031308 ? 12.92 * light : (1.055 * std::pow(light, 1 / 2.4)) - 0.055;
  return static_cast<std::uint32_t>(std::lround(255 * coded));
}

}  // namespace

Channel::Channel(const Texture& texture, unsigned index)
    : kind(channel_kind(texture, index)),
      type{static_cast<std::uint8_t>(8 * channel_bytes(texture.shape.format)), 1,
           texture.shape.format == TexelFormat::kS8 || texture.shape.format == TexelFormat::kS16} {}

std::uint32_t border_texel(const Texture& texture, unsigned index) {
  const Channel channel(texture, index);
  const float colour = texture.sampling.border.at(index);
  const auto bits = std::bit_cast<std::uint32_t>(colour);
  switch (channel.kind) {
    case Channel::Kind::kNormalised: return normalised_border(channel, colour);
    case Channel::Kind::kSrgb: return srgb_border(colour);
    case Channel::Kind::kHalf:
      if (std::isnan(colour)) return (bits >> 16U & 0x8000U) | 0x7E00U | (bits >> 13U & 0x3FFU);
      return low_half(float_bits(kF16, colour, Rounding::kZero));
    default: return low_half(channel.type.extended(bits));
  }
}

const std::array<SrgbValue, 256>& srgb_values() {
  static const auto kValues = [] {
    // The exponent steps up at these texels, a little before the value needs it to.
    constexpr std::array kSteps{32, 48, 64, 96, 136, 184, 248};
    std::array<SrgbValue, 256> values{};
    for (int texel = 0; texel < 256; ++texel) {
      const double coded = texel / 255.0;
      const double light =
          coded <= 0.04045 ? coded / 12.92 : std::pow((coded + 0.055) / 1.055, 2.4);
      const int exponent = static_cast<int>(std::ranges::upper_bound(kSteps, texel) - kSteps.end());
      const double kept = std::ldexp(std::round(std::ldexp(light, 7 - exponent)), exponent - 7);
      values.at(texel) = {static_cast<float>(kept), exponent};
    }
    return values;
  }();
  return kValues;
}

float widened_half(std::uint32_t bits) {
  const std::uint32_t shifted = (bits & 0x7FFFU) << 13U;
  const std::uint32_t magnitude =
      (bits & 0x7C00U) == 0x7C00U
          ? shifted | 0x7F800000U
          : std::bit_cast<std::uint32_t>(std::bit_cast<float>(shifted) * 0x1p112F);
  return std::bit_cast<float>(magnitude | (bits & 0x8000U) << 16U);
}

void convert_texels(const Channel& channel, Row& texels) {
  const auto convert = [&](auto value_of) {
    for (std::uint32_t& texel : texels) texel = std::bit_cast<std::uint32_t>(value_of(texel));
  };
  if (channel.kind == Channel::Kind::kHalf) convert(widened_half);
  if (channel.kind == Channel::Kind::kSrgb)
    convert([&values = srgb_values()](std::uint32_t texel) { return values[texel % 256].value; });
  if (channel.kind == Channel::Kind::kNormalised) {
    convert([one = channel.one()](std::uint32_t texel) {
      return static_cast<float>(std::max(static_cast<std::int32_t>(texel), -one)) /
             static_cast<float>(one);
    });
  }
}

}  // namespace ptxgate::sim
