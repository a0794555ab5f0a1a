#include "runtime/calls/arrays.hpp"

#include "runtime/abi/copies.hpp"
#include "runtime/calls/array_shapes.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/streams.hpp"

namespace ptxgate::runtime {
namespace {

Handle add_array(const ArrayShape& shape, bool is_level) {
  const Block& block = add_block(
      {.kind = Block::Kind::kArray, .extent = {0, shape.bytes()}, .charged = shape.bytes()});
  return add_handle(std::make_shared<Array>(Array{shape, block.extent.offset, is_level}),
                    &current_context());
}

void remove_array(Handle array) {
  remove_block(*block_at(find_array(array)->texels));
  remove_handle(array);
}

/// The program's own structure has no field where ours has its padding.
ArrayShape checked_shape(const ArrayShape* wanted, bool is_mipmapped) {
  ArrayShape shape = *given(wanted);
  shape.padding = 0;
  check_array_shape(shape, is_mipmapped);
  require_no_capture();
  return shape;
}

ArrayShape array_shape_of(const abi::ChannelFormat* channels, abi::Triple size, unsigned flags) {
  const auto [format, count] = driver_format(*given(channels));
  return {size.x, size.y, size.z, format, count, flags};
}

void create_array(Handle* array, const ArrayShape* shape) {
  given(array);
  *array = add_array(checked_shape(shape, false), false);
}

void create_flat_array(Handle* array, const abi::FlatShape* flat) {
  const auto [width, height, texel] = *given(flat);
  const ArrayShape shape{width, height, 0, texel.format, texel.channels};
  create_array(array, &shape);
}

void allocate_array(Handle* array, const abi::ChannelFormat* channels, abi::Triple size,
                    unsigned flags) {
  *given(array) = 0;
  const ArrayShape shape = array_shape_of(channels, size, flags);
  create_array(array, &shape);
}

void allocate_flat_array(Handle* array, const abi::ChannelFormat* channels, Word width, Word height,
                         unsigned flags) {
  allocate_array(array, channels, {width, height, 0}, flags);
}

void wait_before_freeing_arrays() {
  require_no_capture();
  finish(work_of(current_context()));
}

void destroy_array(Handle array) {
  if (array == 0 && current_call().api == Api::kRuntime) return;
  if (find_array(array)->is_level) return;
  wait_before_freeing_arrays();
  remove_array(array);
}

void create_mipmap(Handle* handle, const ArrayShape* wanted, unsigned levels) {
  given(handle);
  const ArrayShape shape = checked_shape(wanted, true);
  const Word longest = std::max({shape.width, shape.height, shape.is_volume() ? shape.depth : 0});
  levels = std::clamp(levels, 1U, static_cast<unsigned>(std::bit_width(longest)));
  const auto mipmap = std::make_shared<Mipmap>();
  try {
    for (unsigned level = 0; level < levels; ++level)
      mipmap->levels.push_back(add_array(shape.at_level(level), true));
  } catch (...) {
    std::ranges::for_each(mipmap->levels, remove_array);
    throw;
  }
  *handle = add_handle(mipmap, &current_context());
}

void allocate_mipmap(Handle* mipmap, const abi::ChannelFormat* channels, abi::Triple size,
                     unsigned levels, unsigned flags) {
  *given(mipmap) = 0;
  const ArrayShape shape = array_shape_of(channels, size, flags);
  create_mipmap(mipmap, &shape, levels);
}

void get_mipmap_level(Handle* array, Handle handle, unsigned level) {
  const auto mipmap = find_handle<Mipmap>(handle);
  require(level < mipmap->levels.size());
  *given(array) = mipmap->levels[level];
}

void destroy_mipmap(Handle handle) {
  if (handle == 0 && current_call().api == Api::kRuntime) return;
  const auto mipmap = find_handle<Mipmap>(handle);
  wait_before_freeing_arrays();
  std::ranges::for_each(mipmap->levels, remove_array);
  remove_handle(handle);
}

void get_array_shape(ArrayShape* shape, Handle array) {
  *given(shape) = find_array(array)->shape;
}

void get_flat_array_shape(abi::FlatShape* flat, Handle array) {
  const ArrayShape shape = find_array(array)->shape;

  *given(flat) = {shape.width, shape.height, {shape.format, shape.channels}};
}

void get_array_info(abi::ChannelFormat* channels, abi::Triple* size, unsigned* flags,
                    Handle array) {
  const ArrayShape shape = find_array(array)->shape;
  if (channels != nullptr) *channels = runtime_format({shape.format, shape.channels});
  if (size != nullptr) *size = {shape.width, shape.height, shape.depth};
  if (flags != nullptr) *flags = shape.flags;
}

void get_array_channels(abi::ChannelFormat* channels, Handle array) {
  get_array_info(given(channels), nullptr, nullptr, array);
}

abi::ChannelFormat make_channel_format(int x, int y, int z, int w, abi::ChannelFormat::Kind kind) {
  return {{x, y, z, w}, kind};
}

}  // namespace

PTXGATE_CALLS(arrays){
    call<"cudaCreateChannelDesc", make_channel_format, Needs::kNothing>(),
    call<"cudaMallocArray", allocate_flat_array>(),
    call<"cudaMalloc3DArray", allocate_array>(),
    call<"cuArrayCreate_v2", create_flat_array>(),
    call<"cuArray3DCreate_v2", create_array>(),
    call<"cudaFreeArray", destroy_array>(),
    call<"cuArrayDestroy", destroy_array>(),
    call<"cudaArrayGetInfo", get_array_info>(),
    call<"cudaGetChannelDesc", get_array_channels>(),
    call<"cuArrayGetDescriptor_v2", get_flat_array_shape>(),
    call<"cuArray3DGetDescriptor_v2", get_array_shape>(),
    call<"cudaMallocMipmappedArray", allocate_mipmap>(),
    call<"cuMipmappedArrayCreate", create_mipmap>(),
    call<"cudaGetMipmappedArrayLevel", get_mipmap_level>(),
    call<"cuMipmappedArrayGetLevel", get_mipmap_level>(),
    call<"cudaFreeMipmappedArray", destroy_mipmap>(),
    call<"cuMipmappedArrayDestroy", destroy_mipmap>(),
};

}  // namespace ptxgate::runtime
