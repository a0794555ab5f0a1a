#pragma once

#include "sim/textures/taps.hpp"

// From the bits of texels to the results of a fetch.
namespace ptxgate::sim {

/// How to load one channel.
Type channel_type(TexelFormat format);

/// Whether a fetch gives floats.
bool gives_floats(const Texture& texture);

/// One channel of one tap.
void convert_channel(const Texture& texture, unsigned channel, const Tap& tap, const Row& texels,
                     Row& results);

/// The weighted sum of one channel of all taps.
void blend_channel(const Texture& texture, unsigned channel, std::span<const Tap> taps,
                   std::span<const Row> texels, Mask lanes, Row& results);

}  // namespace ptxgate::sim
