#include <fmt/format.h>

#include "sim/isa/lanewise.hpp"
#include "sim/isa/texture_objects.hpp"
#include "sim/textures/channels.hpp"

// tex and tld4. sim/textures has their arithmetic.
namespace ptxgate::sim {
namespace {

constexpr unsigned kChannels = 4;
constexpr Type kFloat{32, 1, false, kF32};

/// What an instruction's modifiers say. It is kept in its `shape`.
struct FetchForm {
  Geometry geometry;
  LevelFrom level_from;
  std::uint8_t gathered;  ///< The channel that tld4 reads; kChannels for tex.
};

Lookup lookup_of(const Warp& warp, const Instruction& op, FetchForm form) {
  Lookup lookup{form.geometry, form.level_from, !op.mode.from.is_float(),
                form.gathered != kChannels};
  auto input = op.in.begin();
  for (const Row*& row : lookup.place) row = &warp.registers[*input++];
  for (const Row*& row : lookup.offsets) row = &warp.registers[*input++];
  for (const Row*& row : lookup.slopes) row = &warp.registers[*input++];
  return lookup;
}

/// One instruction, for the lanes that name one texture.
class TexelFetch {
 public:
  TexelFetch(Machine& machine, Warp& warp, const Instruction& op, const Texture& texture,
             Mask lanes)
      : machine_(machine),
        warp_(warp),
        op_(op),
        texture_(texture),
        lanes_(lanes),
        form_(std::bit_cast<FetchForm>(op.shape)) {}

  void run() {
    const Lookup lookup = lookup_of(warp_, op_, form_);
    if (!can_look_up(texture_, lookup)) note_wrong_geometry();
    find_taps(texture_, lookup, lanes_, taps_);
    for (const Slot slot : op_.out) warp_.registers.doubtful[slot.row] &= ~lanes_;
    for (unsigned tap = 0; tap < taps_.count; ++tap) load(tap);
    for (unsigned index = 0; index < kChannels; ++index) {
      Row results{};
      if (lanes_ != taps_.blank) compute(index, results);
      if (taps_.blank != 0) machine_.unit().fill(0, taps_.blank, results);
      machine_.unit().blend(results, lanes_, warp_.registers[op_.out[index]]);
    }
  }

 private:
  bool gathers() const { return form_.gathered != kChannels; }

  /// tld4 gives the corners anticlockwise, from the one with the lesser x and the greater y.
  static constexpr std::array<unsigned, kChannels> kCornerOfResult{2, 3, 1, 0};
  static constexpr std::array<unsigned, kChannels> kResultOfCorner{3, 2, 0, 1};

  void note_wrong_geometry() const {
    constexpr std::array kNames{"1D array",         "2D image",         "3D array",       "cubemap",
                                "layered 1D array", "layered 2D array", "layered cubemap"};
    machine_.note(Verdict::kOutOfBounds, op_, op_, [&] {
      const bool is_linear = texture_.resource == Texture::Resource::kLinear;
      return fmt::format(
          "{} reads only zeros, because {} does not suit a texture of {}",
          machine_.describe(warp_.first_thread + first_lane(lanes_), op_), op_.opcode,
          is_linear ? "linear memory"
                    : std::string("a ") +
                          kNames.at(static_cast<std::size_t>(geometry_of(texture_.shape))));
    });
  }

  void load(unsigned number) {
    const Tap& tap = taps_.all[number];
    const Mask inside = tap.lanes & ~tap.outside;
    const Moved moved{std::span(kTransferSlots).first(texture_.shape.channels),
                      Channel(texture_, 0).type};
    machine_.load(warp_, op_, inside, {tap.low, tap.high, 0, Space::kGlobal}, moved);
    for (unsigned channel = 0; channel < moved.slots.size(); ++channel) {
      const Slot slot = moved.slots[channel];
      texels_[channel][number] = warp_.registers[slot];
      if (tap.outside != 0)
        machine_.unit().fill(border_texel(texture_, channel), tap.outside,
                             texels_[channel][number]);
      if (gathers() && channel != form_.gathered) continue;
      for (const unsigned lane : Lanes{warp_.registers.doubtful[slot.row] & inside})
        pass_doubt(slot, op_.out[gathers() ? kResultOfCorner.at(number) : channel], lane);
    }
  }

  /// Only an integer keeps its bits in their places.
  void pass_doubt(Slot from, Slot to, unsigned lane) {
    auto doubt = machine_.unset().peek(warp_, from, lane);
    if (doubt && Channel(texture_, 0).kind != Channel::Kind::kInteger) doubt->bits = low_bits(32);
    machine_.unset().restore(warp_, to, lane, doubt);
  }

  void compute(unsigned index, Row& results) const {
    const unsigned channel = gathers() ? form_.gathered : index;
    if (channel >= texture_.shape.channels) return;
    const Channel meaning(texture_, channel);
    if (!taps_.is_filtered) {
      results = texels_[channel][0];
      return convert_texels(meaning, results);
    }
    // A gathered texel goes through the filter alone.
    const unsigned first = gathers() ? kCornerOfResult.at(index) : 0;
    const unsigned count = gathers() ? 1 : taps_.count;
    filter_texels(
        meaning, {std::span(taps_.all).subspan(first, count), std::min({count, taps_.corners, 4U})},
        std::span(texels_[channel]).subspan(first), lanes_, results);
  }

  Machine& machine_;
  Warp& warp_;
  const Instruction& op_;
  const Texture& texture_;
  Mask lanes_;
  FetchForm form_;
  Taps taps_;
  std::array<std::array<Row, Taps::kMost>, kChannels> texels_;
};

void fetch(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  require_set_coordinates(machine, warp, op, op.in, lanes);
  for_each_texture(machine, warp, op, lanes, Texture::Object::kTexture,
                   [&](const Texture& texture, Mask alike) {
                     TexelFetch(machine, warp, op, texture, alike).run();
                   });
}

Word half_of(const Mode& /*mode*/, Inputs x) {
  return float_bits(kF16, float_value(kF32, x.a));
}

Word joined_halves(const Mode& /*mode*/, Inputs x) {
  return x.a | x.b << 16U;
}

void decode_halves(Decoder& decoder, std::span<const Slot> floats, std::span<const Operand> into) {
  const auto half = [&](Slot result, std::size_t index) {
    return decoder.compute(lanewise<half_of>, result, {floats[index]});
  };
  for (std::size_t index = 0; index < into.size(); ++index) {
    const Slot result = decoder.output(into[index]);
    if (into.size() == kChannels) {
      half(result, index);
      continue;
    }
    decoder.compute(
        lanewise<joined_halves>, result,
        {half(decoder.temporary(16), 2 * index), half(decoder.temporary(16), (2 * index) + 1)},
        Spread::kBitwise);
  }
}

/// In the order of a Lookup's rows.
std::vector<Slot> decode_inputs(Decoder& decoder, const TexelOperand& texel, LevelFrom level_from) {
  const auto axes = [&](std::size_t index, Type type) {
    return decode_axes(decoder, decoder.items(index), coordinates_in(texel.geometry), type);
  };
  std::vector<Slot> slopes(6, kZeroSlot);
  if (level_from == LevelFrom::kOperand) slopes[0] = decoder.input(2, decoder.mode().from);
  if (level_from == LevelFrom::kGradients) {
    std::ranges::copy(axes(2, kFloat), slopes.begin());
    std::ranges::copy(axes(3, kFloat), slopes.begin() + 3);
  }
  const std::size_t next = 2 + static_cast<std::size_t>(level_from);
  const bool has_offsets =
      next < decoder.operand_count() && decoder.operand(next).kind == Operand::Kind::kList;
  if (decoder.operand_count() != next + (has_offsets ? 1 : 0))
    unsupported(decoder.spelling() + " with a depth to compare");
  if (has_offsets && is_cube(texel.geometry)) decoder.refuse();
  std::vector<Slot> inputs = texel.place;
  std::ranges::copy(has_offsets ? axes(next, kS32) : std::vector<Slot>(3, kZeroSlot),
                    std::back_inserter(inputs));
  std::ranges::copy(slopes, std::back_inserter(inputs));
  return inputs;
}

template <bool kGathers>
void decode_fetch(Decoder& decoder) {
  const std::vector<Type> types = decoder.types(2);
  const TexelOperand texel = decode_texel_operand(decoder, 1, types[1]);
  const FetchForm form{texel.geometry,
                       decoder.has("level")  ? LevelFrom::kOperand
                       : decoder.has("grad") ? LevelFrom::kGradients
                                             : LevelFrom::kNothing,
                       decoder.choice({"r", "g", "b", "a"})};
  const Operand& first = decoder.operand(0);
  const bool tells_residency = first.kind == Operand::Kind::kPair;
  const std::vector<Operand> results = decoder.parts_of(tells_residency ? first.items[0] : first);
  const bool is_indexed = types[1].is_signed;
  if (results.size() * types[0].count != kChannels || decoder.has("v2") != (types[0].count == 2) ||
      types[1].width() != 32 || (!is_indexed && types[1].format != kF32) ||
      kGathers == (form.gathered == kChannels) ||
      (is_indexed && (kGathers || is_cube(form.geometry))))
    decoder.refuse();

  Instruction op{.execute = fetch,
                 .spread = Spread::kTraced,
                 .is_incoherent = true,
                 .in = decode_inputs(decoder, texel, form.level_from),
                 .addresses = {texel.handle},
                 .shape = std::bit_cast<decltype(op.shape)>(form)};
  const bool gives_halves = types[0].format == kF16;
  for (unsigned index = 0; index < kChannels; ++index) {
    op.out.push_back(gives_halves ? decoder.temporary(32) : decoder.output(results[index]));
    if (op.out.back() != kSinkSlot && op.out.back().bits != 32) decoder.refuse();
  }
  decoder.emit(op);
  if (gives_halves) decode_halves(decoder, op.out, results);
  // Only a sparse array has texels that are not resident.
  if (tells_residency) decoder.copy(decoder.output(first.items[1]), decoder.literal(1, 1));
}

}  // namespace

Opcodes texture_opcodes() {
  const std::string common = "2d a2d cube acube v4 u32 s32 f32";
  return {{"tex", common + " 1d 3d a1d base level grad v2 f16 f16x2", decode_fetch<false>},
          {"tld4", common + " r g b a", decode_fetch<true>},
          {"txq", "width height depth level b32", decode_texture_query}};
}

}  // namespace ptxgate::sim
