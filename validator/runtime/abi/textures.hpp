#pragma once

#include "arch/texture.hpp"
#include "runtime/core/context.hpp"

namespace ptxgate::runtime::abi {

/// cudaChannelFormatDesc.
struct ChannelFormat {
  enum class Kind : int { kSigned, kUnsigned, kFloat, kNone };

  std::array<int, 4> bits;
  Kind kind;
};

/// The two fields with which the driver describes a texel.
struct DriverFormat {
  TexelFormat format;
  unsigned channels;
};

/// CUDA_ARRAY_DESCRIPTOR.
struct FlatShape {
  Word width;
  Word height;
  DriverFormat texel;
};

/// As much of cudaResourceDesc or CUDA_RESOURCE_DESC as has a meaning.
template <class Format>
struct Resource {
  Texture::Resource kind;
  Word start;  ///< A handle or an address. Only an address has the other fields.
  Format texel;
  Word width;  ///< That of linear memory is in bytes, and is its last field.
  Word height;
  Word pitch;
};

/// cudaResourceDesc as CUDA 12 has it. Later versions add reserved bytes.
using RuntimeResource = Resource<ChannelFormat>;
static_assert(sizeof(RuntimeResource) == 64);

/// CUDA_RESOURCE_DESC.
struct DriverResource {
  Resource<DriverFormat> used;
  std::array<Word, 11> reserved;
  unsigned flags;
};
static_assert(sizeof(DriverResource) == 144);

/// cudaTextureDesc.
struct RuntimeSampling {
  std::array<Sampling::Edge, 3> edges;
  Sampling::Filter filter;
  int reads_normalised;
  int is_srgb;
  std::array<float, 4> border;
  int has_normalised_coordinates;
  unsigned anisotropy;
  Sampling::Filter level_filter;
  float level_bias;
  float least_level;
  float greatest_level;
  int is_exact_trilinear;
  int is_seamless;
};
static_assert(sizeof(RuntimeSampling) == 72);

/// CUDA_TEXTURE_DESC.
struct DriverSampling {
  Sampling used;
  std::array<int, 12> reserved;
};
static_assert(sizeof(DriverSampling) == 104);

}  // namespace ptxgate::runtime::abi
