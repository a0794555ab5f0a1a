#include "runtime/calls/array_shapes.hpp"

#include <fmt/format.h>

#include "pose/properties.hpp"

namespace ptxgate::runtime {
namespace {

using ChannelKind = abi::ChannelFormat::Kind;

constexpr std::array<std::pair<TexelFormat, ChannelKind>, 8> kChannelKinds{
    {{TexelFormat::kU8, ChannelKind::kUnsigned},
     {TexelFormat::kU16, ChannelKind::kUnsigned},
     {TexelFormat::kU32, ChannelKind::kUnsigned},
     {TexelFormat::kS8, ChannelKind::kSigned},
     {TexelFormat::kS16, ChannelKind::kSigned},
     {TexelFormat::kS32, ChannelKind::kSigned},
     {TexelFormat::kHalf, ChannelKind::kFloat},
     {TexelFormat::kFloat, ChannelKind::kFloat}}};

/// NVIDIA numbers its compressed, planar, packed and normalised formats within these ranges.
bool is_special_format(ChannelKind kind) {
  return kind > ChannelKind::kNone && static_cast<int>(kind) < 0x40;
}

bool is_special_format(TexelFormat format) {
  return Extent{0x50, 0xb0}.holds(static_cast<Word>(format), 1);
}

[[noreturn]] void refuse_special_format() {
  not_modelled("compressed, planar, packed or normalised formats of texels");
}

/// The numbers of the attributes that limit the width, the height and the depth. 0 is none.
using SizeLimits = std::array<int, 3>;

SizeLimits size_limits_of(const ArrayShape& shape, bool is_mipmapped) {
  const bool is_layered = (shape.flags & ArrayShape::kLayered) != 0;
  if ((shape.flags & ArrayShape::kCubemap) != 0)
    return is_layered ? SizeLimits{53, 53, 54} : SizeLimits{52, 52};
  if (is_layered) return shape.height == 0 ? SizeLimits{42, 0, 43} : SizeLimits{27, 28, 29};
  if (shape.is_volume())
    return shape.depth > texture_limit(26) ? SizeLimits{47, 48, 49} : SizeLimits{24, 25, 26};
  if ((shape.flags & ArrayShape::kGather) != 0) return {45, 46};
  if (is_mipmapped) return shape.height == 0 ? SizeLimits{77} : SizeLimits{73, 74};
  return shape.height == 0 ? SizeLimits{21} : SizeLimits{22, 23};
}

SizeLimits surface_limits_of(const ArrayShape& shape) {
  if (shape.is_volume()) return {58, 59, 60};
  if (shape.depth != 0) return {};
  return shape.height == 0 ? SizeLimits{55} : SizeLimits{56, 57};
}

void check_array_size(const ArrayShape& shape, SizeLimits limits) {
  const std::array sizes{shape.width, shape.height, shape.depth};
  constexpr std::array kNames{"width", "height", "depth"};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (limits.at(axis) == 0) continue;
    if (const Word limit = texture_limit(limits.at(axis)); sizes.at(axis) > limit) {
      fail(Error::kInvalidValue, fmt::format("the array has a {} of {}; the limit is {}",
                                             kNames.at(axis), sizes.at(axis), limit));
    }
  }
}

}  // namespace

Word texture_limit(int attribute) {
  return pose::device_attribute(posed_gpu(), 0, attribute).value_or(0);
}

abi::ChannelFormat runtime_format(abi::DriverFormat texel) {
  abi::ChannelFormat channels{{}, ChannelKind::kNone};
  std::fill_n(channels.bits.begin(), texel.channels, 8 * channel_bytes(texel.format));
  for (const auto& [format, kind] : kChannelKinds) {
    if (format == texel.format) channels.kind = kind;
  }
  return channels;
}

abi::DriverFormat driver_format(const abi::ChannelFormat& channels) {
  if (is_special_format(channels.kind)) refuse_special_format();
  for (const auto& [format, kind] : kChannelKinds) {
    for (const unsigned count : {1, 2, 4}) {
      if (kind == channels.kind && runtime_format({format, count}).bits == channels.bits)
        return {format, count};
    }
  }
  fail(Error::kInvalidChannelDescriptor);
}

void check_texel_format(abi::DriverFormat texel) {
  if (is_special_format(texel.format)) refuse_special_format();
  require(channel_bytes(texel.format) != 0 && std::has_single_bit(texel.channels) &&
          texel.channels <= 4);
}

void check_array_shape(const ArrayShape& shape, bool is_mipmapped) {
  constexpr std::uint32_t kKnownFlags = 0x1ff;
  constexpr std::uint32_t kModelledFlags = 0x0f;
  check_texel_format({shape.format, shape.channels});
  require(shape.width != 0 && shape.flags <= kKnownFlags);
  if (shape.flags > kModelledFlags)
    not_modelled("sparse arrays, deferred mapping, or arrays for graphics and video");
  const bool is_layered = (shape.flags & ArrayShape::kLayered) != 0;
  require(is_layered ? shape.depth != 0 : shape.depth == 0 || shape.height != 0);
  if ((shape.flags & ArrayShape::kCubemap) != 0)
    require(shape.width == shape.height && (is_layered ? shape.depth % 6 == 0 : shape.depth == 6));
  if ((shape.flags & ArrayShape::kGather) != 0) require(shape.height != 0 && shape.depth == 0);
  check_array_size(shape, size_limits_of(shape, is_mipmapped));
  if ((shape.flags & ArrayShape::kSurface) != 0) check_array_size(shape, surface_limits_of(shape));
}

}  // namespace ptxgate::runtime
