#include "runtime/calls/array_shapes.hpp"
#include "runtime/calls/texture_settings.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/transfers.hpp"
#include "runtime/core/work.hpp"

// Texture and surface objects. Each is a block that holds its descriptor.
namespace ptxgate::runtime {
namespace {

using TextureKind = Texture::Object;

struct TextureObject {
  Texture descriptor;
  TextureResource resource;
};

Address add_texture_object(const Texture& descriptor, const TextureResource& resource) {
  const Address handle =
      add_block({.kind = Block::Kind::kDescriptor,
                 .extent = {0, sizeof descriptor},
                 .detail = std::make_shared<TextureObject>(TextureObject{descriptor, resource})})
          .extent.offset;
  write_outputs(handle, {reinterpret_cast<const char*>(&descriptor), sizeof descriptor});
  return handle;
}

/// Null unless it is the handle of such an object.
const TextureObject* try_texture_object(Address handle, TextureKind kind) {
  const Block* block = block_at(handle);
  if (block == nullptr || block->kind != Block::Kind::kDescriptor || block->extent.offset != handle)
    return nullptr;
  const auto* object = static_cast<const TextureObject*>(block->detail.get());
  return object != nullptr && object->descriptor.object == kind ? object : nullptr;
}

const TextureObject& find_texture_object(Address handle, TextureKind kind = TextureKind::kTexture) {
  return *given(try_texture_object(handle, kind));
}

Address add_texture(Texture texture, const TextureResource& resource, const Sampling& sampling,
                    const void* view) {
  if (view != nullptr) not_modelled("resource views of textures");
  check_sampling(sampling, texture);
  texture.sampling = sampling;
  return add_texture_object(texture, resource);
}

Address add_surface(const TextureResource& resource) {
  // The driver does not ask for the flag that its manual demands of the array.
  require(resource.kind == Texture::Resource::kArray);
  Texture surface = texture_of(resource);
  surface.object = TextureKind::kSurface;
  return add_texture_object(surface, resource);
}

const TextureResource& checked_resource(const abi::DriverResource* resource) {
  require(given(resource)->flags == 0);
  return resource->used;
}

void create_runtime_texture(Address* handle, const abi::RuntimeResource* wanted,
                            const abi::RuntimeSampling* settings, const void* view) {
  given(handle);
  const TextureResource resource = driver_resource(*given(wanted));
  require(settings != nullptr, Error::kInvalidHandle);
  const Texture texture = texture_of(resource);
  *handle = add_texture(texture, resource, driver_sampling(*settings, texture), view);
}

void create_driver_texture(Address* handle, const abi::DriverResource* wanted,
                           const abi::DriverSampling* settings, const void* view) {
  require(handle != nullptr && settings != nullptr);
  const TextureResource& resource = checked_resource(wanted);
  *handle = add_texture(texture_of(resource), resource, settings->used, view);
}

void create_runtime_surface(Address* handle, const abi::RuntimeResource* wanted) {
  given(handle);
  *handle = add_surface(driver_resource(*given(wanted)));
}

void create_driver_surface(Address* handle, const abi::DriverResource* wanted) {
  given(handle);
  *handle = add_surface(checked_resource(wanted));
}

/// It does not wait. Kernels that were launched before it can still use the object, and one that
/// is launched later races with its removal. The driver lets an object be destroyed twice.
template <TextureKind kKind>
void destroy_texture_object(Address handle) {
  if (try_texture_object(handle, kKind) == nullptr) return;
  Block& block = *block_at(handle);
  const Marker users = work_of(*block.context);
  if (is_finished(users)) return remove_block(block);
  block.detail = nullptr;
  schedule(Task{[handle] { remove_block(*block_at(handle)); }, {}, {block.extent}}, users);
}

template <TextureKind kKind>
void get_runtime_resource(abi::RuntimeResource* resource, Address handle) {
  *given(resource) = runtime_resource(find_texture_object(handle, kKind).resource);
}

template <TextureKind kKind>
void get_driver_resource(abi::DriverResource* resource, Address handle) {
  *given(resource) = {find_texture_object(handle, kKind).resource};
}

void get_runtime_sampling(abi::RuntimeSampling* settings, Address handle) {
  require(settings != nullptr, Error::kInvalidHandle);
  *settings = runtime_sampling(find_texture_object(handle).descriptor);
}

void get_driver_sampling(abi::DriverSampling* settings, Address handle) {
  *given(settings) = {find_texture_object(handle).descriptor.sampling};
}

void get_driver_linear_width(Word* texels, TexelFormat format, unsigned channels, int device) {
  require_device(device);
  *given(texels) = most_linear_texels({format, channels});
}

void get_runtime_linear_width(Word* texels, const abi::ChannelFormat* format, int device) {
  const abi::DriverFormat texel = driver_format(*given(format));
  get_driver_linear_width(texels, texel.format, texel.channels, device);
}

}  // namespace

PTXGATE_CALLS(textures){
    call<"cudaCreateTextureObject", create_runtime_texture>(),
    call<"cuTexObjectCreate", create_driver_texture>(),
    call<"cudaCreateSurfaceObject", create_runtime_surface>(),
    call<"cuSurfObjectCreate", create_driver_surface>(),
    call<"cudaDestroyTextureObject", destroy_texture_object<TextureKind::kTexture>>(),
    call<"cuTexObjectDestroy", destroy_texture_object<TextureKind::kTexture>>(),
    call<"cudaDestroySurfaceObject", destroy_texture_object<TextureKind::kSurface>>(),
    call<"cuSurfObjectDestroy", destroy_texture_object<TextureKind::kSurface>>(),
    call<"cudaGetTextureObjectResourceDesc", get_runtime_resource<TextureKind::kTexture>>(),
    call<"cuTexObjectGetResourceDesc", get_driver_resource<TextureKind::kTexture>>(),
    call<"cudaGetSurfaceObjectResourceDesc", get_runtime_resource<TextureKind::kSurface>>(),
    call<"cuSurfObjectGetResourceDesc", get_driver_resource<TextureKind::kSurface>>(),
    call<"cudaGetTextureObjectTextureDesc", get_runtime_sampling>(),
    call<"cuTexObjectGetTextureDesc", get_driver_sampling>(),
    call<"cudaDeviceGetTexture1DLinearMaxWidth", get_runtime_linear_width, Needs::kDriver>(),
    call<"cuDeviceGetTexture1DLinearMaxWidth", get_driver_linear_width, Needs::kDriver>(),
};

}  // namespace ptxgate::runtime
