#include <algorithm>
#include <functional>

#include "sim/isa/lanewise.hpp"

namespace ptxgate::sim {
namespace {

enum Half : std::uint8_t { kLow, kHigh, kWide };

Word sum(const Mode& m, Inputs x) {
  return m.saturate ? m.type.saturated(m.type.number(x.a) + m.type.number(x.b)) : x.a + x.b;
}

Word difference(const Mode& m, Inputs x) {
  return m.saturate ? m.type.saturated(m.type.number(x.a) - m.type.number(x.b)) : x.a - x.b;
}

Word plus_addend(const Mode& m, Word product, Word addend) {
  return sum(m, {product, addend});
}

Word product(const Mode& m, Inputs x) {
  if (m.variant == kLow) return x.a * x.b;
  const Word whole = m.type.extended(x.a) * m.type.extended(x.b);
  if (m.variant == kWide) return whole;
  if (m.type.bits < 64) return whole >> m.type.bits;
  __extension__ using Unsigned = unsigned __int128;
  return static_cast<Word>((Unsigned(m.type.number(x.a)) * Unsigned(m.type.number(x.b))) >> 64U);
}

Word multiply_add(const Mode& m, Inputs x) {
  return plus_addend(m, product(m, x), x.c);
}

Word multiply_add_24(const Mode& m, Inputs x) {
  const Type narrow{24, 1, m.type.is_signed};
  return plus_addend(
      m, (narrow.extended(x.a) * narrow.extended(x.b)) >> (m.variant == kHigh ? 16U : 0U), x.c);
}

Word distance_plus(const Mode& m, Inputs x) {
  return x.c + (m.type.number(x.a) < m.type.number(x.b) ? x.b - x.a : x.a - x.b);
}

// PTX leaves division by zero to the machine. A GPU gives all ones.
template <class Divide>
Word divided(const Mode& m, Inputs x, Divide divide) {
  const Word divisor = m.type.extended(x.b);
  if (divisor == 0) return ~Word{0};
  if (!m.type.is_signed) return divide(x.a, divisor);
  // Division of 128 bits is slow, so it is kept for the one divisor that can overflow.
  if (divisor == ~Word{0}) return static_cast<Word>(divide(m.type.number(x.a), Wide{-1}));
  return static_cast<Word>(
      divide(sign_extended(x.a, m.type.bits), static_cast<std::int64_t>(divisor)));
}

Word quotient(const Mode& m, Inputs x) {
  return divided(m, x, std::divides<>());
}

Word remainder(const Mode& m, Inputs x) {
  return divided(m, x, std::modulus<>());
}

Word negative(const Mode& /*mode*/, Inputs x) {
  return -x.a;
}
Word magnitude(const Mode& m, Inputs x) {
  return m.type.number(x.a) < 0 ? -x.a : x.a;
}

template <bool kGreatest>
Word extreme(const Mode& m, Inputs x) {
  const Word chosen = (m.type.number(x.a) < m.type.number(x.b)) == kGreatest ? x.b : x.a;
  return m.relu && m.type.number(chosen) < 0 ? 0 : chosen;
}

Word sum_of_three(const Mode& /*mode*/, Inputs x) {
  return x.a + x.b + x.c;
}
Word carry_of_three(const Mode& m, Inputs x) {
  return static_cast<Word>((Wide{x.a} + x.b + x.c) >> m.type.bits);
}

template <LaneFunction kFunction, std::size_t kInputs>
void decode_product(Decoder& decoder) {
  decoder.mode().variant = decoder.choice({"lo", "hi", "wide"});
  std::vector types(kInputs, decoder.type());
  if (kInputs == 3 && decoder.has("wide")) types.back().bits *= 2;
  decoder.simple(lanewise<kFunction>, types,
                 decoder.has("hi") ? Spread::kWhole : Spread::kCarrying);
}

/// The flag is the adder's carry, as on a GPU: after a subtraction it is set if nothing was
/// borrowed.
void add_with_carry(Decoder& decoder, Slot a, Slot b, Slot carry) {
  const Slot total = decoder.temporary(decoder.type().bits);
  decoder.compute(lanewise<sum_of_three>, total, {a, b, carry}, Spread::kCarrying);
  if (decoder.has("cc")) decoder.compute(lanewise<carry_of_three>, kCarrySlot, {a, b, carry});
  decoder.copy(decoder.output(0), total);
}

template <bool kCarryIn>
void decode_add_carry(Decoder& decoder) {
  const Type type = decoder.type();
  add_with_carry(decoder, decoder.input(1, type), decoder.input(2, type),
                 kCarryIn ? kCarrySlot : kZeroSlot);
}

template <bool kCarryIn>
void decode_subtract_carry(Decoder& decoder) {
  const Type type = decoder.type();
  const Slot complement = decoder.compute(lanewise<inverted>, decoder.temporary(type.bits),
                                          {decoder.input(2, type)}, Spread::kBitwise);
  add_with_carry(decoder, decoder.input(1, type), complement,
                 kCarryIn ? kCarrySlot : decoder.literal(1));
}

template <bool kCarryIn>
void decode_multiply_carry(Decoder& decoder) {
  const Type type = decoder.type();
  decoder.mode().variant = decoder.has("hi") ? kHigh : kLow;
  const Slot part = decoder.compute(lanewise<product>, decoder.temporary(type.bits),
                                    {decoder.input(1, type), decoder.input(2, type)});
  add_with_carry(decoder, part, decoder.input(3, type), kCarryIn ? kCarrySlot : kZeroSlot);
}

}  // namespace

Opcodes integer_opcodes() {
  const std::string any = "u16 u32 u64 s16 s32 s64";
  const std::string packed = any + " u16x2 s16x2";
  const std::string carrying = "u32 u64 s32 s64 cc";
  return {{"add", packed + " sat", uniform<elementwise<sum>, 2, Spread::kCarrying>},
          {"sub", any + " sat", uniform<difference, 2, Spread::kCarrying>},
          {"mul", any + " lo hi wide", decode_product<product, 2>},
          {"mad", any + " lo hi wide sat", decode_product<multiply_add, 3>},
          {"mul24", "u32 s32 lo hi", decode_product<multiply_add_24, 2>},
          {"mad24", "u32 s32 lo hi sat", decode_product<multiply_add_24, 3>},
          {"sad", any, uniform<distance_plus, 3>},
          {"div", any, uniform<quotient, 2>},
          {"rem", any, uniform<remainder, 2>},
          {"neg", "s16 s32 s64", uniform<negative, 1, Spread::kCarrying>},
          {"abs", "s16 s32 s64", uniform<magnitude, 1>},
          {"min", packed + " relu", uniform<elementwise<extreme<false>>, 2>},
          {"max", packed + " relu", uniform<elementwise<extreme<true>>, 2>},
          {"add", carrying, decode_add_carry<false>},
          {"addc", carrying, decode_add_carry<true>},
          {"sub", carrying, decode_subtract_carry<false>},
          {"subc", carrying, decode_subtract_carry<true>},
          {"mad", carrying + " lo hi", decode_multiply_carry<false>},
          {"madc", carrying + " lo hi", decode_multiply_carry<true>}};
}

}  // namespace ptxgate::sim
