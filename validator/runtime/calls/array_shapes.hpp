#pragma once

#include "runtime/abi/textures.hpp"

// Which formats and sizes the GPU takes for an array.
namespace ptxgate::runtime {

/// Fails with kInvalidChannelDescriptor.
abi::DriverFormat driver_format(const abi::ChannelFormat& channels);
abi::ChannelFormat runtime_format(abi::DriverFormat texel);
void check_texel_format(abi::DriverFormat texel);

void check_array_shape(const ArrayShape& shape, bool is_mipmapped);

/// Takes the number of a CUdevice_attribute.
Word texture_limit(int attribute);

}  // namespace ptxgate::runtime
