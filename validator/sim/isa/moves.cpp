#include <fmt/format.h>

#include "sim/exec/machine.hpp"
#include "sim/isa/lanewise.hpp"

// Moves between registers, and between kinds of address.
namespace ptxgate::sim {
namespace {

/// `variant` is the width of a part.
Word packed(const Mode& m, Inputs x) {
  const Wide low = x.a | x.b << m.variant;
  const Wide high = x.c | x.d << m.variant;
  return static_cast<Word>(low | high << (2 * m.variant));
}

/// `from.count` is the index of the part.
Word unpacked(const Mode& m, Inputs x) {
  return (x.a >> (m.from.count * m.variant)) & low_bits(m.variant);
}

/// `variant` is the first bit that is read.
void read_clock(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  warp.registers.fill(machine.unit(), op.out[0], machine.read_clock() >> op.mode.variant, lanes);
}

void emit_packing(Decoder& decoder, Slot result, std::vector<Slot> parts, std::uint8_t bits) {
  decoder.mode().variant = bits;
  decoder.compute(lanewise<packed>, result, std::move(parts), Spread::kBitwise,
                  "parts-of-" + std::to_string(bits));
}

void emit_unpacking(Decoder& decoder, Slot result, Slot whole, unsigned index, std::uint8_t bits) {
  decoder.mode().variant = bits;
  decoder.mode().from.count = static_cast<std::uint8_t>(index);
  decoder.compute(lanewise<unpacked>, result, {whole}, Spread::kBitwise,
                  fmt::format("part-{}-of-{}", index, bits));
}

void decode_move(Decoder& decoder) {
  static const std::map<std::string, std::uint8_t> kClocks{
      {"%clock", 0},       {"%clock64", 0},        {"%clock_hi", 32},
      {"%globaltimer", 0}, {"%globaltimer_lo", 0}, {"%globaltimer_hi", 32}};
  if (const auto clock = kClocks.find(decoder.operand(1).name); clock != kClocks.end()) {
    decoder.mode().variant = clock->second;
    return decoder.emit({.execute = read_clock}, 0);
  }
  const Type type = element_type(decoder);
  const auto results = decoder.items(0);
  const std::size_t sources = decoder.items(1).size();
  const auto [fewer, more] = std::minmax({results.size(), sources});
  if (fewer == 0 || more % fewer != 0 || more / fewer > 4 || type.bits < more / fewer)
    decoder.refuse();
  const auto share = static_cast<unsigned>(more / fewer);
  const Type part{static_cast<std::uint8_t>(type.bits / share)};
  std::vector<Slot> values = decoder.inputs(1, sources > results.size() ? part : type);
  // The values go through temporaries, in case the vectors overlap.
  for (Slot& value : values) {
    if (fewer > 1) value = decoder.copy(decoder.temporary(value.bits), value);
  }
  for (unsigned index = 0; index < results.size(); ++index) {
    const Slot result = decoder.output(results[index]);
    if (share == 1) {
      decoder.copy(result, values[index]);
    } else if (sources > results.size()) {
      const auto first = values.begin() + (std::ptrdiff_t{index} * share);
      emit_packing(decoder, result, {first, first + share}, part.bits);
    } else {
      emit_unpacking(decoder, result, values[index / share], index % share, part.bits);
    }
  }
}

/// Adds the window b to the address a. Only 32 bits of a count, since it may have been
/// sign-extended.
Word into_window(const Mode& /*mode*/, Inputs x) {
  return x.b + (x.a & low_bits(32));
}

void decode_convert_address(Decoder& decoder) {
  const Word window = window_of(decoder.space());
  const Slot address = decoder.input(1, kU64);
  if (window == 0) {
    decoder.copy(decoder.output(0), address);
  } else if (decoder.has("to")) {
    decoder.compute(lanewise<plain_sum>, decoder.output(0), {address, decoder.literal(-window)},
                    Spread::kCarrying, "sum");
  } else {
    decoder.compute(lanewise<into_window>, decoder.output(0), {address, decoder.literal(window)},
                    Spread::kCarrying, "into-window");
  }
}

/// c is the block's own shared base, for a test that must not accept another block's memory.
Word lies_in_space(const Mode& m, Inputs x) {
  const Space space = space_of(x.a);
  if (space == Space::kShared && x.b != 0 &&
      (x.a & low_bits(32)) >> kRankShift != x.c >> kRankShift)
    return 0;
  // The parameters lie in global memory.
  const auto asked = static_cast<Space>(m.variant);
  return Word{space == asked || (space == Space::kParam && asked == Space::kGlobal)};
}

void decode_space_test(Decoder& decoder) {
  decoder.mode().variant = static_cast<std::uint8_t>(decoder.space());
  decoder.compute(lanewise<lies_in_space>, decoder.output(0),
                  {decoder.input(1, kU64), decoder.literal(decoder.has("shared::cluster") ? 0 : 1),
                   kSharedBaseSlot});
}

constexpr Word kRankField = Word{0xFF} << kRankShift;

Word in_block(const Mode& /*mode*/, Inputs x) {
  return (x.a & ~kRankField) | (x.b << kRankShift & kRankField);
}
Word rank_of(const Mode& /*mode*/, Inputs x) {
  return (x.a & kRankField) >> kRankShift;
}

}  // namespace

Opcodes move_opcodes() {
  const std::string spaces = "global const local shared shared::cta shared::cluster";
  return {{"mov", "pred b16 b32 b64 b128 u16 u32 u64 s16 s32 s64 f32 f64 v2 v4", decode_move},
          {"cvta", spaces + " param param::entry to u64", decode_convert_address},
          {"isspacep", spaces + " param param::entry", decode_space_test},
          {"mapa", "shared::cluster u32 u64", uniform<in_block, 2>},
          {"getctarank", "shared::cluster u32 u64", uniform<rank_of, 1>}};
}

}  // namespace ptxgate::sim
