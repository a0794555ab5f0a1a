#pragma once

#include <array>
#include <cstdint>

namespace ptxgate::sim {

constexpr std::int32_t kFaces = 6;

/// A point on a cubemap. Its coordinates go from 0 to 1.
struct FacePoint {
  std::int32_t face;
  float x;
  float y;
};

FacePoint face_point(std::array<float, 3> direction);

/// For x, y and a face, of which one coordinate lies just outside: the texel on the next face.
std::array<std::int32_t, 3> across_seam(std::array<std::int32_t, 3> texel, std::int32_t size);

}  // namespace ptxgate::sim
