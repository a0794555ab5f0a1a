#include "runtime/calls/texture_settings.hpp"

#include <fmt/format.h>

#include "runtime/calls/array_shapes.hpp"
#include "runtime/calls/arrays.hpp"
#include "runtime/core/blocks.hpp"

namespace ptxgate::runtime {
namespace {

using ResourceKind = Texture::Resource;

// The numbers of attributes.
constexpr int kTextureAlignment = 14;
constexpr int kTexturePitchAlignment = 51;

constexpr int kMostPitchedWidth = 70;
constexpr int kMostPitchedHeight = 71;
constexpr int kMostTexturePitch = 72;

/// The fields that a kind does not use may hold anything, and become 0.
template <class To, class From>
abi::Resource<To> converted_resource(const abi::Resource<From>& from, auto convert) {
  if (from.kind != ResourceKind::kLinear && from.kind != ResourceKind::kPitched)
    return {from.kind, from.start};  // NOLINT(bugprone-invalid-enum-default-initialization)
  if (from.kind == ResourceKind::kLinear)
    return {from.kind, from.start, convert(from.texel), from.width};
  return {from.kind, from.start, convert(from.texel), from.width, from.height, from.pitch};
}

bool can_be_normalised(TexelFormat format) {
  return format < TexelFormat::kHalf && channel_bytes(format) <= 2;
}

void require_texture_alignment(const char* what, Word value, int attribute) {
  if (const Word alignment = texture_limit(attribute); value % alignment != 0) {
    fail(Error::kInvalidValue,
         fmt::format("the {} of a texture must be a multiple of {}", what, alignment));
  }
}

Texture texture_of_memory(const TextureResource& resource) {
  const auto& [kind, start, texel, width, height, pitch] = resource;
  check_texel_format(texel);
  require(start != 0);
  require_texture_alignment("address", start, kTextureAlignment);
  Texture texture{.resource = kind, .shape = {width, 0, 0, texel.format, texel.channels}};
  texture.texels[0] = start;
  ArrayShape& shape = texture.shape;
  if (kind == ResourceKind::kLinear) {
    shape.width /= shape.texel_bytes();
    require(shape.width <= most_linear_texels(texel));
    return texture;
  }
  shape.height = height;
  texture.pitch = pitch;
  require_texture_alignment("pitch", pitch, kTexturePitchAlignment);
  require(width <= texture_limit(kMostPitchedWidth) &&
          height <= texture_limit(kMostPitchedHeight) && pitch <= texture_limit(kMostTexturePitch));
  return texture;
}

}  // namespace

TextureResource driver_resource(const abi::RuntimeResource& resource) {
  return converted_resource<abi::DriverFormat>(resource, driver_format);
}

abi::RuntimeResource runtime_resource(const TextureResource& resource) {
  return converted_resource<abi::ChannelFormat>(resource, runtime_format);
}

Word most_linear_texels(abi::DriverFormat texel) {
  check_texel_format(texel);
  // For small texels this is more than the device's attribute says.
  return (Word{1} << 32U) / std::max(channel_bytes(texel.format) * texel.channels, 4U);
}

Texture texture_of(const TextureResource& resource) {
  require(resource.kind <= ResourceKind::kPitched);
  if (resource.kind >= ResourceKind::kLinear) return texture_of_memory(resource);
  const std::vector<Handle> levels = resource.kind == ResourceKind::kMipmap
                                         ? find_handle<Mipmap>(resource.start)->levels
                                         : std::vector{resource.start};
  Texture texture{.resource = resource.kind,
                  .levels = static_cast<std::uint32_t>(levels.size()),
                  .shape = find_array(levels.front())->shape};
  std::ranges::transform(levels, texture.texels.begin(),
                         [](Handle level) { return find_array(level)->texels; });
  return texture;
}

void check_sampling(const Sampling& sampling, const Texture& texture) {
  constexpr std::uint32_t kFlags = Sampling::kAsInteger | Sampling::kNormalised | Sampling::kSrgb |
                                   Sampling::kExactTrilinear | Sampling::kSeamless;
  require((sampling.flags & ~kFlags) == 0 &&
          std::ranges::max(sampling.edges) <= Sampling::Edge::kBorder &&
          std::max(sampling.filter, sampling.level_filter) <= Sampling::Filter::kLinear);
  if ((sampling.flags & Sampling::kSeamless) != 0 &&
      (texture.shape.flags & ArrayShape::kCubemap) == 0)
    fail(Error::kInvalidValue, "only a cubemap can be seamless");
}

Sampling driver_sampling(const abi::RuntimeSampling& settings, const Texture& texture) {
  const TexelFormat format = texture.shape.format;
  const bool is_normalised = settings.reads_normalised != 0;
  const bool as_integer = can_be_normalised(format) && !is_normalised;
  const bool gives_floats =
      format >= TexelFormat::kHalf || (can_be_normalised(format) && is_normalised);
  if (!gives_floats && settings.filter == Sampling::Filter::kLinear)
    fail(Error::kInvalidFilterSetting, "texels that are read as integers cannot be filtered");
  if (is_normalised && !can_be_normalised(format))
    fail(Error::kInvalidNormSetting, "only integers of 8 or 16 bits can be read as normalised");
  const auto flag = [](bool is_wanted, std::uint32_t bit) { return is_wanted ? bit : 0; };
  return {settings.edges,
          settings.filter,
          flag(as_integer, Sampling::kAsInteger) |
              flag(settings.has_normalised_coordinates != 0, Sampling::kNormalised) |
              flag(settings.is_srgb != 0, Sampling::kSrgb) |
              flag(settings.is_exact_trilinear != 0, Sampling::kExactTrilinear) |
              flag(settings.is_seamless != 0, Sampling::kSeamless),
          settings.anisotropy,
          settings.level_filter,
          settings.level_bias,
          settings.least_level,
          settings.greatest_level,
          settings.border};
}

abi::RuntimeSampling runtime_sampling(const Texture& texture) {
  const Sampling& own = texture.sampling;
  const auto has = [&](std::uint32_t bit) { return (own.flags & bit) != 0 ? 1 : 0; };
  return {own.edges,
          own.filter,
          can_be_normalised(texture.shape.format) ? 1 - has(Sampling::kAsInteger) : 0,
          has(Sampling::kSrgb),
          own.border,
          has(Sampling::kNormalised),
          own.anisotropy,
          own.level_filter,
          own.level_bias,
          own.least_level,
          own.greatest_level,
          has(Sampling::kExactTrilinear),
          has(Sampling::kSeamless)};
}

}  // namespace ptxgate::runtime
