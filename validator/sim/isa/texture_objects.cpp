#include "sim/isa/texture_objects.hpp"

#include <fmt/format.h>

#include "sim/textures/cubemaps.hpp"

namespace ptxgate::sim {
namespace {

/// A kernel can forge a descriptor, so nothing may rely on more than this.
bool is_sound(const Texture& texture) {
  const Word longest = Word{1} << (texture.resource == Texture::Resource::kLinear ? 30U : 17U);
  const ArrayShape& shape = texture.shape;
  return channel_bytes(shape.format) != 0 && std::has_single_bit(shape.channels) &&
         shape.channels <= 4 && texture.levels - 1 < Texture::kMostLevels &&
         std::max({shape.width, shape.height, shape.depth}) <= longest;
}

/// It is loaded as any other global memory is, so that the checkers and the footprint see it.
std::optional<Texture> load_descriptor(Machine& machine, Warp& warp, const Instruction& op,
                                       unsigned lane, Word handle) {
  const Region* region = machine.launch().memory.near(handle);
  if (region == nullptr || handle % 4 != 0 || !region->extent().holds(handle, sizeof(Texture)))
    return std::nullopt;
  std::array<std::uint32_t, sizeof(Texture) / 4> words{};
  Addresses at(warp, op.addresses[0]);
  for (std::uint32_t& word : words) {
    machine.load(warp, op, lane_bit(lane), at, {std::span(kTransferSlots).first(1), kU32});
    word = warp.registers[kTransferSlots[0]][lane];
    at.offset += sizeof word;
  }
  return std::bit_cast<Texture>(words);
}

Address decode_handle(Decoder& decoder, const Operand& operand) {
  if (operand.kind != Operand::Kind::kAddress || operand.value != 0) decoder.refuse();
  if (!decoder.names().find_register(operand.name))
    unsupported("texture and surface references, such as " + operand.name);
  return {Space::kGlobal, decoder.input({.name = operand.name}, kU64)};
}

/// The width, the height and the depth. Layers count as the first of those that the array lacks.
std::array<Word, 3> sizes_of(const Texture& texture, std::uint32_t level) {
  if (level >= texture.levels) return {};
  const ArrayShape shape = texture.shape.at_level(level);
  if (texture.resource == Texture::Resource::kLinear) return {shape.width};
  const Geometry geometry = geometry_of(shape);
  if (texture.object == Texture::Object::kSurface && geometry != Geometry::kLines)
    return {shape.width, shape.height, shape.depth};
  switch (geometry) {
    case Geometry::kLines: return {shape.width, shape.depth};
    case Geometry::kCube: return {shape.width, shape.height};
    case Geometry::kCubes: return {shape.width, shape.height, shape.depth / kFaces};
    default: return {shape.width, shape.rows(), shape.depth};
  }
}

template <Texture::Object kKind>
void query(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  for_each_texture(machine, warp, op, lanes, kKind, [&](const Texture& texture, Mask alike) {
    for (const unsigned lane : Lanes{alike}) {
      const std::uint32_t level = warp.registers[op.controls[0]][lane];
      warp.registers.set(op.out[0], lane, sizes_of(texture, level).at(op.mode.variant));
    }
  });
}

}  // namespace

const Texture& texture_in(Machine& machine, Warp& warp, const Instruction& op, unsigned lane,
                          Texture::Object kind) {
  const Word handle = warp.registers.get(op.addresses[0].base, lane);
  auto& known = machine.textures();
  auto found = known.find(handle);
  if (found == known.end()) {
    const auto loaded = load_descriptor(machine, warp, op, lane, handle);
    if (loaded && is_sound(*loaded)) found = known.emplace(handle, *loaded).first;
  }
  if (found == known.end() || found->second.object != kind) {
    machine.fault(Verdict::kOutOfBounds, warp, lane, op,
                  fmt::format("uses a {} object that was never created, or has been destroyed",
                              kind == Texture::Object::kTexture ? "texture" : "surface"));
  }
  return found->second;
}

void require_set_coordinates(Machine& machine, Warp& warp, const Instruction& op,
                             std::span<const Slot> slots, Mask lanes) {
  for (const Slot slot : slots) {
    if ((warp.registers.doubtful[slot.row] & lanes) != 0)
      machine.unset().require_set(warp, op, slot, lanes, "an address");
  }
}

std::vector<Slot> decode_axes(Decoder& decoder, std::span<const Operand> items, unsigned count,
                              Type type) {
  if (items.size() < count || items.size() > 4) decoder.refuse();
  std::vector<Slot> slots(3, kZeroSlot);
  for (unsigned axis = 0; axis < count; ++axis) slots[axis] = decoder.input(items[axis], type);
  return slots;
}

TexelOperand decode_texel_operand(Decoder& decoder, std::size_t index, Type coordinates) {
  const auto geometry =
      static_cast<Geometry>(decoder.choice({"1d", "2d", "3d", "cube", "a1d", "a2d", "acube"}));
  const Operand& operand = decoder.operand(index);
  if (operand.items.size() == 2) unsupported(decoder.spelling() + " with a sampler of its own");
  if (geometry == Geometry::kNone || operand.items.size() != 1) decoder.refuse();
  const std::vector<Operand> items = decoder.parts_of(operand.items[0]);
  const std::size_t first = is_layered(geometry) ? 1 : 0;
  if (items.empty()) decoder.refuse();
  std::vector<Slot> place =
      decode_axes(decoder, std::span(items).subspan(first), coordinates_in(geometry), coordinates);
  place.push_back(first == 0 ? kZeroSlot : decoder.input(items[0], kU32));
  return {geometry, decode_handle(decoder, operand), place};
}

void decode_texture_query(Decoder& decoder) {
  decoder.expect_operands(decoder.has("level") ? 3 : 2);
  decoder.mode().variant = decoder.choice({"width", "height", "depth"});
  if (decoder.mode().variant == 3 || !decoder.operand(1).items.empty()) decoder.refuse();
  decoder.emit({.execute = decoder.spelling().starts_with("txq") ? query<Texture::Object::kTexture>
                                                                 : query<Texture::Object::kSurface>,
                .addresses = {decode_handle(decoder, decoder.operand(1))},
                .controls = {decoder.has("level") ? decoder.input(2, kS32) : kZeroSlot}},
               0);
}

}  // namespace ptxgate::sim
