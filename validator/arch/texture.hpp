#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

// In the interpreter, a texture or surface object is the address of a `Texture` in global memory.
// Every setting has the number and the meaning that it has in the driver's API.
namespace ptxgate {

/// CUarray_format.
enum class TexelFormat : std::uint32_t {
  kU8 = 0x01,
  kU16 = 0x02,
  kU32 = 0x03,
  kS8 = 0x08,
  kS16 = 0x09,
  kS32 = 0x0a,
  kHalf = 0x10,
  kFloat = 0x20,
};

/// 0 for any other format.
constexpr unsigned channel_bytes(TexelFormat format) {
  switch (format) {
    case TexelFormat::kU8:
    case TexelFormat::kS8: return 1;
    case TexelFormat::kU16:
    case TexelFormat::kS16:
    case TexelFormat::kHalf: return 2;
    case TexelFormat::kU32:
    case TexelFormat::kS32:
    case TexelFormat::kFloat: return 4;
  }
  return 0;
}

/// Laid out as CUDA_ARRAY3D_DESCRIPTOR. A dimension that the array lacks is 0.
struct ArrayShape {
  static constexpr std::uint32_t kLayered = 0x01;
  static constexpr std::uint32_t kSurface = 0x02;
  static constexpr std::uint32_t kCubemap = 0x04;
  static constexpr std::uint32_t kGather = 0x08;

  std::uint64_t width = 0;
  std::uint64_t height = 0;
  std::uint64_t depth = 0;  ///< If it is layered or a cubemap, this counts layers or faces.
  TexelFormat format = TexelFormat::kU8;
  std::uint32_t channels = 1;
  std::uint32_t flags = 0;
  std::uint32_t padding = 0;

  constexpr bool is_volume() const { return depth != 0 && (flags & (kLayered | kCubemap)) == 0; }
  constexpr unsigned texel_bytes() const { return channel_bytes(format) * channels; }
  /// An array's rows and layers follow each other with no gap.
  constexpr std::uint64_t row_bytes() const { return width * texel_bytes(); }
  constexpr std::uint64_t rows() const { return std::max<std::uint64_t>(height, 1); }
  constexpr std::uint64_t layers() const { return std::max<std::uint64_t>(depth, 1); }
  constexpr std::uint64_t bytes() const { return row_bytes() * rows() * layers(); }

  /// That of a mipmap's level.
  constexpr ArrayShape at_level(unsigned level) const {
    const auto halved = [&](std::uint64_t size) {
      return size == 0 ? 0 : std::max<std::uint64_t>(size >> level, 1);
    };
    return {halved(width), halved(height), is_volume() ? halved(depth) : depth,
            format,        channels,       flags};
  }
};

/// Laid out as the start of CUDA_TEXTURE_DESC.
struct Sampling {
  enum class Edge : std::uint32_t { kWrap, kClamp, kMirror, kBorder };
  enum class Filter : std::uint32_t { kPoint, kLinear };

  static constexpr std::uint32_t kAsInteger = 0x01;
  static constexpr std::uint32_t kNormalised = 0x02;  ///< The coordinates are.
  static constexpr std::uint32_t kSrgb = 0x10;
  static constexpr std::uint32_t kExactTrilinear = 0x20;
  static constexpr std::uint32_t kSeamless = 0x40;

  std::array<Edge, 3> edges{};
  Filter filter = Filter::kPoint;
  std::uint32_t flags = 0;
  std::uint32_t anisotropy = 0;
  Filter level_filter = Filter::kPoint;
  float level_bias = 0;
  float least_level = 0;
  float greatest_level = 0;
  std::array<float, 4> border{};
};

struct Texture {
  /// The values are unlikely as data, so that a wrong handle is noticed.
  enum class Object : std::uint64_t { kTexture = 0x7e87'0b1e'c71d'0001, kSurface };
  /// CUresourcetype.
  enum class Resource : std::uint32_t { kArray, kMipmap, kLinear, kPitched };

  static constexpr unsigned kMostLevels = 17;

  Object object = Object::kTexture;
  Resource resource = Resource::kArray;
  std::uint32_t levels = 1;
  /// That of level 0. Linear memory has only a width, and pitched memory no depth.
  ArrayShape shape;
  std::uint64_t pitch = 0;  ///< Of pitched memory only.
  Sampling sampling;        ///< A surface has none.
  /// The address of each level. An array's level is an allocation of its own.
  std::array<std::uint64_t, kMostLevels> texels{};
};

static_assert(sizeof(ArrayShape) == 40 && sizeof(Sampling) == 56 && sizeof(Texture) == 256);

}  // namespace ptxgate
