#pragma once

#include <cstdint>

namespace ptxgate::sim {

enum class VectorWidth : std::uint8_t {
  kLeast,   ///< What every processor of this kind has: NEON, or else one lane at a time.
  kMedium,  ///< AVX2.
  kWidest,  ///< AVX-512.
};

/// Highway's own library could say this too, but it calibrates a timer whenever a process starts.
VectorWidth widest_vectors();

/// The widest, unless a test or a benchmark has asked for narrower ones. Call `use_vectors` only
/// while no device exists.
VectorWidth vectors_in_use();
void use_vectors(VectorWidth width);

}  // namespace ptxgate::sim
