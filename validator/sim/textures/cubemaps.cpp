#include "sim/textures/cubemaps.hpp"

#include <algorithm>
#include <cmath>

namespace ptxgate::sim {
namespace {

/// The axes of space along which a face's x and y run, and their directions. Face n looks along
/// axis n / 2, and the odd ones look backwards.
struct FaceAxes {
  int x_axis;
  int x_sign;
  int y_axis;
  int y_sign;
};

constexpr std::array<FaceAxes, kFaces> kFaceAxes{
    {{2, -1, 1, -1}, {2, 1, 1, -1}, {0, 1, 2, 1}, {0, 1, 2, -1}, {0, 1, 1, -1}, {0, -1, 1, -1}}};

template <class Number>
std::int32_t face_towards(const std::array<Number, 3>& direction) {
  const auto [x, y, z] = direction;
  const int axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2
                   : std::abs(y) >= std::abs(x)                      ? 1
                                                                     : 0;
  return (2 * axis) + (direction.at(axis) < 0 ? 1 : 0);
}

}  // namespace

FacePoint face_point(std::array<float, 3> direction) {
  const std::int32_t face = face_towards(direction);
  const FaceAxes& axes = kFaceAxes.at(face);
  const double width = 2.0 * std::abs(direction.at(face / 2));
  const auto along = [&](int axis, int sign) {
    const double part = sign * double{direction.at(axis)} / width;
    return static_cast<float>(std::isnan(part) ? 0.5 : 0.5 + part);
  };
  return {face, along(axes.x_axis, axes.x_sign), along(axes.y_axis, axes.y_sign)};
}

std::array<std::int32_t, 3> across_seam(std::array<std::int32_t, 3> texel, std::int32_t size) {
  // The texel's centre in space, in half texels from the middle of the cube.
  const auto [x, y, face] = texel;
  const FaceAxes& from = kFaceAxes.at(face);
  std::array<std::int32_t, 3> centre{};
  centre.at(face / 2) = face % 2 == 0 ? size - 1 : 1 - size;
  centre.at(from.x_axis) = from.x_sign * ((2 * x) + 1 - size);
  centre.at(from.y_axis) = from.y_sign * ((2 * y) + 1 - size);
  const std::int32_t next = face_towards(centre);
  const FaceAxes& to = kFaceAxes.at(next);
  return {((to.x_sign * centre.at(to.x_axis)) + size - 1) / 2,
          ((to.y_sign * centre.at(to.y_axis)) + size - 1) / 2, next};
}

}  // namespace ptxgate::sim
