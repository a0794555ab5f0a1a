#include "sim/isa/comparison.hpp"

#include "sim/isa/floats.hpp"

namespace ptxgate::sim {
namespace {

/// Whether the comparison holds for the elements of a and b at index c.
Word holds(const Mode& m, Inputs x) {
  const Word a = m.type.element(x.a, static_cast<unsigned>(x.c));
  const Word b = m.type.element(x.b, static_cast<unsigned>(x.c));
  const Relation relation = m.type.is_float() ? relation_of(input_value(m, a), input_value(m, b))
                                              : relation_of(m.type.number(a), m.type.number(b));
  return Word{(relation & m.variant) != 0};
}

Word selected(const Mode& /*mode*/, Inputs x) {
  return x.c != 0 ? x.a : x.b;
}

/// Turns the predicates a and b into the low and the high half of a word, with the value c for
/// true.
Word as_values(const Mode& /*mode*/, Inputs x) {
  return (x.a * x.c) | (x.b * x.c) << 16U;
}

Slot compare(Decoder& decoder, Type type, unsigned element) {
  decoder.mode().type = type;
  decoder.mode().variant = relations_asked(decoder);
  return decoder.compute(
      lanewise<holds>, decoder.temporary(1),
      {decoder.input(1, type), decoder.input(2, type), decoder.literal(element)});
}

/// Applies the statement's .and, .or or .xor, if it has one, giving a new predicate.
Slot combined(Decoder& decoder, Slot truth) {
  constexpr std::array kFunctions{lanewise<both>, lanewise<either>, lanewise<differing>};
  const std::size_t which = decoder.choice({"and", "or", "xor"});
  if (which == kFunctions.size()) return truth;
  return decoder.compute(kFunctions.at(which), decoder.temporary(1),
                         {truth, decoder.input(3, kPredicate)}, Spread::kBitwise);
}

void decode_set_predicate(Decoder& decoder) {
  const auto results = decoder.items(0);
  if (results.size() == 1 && decoder.operand_count() == 3) {
    decoder.mode().variant = relations_asked(decoder);
    return decoder.simple(lanewise<holds>, {decoder.type(), decoder.type()});
  }
  if (results.size() > 2) decoder.refuse();
  const Slot first = compare(decoder, decoder.type(), 0);
  const Slot second = decoder.type().count == 2
                          ? compare(decoder, decoder.type(), 1)
                          : decoder.compute(lanewise<inverted>, decoder.temporary(1), {first});
  const std::array truths{combined(decoder, first), combined(decoder, second)};
  decoder.hold_guard();
  for (std::size_t index = 0; index < results.size(); ++index)
    decoder.copy(decoder.output(results[index]), truths.at(index));
}

void decode_set(Decoder& decoder) {
  const auto types = decoder.types(2);
  std::vector<Slot> inputs{kZeroSlot, kZeroSlot};
  for (unsigned element = 0; element < types[1].count; ++element)
    inputs[element] = combined(decoder, compare(decoder, types[1], element));
  const Word truth =
      types[0].is_float() ? float_bits(types[0].format, 1.0) : low_bits(32 / types[1].count);
  inputs.push_back(decoder.literal(truth));
  decoder.compute(lanewise<as_values>, decoder.output(0), inputs);
}

void decode_select(Decoder& decoder) {
  decoder.expect_operands(4);
  decoder.compute(lanewise<selected>, decoder.output(0),
                  {decoder.input(1, decoder.type()), decoder.input(2, decoder.type()),
                   decoder.input(3, kPredicate)},
                  Spread::kBitwise, "select");
}

void decode_select_by_sign(Decoder& decoder) {
  const auto types = decoder.types(2);
  decoder.mode().type = types[1];
  decoder.mode().variant = kEqual | kGreater;
  const Slot first =
      decoder.compute(lanewise<holds>, decoder.temporary(1), {decoder.input(3, types[1])});
  decoder.compute(lanewise<selected>, decoder.output(0),
                  {decoder.input(1, types[0]), decoder.input(2, types[0]), first},
                  Spread::kBitwise);
}

}  // namespace

std::uint8_t relations_asked(const Decoder& decoder) {
  // The index of each name is its set of Relation bits.
  const std::uint8_t relations = decoder.choice({"", "lt", "eq", "le", "gt", "ne", "ge", "num",
                                                 "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
  constexpr std::array<std::uint8_t, 5> kUnsigned{kLess, kLess | kEqual, kGreater,
                                                  kGreater | kEqual, 0};
  return relations < 15 ? relations : kUnsigned.at(decoder.choice({"lo", "ls", "hi", "hs"}));
}

Opcodes comparison_opcodes() {
  const std::string scalars = "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64";
  const std::string comparing = scalars +
                                " f16 f16x2 bf16 bf16x2 ftz and or xor"
                                " eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan";
  return {{"setp", comparing, decode_set_predicate},
          {"set", comparing, decode_set},
          {"selp", scalars, decode_select},
          {"slct", scalars + " ftz", decode_select_by_sign}};
}

}  // namespace ptxgate::sim
