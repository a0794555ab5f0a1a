#pragma once

#include "sim/textures/taps.hpp"

// From the bits of texels to the results of a fetch.
namespace ptxgate::sim {

/// What the bits of one channel mean.
struct Channel {
  enum class Kind : std::uint8_t { kInteger, kNormalised, kSrgb, kHalf, kFloat };

  Kind kind;
  Type type;  ///< As which it is loaded.

  Channel(const Texture& texture, unsigned index);

  /// The bits that stand for 1 in a normalised channel.
  std::int32_t one() const {
    return static_cast<std::int32_t>(low_bits(type.bits - (type.is_signed ? 1 : 0)));
  }
};

/// A border's colour acts as a texel of the texture's own format.
std::uint32_t border_texel(const Texture& texture, unsigned index);

/// The result for a texel that is not filtered.
void convert_texels(const Channel& channel, Row& texels);

/// An sRGB texel as the filter takes it: 8 bits, of which the first has the weight 2^exponent.
struct SrgbValue {
  float value;
  int exponent;
};

const std::array<SrgbValue, 256>& srgb_values();

/// It keeps the bits of a NaN.
float widened_half(std::uint32_t bits);

/// The filter adds a slice of taps at a time.
struct TapGroups {
  std::span<const Tap> all;
  unsigned slice;
};

/// The weighted sum of one channel, given a row of texels for each tap.
void filter_texels(const Channel& channel, const TapGroups& taps, std::span<const Row> texels,
                   Mask lanes, Row& results);

}  // namespace ptxgate::sim
