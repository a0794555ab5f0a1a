#pragma once

#include "runtime/abi/textures.hpp"

// From the structures that a program fills in to the interpreter's descriptor, and back.
namespace ptxgate::runtime {

using TextureResource = abi::Resource<abi::DriverFormat>;

TextureResource driver_resource(const abi::RuntimeResource& resource);
abi::RuntimeResource runtime_resource(const TextureResource& resource);

/// A texture with no sampling state. Fails unless the GPU can read this resource through one.
Texture texture_of(const TextureResource& resource);

void check_sampling(const Sampling& sampling, const Texture& texture);

/// Fails if the runtime does not allow these settings for this format.
Sampling driver_sampling(const abi::RuntimeSampling& settings, const Texture& texture);
abi::RuntimeSampling runtime_sampling(const Texture& texture);

/// The most texels that a texture of linear memory can have.
Word most_linear_texels(abi::DriverFormat texel);

}  // namespace ptxgate::runtime
