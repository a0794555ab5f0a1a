#include "sim/isa/lanewise.hpp"

// Dot products and packing, on bytes or half-words within 32 bits.
namespace ptxgate::sim {
namespace {

std::int64_t part(Word packed, unsigned index, std::uint8_t bits, bool is_signed) {
  return static_cast<std::int64_t>(Type{bits, 1, is_signed}.extended(packed >> (index * bits)));
}

/// `variant` is the first byte of b that is used.
template <unsigned kParts>
Word dot_product(const Mode& m, Inputs x) {
  for (unsigned index = 0; index < kParts; ++index)
    x.c += part(x.a, index, 32 / kParts, m.type.is_signed) *
           part(x.b, m.variant + index, 8, m.from.is_signed);
  return x.c;
}

template <unsigned kParts>
void decode_dot_product(Decoder& decoder) {
  decoder.mode().variant = decoder.has("hi") ? 2 : 0;
  decoder.simple(lanewise<dot_product<kParts>>, {kU32, kU32, kU32});
}

/// cvt.pack: `type` is that of the two results, and c fills the bits above them.
Word saturated_pair(const Mode& m, Inputs x) {
  const auto narrowed = [&](Word value) {
    return m.type.element(m.type.saturated(kS32.number(value)), 0);
  };
  return narrowed(x.b) | narrowed(x.a) << m.type.bits | x.c << (2 * m.type.bits);
}

void decode_pack(Decoder& decoder) {
  decoder.simple(lanewise<saturated_pair>, std::vector(decoder.types().size(), kS32));
}

}  // namespace

Opcodes packed_opcodes() {
  return {{"dp4a", "u32 s32", decode_dot_product<4>},
          {"dp2a", "u32 s32 lo hi", decode_dot_product<2>},
          {"cvt.pack", "sat u16 s16 u8 s8 u4 s4 u2 s2 s32 b32", decode_pack}};
}

}  // namespace ptxgate::sim
