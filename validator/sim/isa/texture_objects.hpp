#pragma once

#include "sim/exec/machine.hpp"
#include "sim/isa/families.hpp"
#include "sim/textures/geometry.hpp"

// What the instructions for textures and for surfaces share. Each has its object's handle as its
// address.
namespace ptxgate::sim {

/// Faults unless this lane has the handle of such an object.
const Texture& texture_in(Machine& machine, Warp& warp, const Instruction& op, unsigned lane,
                          Texture::Object kind);

/// Calls `visit` with each object that these lanes name, and the lanes that name it.
template <class Visit>
void for_each_texture(Machine& machine, Warp& warp, const Instruction& op, Mask lanes,
                      Texture::Object kind, Visit visit) {
  const Slot handle = op.addresses[0].base;
  const Row& low = warp.registers[handle];
  const Row& high = warp.registers.rows[handle.high_row()];
  while (lanes != 0) {
    const unsigned lane = first_lane(lanes);
    const Mask alike = lanes & machine.unit().lanes_equal(low, low[lane]) &
                       machine.unit().lanes_equal(high, high[lane]);
    lanes &= ~alike;
    visit(texture_in(machine, warp, op, lane, kind), alike);
  }
}

/// These decide an address, so their bits must be set.
void require_set_coordinates(Machine& machine, Warp& warp, const Instruction& op,
                             std::span<const Slot> slots, Mask lanes);

/// The operand `[handle, {layer, x, y, z}]`.
struct TexelOperand {
  Geometry geometry;
  Address handle;
  /// x, y, z and the layer. Those that the geometry lacks are zero.
  std::vector<Slot> place;
};

TexelOperand decode_texel_operand(Decoder& decoder, std::size_t index, Type coordinates);

/// The first `count` items of a vector, and then zeros up to three. PTX pads three items to four.
std::vector<Slot> decode_axes(Decoder& decoder, std::span<const Operand> items, unsigned count,
                              Type type);

/// `txq` and `suq`.
void decode_texture_query(Decoder& decoder);

}  // namespace ptxgate::sim
