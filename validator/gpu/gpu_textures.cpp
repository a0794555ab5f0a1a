#include "gpu/gpu_textures.hpp"

#include <algorithm>
#include <bit>

namespace ptxgate::gpu {

GpuTextures::GpuTextures(const Driver& driver, const Case& tested, Addresses& addresses)
    : driver_(driver) {
  std::vector<Texture> textures;
  textures.reserve(tested.textures.size());
  for (const auto& texture : tested.textures) textures.push_back(texture.bound_to(addresses));
  for (Texture& texture : textures) {
    // Objects over the same texels share an array, which must suit them all.
    for (const Texture& other : textures) {
      if (other.texels[0] == texture.texels[0])
        texture.shape.flags |= other.shape.flags & (ArrayShape::kSurface | ArrayShape::kGather);
    }
    addresses.textures.push_back(make_object(texture));
  }
}

cuda::Handle GpuTextures::array_of(const Texture& texture) {
  using Bytes = std::array<char, sizeof(ArrayShape)>;
  auto [array, end] = arrays_.equal_range(texture.texels[0]);
  array = std::find_if(array, end, [&](const auto& each) {
    return std::bit_cast<Bytes>(each.second.shape) == std::bit_cast<Bytes>(texture.shape);
  });
  if (array == end) {
    cuda::Handle handle = nullptr;
    driver_.create_array(&handle, &texture.shape);
    owned_.emplace_back(handle, driver_.destroy_array);
    array = arrays_.emplace(texture.texels[0], Array{handle, texture.shape});
  }
  array->second.is_written |= texture.object == Texture::Object::kSurface;
  return array->second.handle;
}

cuda::Handle GpuTextures::mipmap_of(const Texture& texture) {
  cuda::Handle mipmap = nullptr;
  driver_.create_mipmap(&mipmap, &texture.shape, texture.levels);
  owned_.emplace_back(mipmap, driver_.destroy_mipmap);
  for (unsigned level = 0; level < texture.levels; ++level) {
    cuda::Handle array = nullptr;
    driver_.get_mipmap_level(&array, mipmap, level);
    arrays_.emplace(texture.texels.at(level), Array{array, texture.shape.at_level(level)});
  }
  return mipmap;
}

std::uint64_t GpuTextures::make_object(const Texture& texture) {
  const ArrayShape& shape = texture.shape;
  cuda::TexelSource source{.kind = texture.resource};
  if (texture.resource == Texture::Resource::kArray) {
    source.place = std::bit_cast<std::uint64_t>(array_of(texture));
  } else if (texture.resource == Texture::Resource::kMipmap) {
    source.place = std::bit_cast<std::uint64_t>(mipmap_of(texture));
  } else {
    source = {texture.resource,
              texture.texels[0],
              static_cast<std::uint32_t>(shape.format),
              shape.channels,
              {shape.bytes()}};
    if (texture.resource == Texture::Resource::kPitched)
      source.sizes = {shape.width, shape.rows(), texture.pitch};
  }
  std::uint64_t handle = 0;
  if (texture.object == Texture::Object::kSurface) {
    driver_.create_surface(&handle, &source);
    objects_.emplace_back(handle, driver_.destroy_surface);
  } else {
    const cuda::TextureReading reading{texture.sampling};
    driver_.create_texture(&handle, &source, &reading, nullptr);
    objects_.emplace_back(handle, driver_.destroy_texture);
  }
  return handle;
}

// The copies go through the host, since within a device the driver may refuse a tight pitch.
void GpuTextures::copy(const Array& array, std::string& texels, bool to_array) const {
  const ArrayShape& shape = array.shape;
  const cuda::CopySide host{.kind = cuda::CopySide::kHost,
                            .host = texels.data(),
                            .pitch = shape.row_bytes(),
                            .rows = shape.rows()};
  const cuda::CopySide device{.kind = cuda::CopySide::kArray, .array = array.handle};
  const cuda::VolumeCopy whole{to_array ? host : device, to_array ? device : host,
                               shape.row_bytes(), shape.rows(), shape.layers()};
  driver_.copy_volume(&whole);
}

void GpuTextures::fill_arrays() const {
  for (const auto& [address, array] : arrays_) {
    std::string texels(array.shape.bytes(), '\0');
    driver_.copy_to_host(texels.data(), address, texels.size());
    copy(array, texels, true);
  }
}

void GpuTextures::drain_arrays() const {
  for (const auto& [address, array] : arrays_) {
    if (!array.is_written) continue;
    std::string texels(array.shape.bytes(), '\0');
    copy(array, texels, false);
    driver_.copy_to_device(address, texels.data(), texels.size());
  }
}

bool GpuTextures::has_surface() const {
  return std::ranges::any_of(arrays_, [](const auto& each) { return each.second.is_written; });
}

}  // namespace ptxgate::gpu
