#include <fmt/format.h>

#include "sim/isa/texture_objects.hpp"

// suld.b and sust.b, which move the bytes of an array as they are.
namespace ptxgate::sim {
namespace {

enum class Boundary : std::uint8_t { kTrap, kClamp, kZero, kNone };

/// An instruction's inputs are x in bytes, y and z or the layer, and then any values to store.
constexpr std::size_t kAxes = 3;

/// A GPU takes a square for a first layer, and a cubemap for layers.
bool suits(Geometry used, Geometry made) {
  if (used == Geometry::k2d && made == Geometry::k3d) return true;
  const auto is_square = [](Geometry geometry) {
    return geometry == Geometry::k2d || geometry == Geometry::kLayers || is_cube(geometry);
  };
  return used == made || (is_square(used) && is_square(made));
}

struct Places {
  Row low;
  Row high;
  Mask inside = 0;
};

Places find_places(Machine& machine, Warp& warp, const Instruction& op, Mask lanes,
                   const Texture& surface, std::int32_t bytes, Use use) {
  const auto geometry = static_cast<Geometry>(op.shape[0]);
  if (!suits(geometry, geometry_of(surface.shape)))
    unsupported(op.opcode + " on a surface with other dimensions");
  const TexelGrid grid(surface, 0);
  const auto boundary = static_cast<Boundary>(op.mode.variant);
  const auto row_bytes = static_cast<std::int32_t>(surface.shape.row_bytes());
  const std::array last{(row_bytes / bytes * bytes) - bytes, grid.sizes[1] - 1, grid.sizes[2] - 1};
  Places places{};
  for (const unsigned lane : Lanes{lanes}) {
    std::array<std::int32_t, kAxes> wanted{};
    std::array<std::int32_t, kAxes> at{};
    for (std::size_t axis = 0; axis < kAxes; ++axis) {
      wanted[axis] = static_cast<std::int32_t>(warp.registers[op.in[axis]][lane]);
      at[axis] = std::max(std::min(wanted[axis], last[axis]), 0);
    }
    // A layer's number has no sign.
    if (is_layered(geometry) && wanted[2] < 0) at[2] = last[2];
    const bool is_outside = at != wanted || last[0] < 0;
    const bool is_misaligned = (wanted[0] & (bytes - 1)) != 0;
    if (is_misaligned || (is_outside && boundary == Boundary::kTrap)) {
      machine.fault(
          is_misaligned ? Verdict::kLaunchError : Verdict::kOutOfBounds, warp, lane, op,
          fmt::format("{} {} at ({}, {}, {}) of a surface of {} bytes by {} by {}{}",
                      use == Use::kRead ? "reads" : "writes", counted(bytes, "byte"), wanted[0],
                      wanted[1], wanted[2], row_bytes, grid.sizes[1], grid.sizes[2],
                      is_misaligned ? ": the address is misaligned, and x counts bytes" : ""));
    }
    if (last[0] < 0 || (is_outside && boundary == Boundary::kZero)) continue;
    const Word address = grid.address_of(at[0], at[1], at[2]);
    if (address % bytes != 0) unsupported(op.opcode + " on rows that its size does not divide");
    places.low[lane] = low_half(address);
    places.high[lane] = high_half(address);
    places.inside |= lane_bit(lane);
  }
  return places;
}

template <Use kUse>
void move_texels(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  const Moved moved{kUse == Use::kRead ? op.out : std::span(op.in).subspan(kAxes), op.mode.type};
  require_set_coordinates(machine, warp, op, std::span(op.in).first(kAxes), lanes);
  for_each_texture(
      machine, warp, op, lanes, Texture::Object::kSurface, [&](const Texture& surface, Mask alike) {
        const Places places = find_places(machine, warp, op, alike, surface,
                                          static_cast<std::int32_t>(moved.bytes()), kUse);
        const Addresses at(places.low, places.high, 0, Space::kGlobal);
        if (kUse == Use::kWrite) return machine.store(warp, op, places.inside, at, moved);
        machine.load(warp, op, places.inside, at, moved);
        const Mask outside = alike & ~places.inside;
        for (const Slot slot : op.out) {
          warp.registers.fill(machine.unit(), slot, 0, outside);
          warp.registers.doubtful[slot.row] &= ~outside;
        }
      });
}

template <Use kUse>
void decode_surface_access(Decoder& decoder) {
  const std::size_t data = kUse == Use::kRead ? 0 : 1;
  const std::size_t count = decoder.has("v4") ? 4 : decoder.has("v2") ? 2 : 1;
  decoder.expect_operands(2);
  decoder.mode().variant = decoder.choice({"trap", "clamp", "zero"});
  if (static_cast<Boundary>(decoder.mode().variant) == Boundary::kNone ||
      decoder.items(data).size() != count || count * decoder.type().bytes() > 16)
    decoder.refuse();
  const auto [geometry, handle, place] = decode_texel_operand(decoder, 1 - data, kS32);
  Instruction op{.execute = move_texels<kUse>,
                 .spread = Spread::kTraced,
                 .in = {place[0], place[1], place[is_layered(geometry) ? 3 : 2]},
                 .addresses = {handle},
                 .shape = {static_cast<std::uint8_t>(geometry)}};
  if (kUse == Use::kRead) return decoder.emit(op, data);
  std::ranges::copy(decoder.inputs(data, decoder.type()), std::back_inserter(op.in));
  decoder.emit(op);
}

}  // namespace

Opcodes surface_opcodes() {
  const std::string common = "1d 2d 3d a1d a2d v2 v4 b8 b16 b32 b64 trap clamp zero cg cs";
  return {{"suld.b", common + " ca cv", decode_surface_access<Use::kRead>},
          {"sust.b", common + " wb wt", decode_surface_access<Use::kWrite>},
          {"suq", "width height depth b32", decode_texture_query}};
}

}  // namespace ptxgate::sim
