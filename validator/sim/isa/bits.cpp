#include <algorithm>

#include "sim/isa/lanewise.hpp"

namespace ptxgate::sim {
namespace {

constexpr Word kNotFound = 0xFFFFFFFF;

Word is_zero(const Mode& /*mode*/, Inputs x) {
  return Word{x.a == 0};
}
Word ones(const Mode& /*mode*/, Inputs x) {
  return std::popcount(x.a);
}
Word leading_zeros(const Mode& m, Inputs x) {
  return m.type.bits - std::bit_width(x.a);
}
Word shifted_left(const Mode& /*mode*/, Inputs x) {
  return x.b < 64 ? x.a << x.b : 0;
}

Word shifted_right(const Mode& m, Inputs x) {
  if (m.type.is_signed) return sign_extended(x.a, m.type.bits) >> std::min<Word>(x.b, 63);
  return x.b < 64 ? x.a >> x.b : 0;
}

Word by_table(const Mode& /*mode*/, Inputs x) {
  Word result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const auto input = [&](Word value, unsigned bit) { return (row & bit) != 0 ? value : ~value; };
    if ((x.d >> row & 1U) != 0) result |= input(x.a, 4) & input(x.b, 2) & input(x.c, 1);
  }
  return result;
}

/// `variant` is 0 for .and and 1 for .or.
Word nonzero_combined(const Mode& m, Inputs x) {
  return m.variant == 0 ? Word{x.a != 0} & x.b : Word{x.a != 0} | x.b;
}

void decode_table(Decoder& decoder) {
  decoder.mode().variant = decoder.choice({"and", "or"});
  if (decoder.mode().variant == 2) return uniform<by_table, 4, Spread::kBitwise>(decoder);
  const std::vector<Operand>& results = decoder.operand(0).items;
  if (results.size() != 2) decoder.refuse();
  const Slot value = decoder.compute(lanewise<by_table>, decoder.temporary(32),
                                     {decoder.input(1, kU32), decoder.input(2, kU32),
                                      decoder.input(3, kU32), decoder.input(4, kU32)},
                                     Spread::kBitwise);
  decoder.compute(lanewise<copied>, decoder.output(results[0]), {value}, Spread::kBitwise);
  // This comes last, since the predicate may be the statement's guard.
  decoder.compute(lanewise<nonzero_combined>, decoder.output(results[1]),
                  {value, decoder.input(5, kPredicate)}, Spread::kBitwise);
}

/// `variant` is 1 for .wrap and 0 for .clamp.
unsigned bit_count(const Mode& m, Word count) {
  return static_cast<unsigned>(m.variant == 1 ? count % 32 : std::min<Word>(count, 32));
}

Word funnel_left(const Mode& m, Inputs x) {
  return ((x.b << 32U | x.a) << bit_count(m, x.c)) >> 32U;
}
Word funnel_right(const Mode& m, Inputs x) {
  return (x.b << 32U | x.a) >> bit_count(m, x.c);
}
Word bit_mask(const Mode& m, Inputs x) {
  return low_bits(bit_count(m, x.b)) << bit_count(m, x.a);
}

Word extended_from(const Mode& m, Inputs x) {
  const auto bits = static_cast<std::uint8_t>(bit_count(m, x.b));
  return bits == 0 ? 0 : Type{bits, 1, m.type.is_signed}.extended(x.a);
}

template <LaneFunction kFunction, std::size_t kInputs>
void decode_wrapping(Decoder& decoder) {
  decoder.mode().variant = decoder.has("wrap") ? 1 : 0;
  uniform<kFunction, kInputs, Spread::kBitwise>(decoder);
}

/// `variant` is 1 for .shiftamt.
Word highest_bit(const Mode& m, Inputs x) {
  const Word differs = m.type.number(x.a) < 0 ? ~m.type.extended(x.a) : x.a;
  if (differs == 0) return kNotFound;
  return m.variant == 1 ? m.type.bits - std::bit_width(differs) : std::bit_width(differs) - 1;
}

Word nth_set_bit(const Mode& /*mode*/, Inputs x) {
  const std::int64_t offset = sign_extended(x.c, 32);
  if (offset == 0) return x.b < 32 && (x.a >> x.b & 1U) != 0 ? x.b : kNotFound;
  // A GPU negates the offset in 32 bits. That overflows for the most negative offset, and gives 0.
  if (x.c == Word{1} << 31U) return 0;
  std::int64_t left = std::abs(offset);
  for (Word position = x.b; position < 32; position += offset > 0 ? 1 : -1) {
    if ((x.a >> position & 1U) != 0 && --left == 0) return position;
  }
  return kNotFound;
}

Word reversed(const Mode& m, Inputs x) {
  Word result = 0;
  for (unsigned bit = 0; bit < m.type.bits; ++bit) result = result << 1U | (x.a >> bit & 1U);
  return result;
}

/// PTX says that only the low byte counts. In 64 bits, a GPU reads the whole operand.
unsigned field_bound(const Mode& m, Word operand) {
  return static_cast<unsigned>(std::min<Word>(m.type.bits == 64 ? operand : operand & 0xFFU, 64));
}

Word extracted_field(const Mode& m, Inputs x) {
  const unsigned length = field_bound(m, x.c);
  if (length == 0) return 0;
  return Type{static_cast<std::uint8_t>(length), 1, m.type.is_signed}.extended(
      shifted_right(m, {x.a, field_bound(m, x.b)}));
}

Word inserted_field(const Mode& m, Inputs x) {
  const unsigned start = field_bound(m, x.c);
  if (start >= 64) return x.b;
  const Word field = low_bits(field_bound(m, x.d)) << start;
  return (x.b & ~field) | (x.a << start & field);
}

Word permuted(const Mode& m, Inputs x) {
  // For each mode, the selector of the general form that c's two low bits choose.
  constexpr std::array<std::array<Word, 4>, 6> kSelectors{{{0x3210, 0x4321, 0x5432, 0x6543},
                                                           {0x5670, 0x6701, 0x7012, 0x0123},
                                                           {0x0000, 0x1111, 0x2222, 0x3333},
                                                           {0x3210, 0x3211, 0x3222, 0x3333},
                                                           {0x0000, 0x1110, 0x2210, 0x3210},
                                                           {0x1010, 0x3232, 0x1010, 0x3232}}};
  const Word selectors = m.variant < kSelectors.size() ? kSelectors.at(m.variant).at(x.c % 4) : x.c;
  Word result = 0;
  for (unsigned index = 0; index < 4; ++index) {
    const Word selector = selectors >> (4 * index);
    const Word byte = ((x.b << 32U | x.a) >> (8 * (selector % 8))) & 0xFFU;
    result |= ((selector & 8U) != 0 ? (byte >> 7U) * 0xFF : byte) << (8 * index);
  }
  return result;
}

/// Decodes an instruction whose inputs are values of the statement's type, followed by bit counts.
template <LaneFunction kFunction, std::size_t kValues, std::size_t kCounts>
void decode_with_counts(Decoder& decoder) {
  std::vector types(kValues, decoder.type());
  types.resize(kValues + kCounts, kU32);
  decoder.simple(lanewise<kFunction>, types, Spread::kBitwise);
}

void decode_find(Decoder& decoder) {
  decoder.mode().variant = decoder.has("shiftamt") ? 1 : 0;
  uniform<highest_bit, 1>(decoder);
}

void decode_permute(Decoder& decoder) {
  decoder.mode().variant = decoder.choice({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  uniform<permuted, 3, Spread::kBitwise>(decoder);
}

}  // namespace

Opcodes bit_opcodes() {
  constexpr Spread kBitwise = Spread::kBitwise;
  const std::string logic = "pred b16 b32 b64";
  return {{"and", logic, uniform<both, 2, kBitwise>},
          {"or", logic, uniform<either, 2, kBitwise>},
          {"xor", logic, uniform<differing, 2, kBitwise>},
          {"not", logic, uniform<inverted, 1, kBitwise>},
          {"cnot", "b16 b32 b64", uniform<is_zero, 1>},
          {"lop3", "b32 and or", decode_table},
          {"shl", "b16 b32 b64", decode_with_counts<shifted_left, 1, 1>},
          {"shr", "b16 b32 b64 u16 u32 u64 s16 s32 s64", decode_with_counts<shifted_right, 1, 1>},
          {"shf.l", "wrap clamp b32", decode_wrapping<funnel_left, 3>},
          {"shf.r", "wrap clamp b32", decode_wrapping<funnel_right, 3>},
          {"bmsk", "wrap clamp b32", decode_wrapping<bit_mask, 2>},
          {"szext", "wrap clamp u32 s32", decode_wrapping<extended_from, 2>},
          {"popc", "b32 b64", uniform<ones, 1>},
          {"clz", "b32 b64", uniform<leading_zeros, 1>},
          {"bfind", "shiftamt u32 u64 s32 s64", decode_find},
          {"fns", "b32", uniform<nth_set_bit, 3>},
          {"brev", "b32 b64", uniform<reversed, 1, kBitwise>},
          {"bfe", "u32 u64 s32 s64", decode_with_counts<extracted_field, 1, 2>},
          {"bfi", "b32 b64", decode_with_counts<inserted_field, 2, 2>},
          {"prmt", "b32 f4e b4e rc8 ecl ecr rc16", decode_permute}};
}

}  // namespace ptxgate::sim
