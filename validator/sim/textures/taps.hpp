#pragma once

#include <span>

#include "sim/textures/geometry.hpp"

// Which texels the fetches of a warp read, and with what weights. NVIDIA documents only that
// weights have 8 bits. The rest of this folder's arithmetic was fitted to the answers of an H100.
namespace ptxgate::sim {

/// Weights, and the fractions of coordinates and levels, are in 256ths.
constexpr unsigned kWeightBits = 8;
constexpr std::uint32_t kWholeWeight = 1U << kWeightBits;

enum class LevelFrom : std::uint8_t { kNothing, kOperand, kGradients };

/// The operands of an instruction.
struct Lookup {
  Geometry geometry;
  LevelFrom level_from;
  bool is_indexed;                  ///< The coordinates are integers.
  bool gathers;                     ///< Four texels are wanted, whatever the filter is.
  std::array<const Row*, 4> place;  ///< x, y, z and the layer.
  std::array<const Row*, 3> offsets;
  /// The gradient along x and then that along y, or else the level.
  std::array<const Row*, 6> slopes;
};

/// One texel for each lane.
struct Tap {
  Row low;  ///< Of the address.
  Row high;
  Row weight;
  Mask lanes;    ///< Those that read it. A weight can be rounded to 0 and still let a NaN in.
  Mask outside;  ///< Those of them that get the border's colour.
};

/// The corners of a cell of texels, with x changing fastest, in one level and then in the next.
struct Taps {
  static constexpr unsigned kMost = 16;

  std::array<Tap, kMost> all;
  unsigned count;
  unsigned corners;  ///< In each level.
  bool is_filtered;  ///< The texels go through the filter, even where one has all the weight.
  Mask blank;        ///< The lanes that read nothing, and get zeros.
};

/// Whether the instruction's geometry is of the same family as the texture's. If not, it reads
/// zeros.
bool can_look_up(const Texture& texture, const Lookup& lookup);

void find_taps(const Texture& texture, const Lookup& lookup, Mask lanes, Taps& taps);

/// The level of a mipmap for one lane whose coordinates are floats, in 256ths.
std::uint32_t level_of(const Texture& texture, const Lookup& lookup, unsigned lane);

inline float float_in(const Row* row, unsigned lane) {
  return std::bit_cast<float>((*row)[lane]);
}

}  // namespace ptxgate::sim
