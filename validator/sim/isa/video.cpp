#include <algorithm>

#include "sim/isa/comparison.hpp"
#include "sim/isa/lanewise.hpp"

// The video instructions. Each selects bytes or half-words, operates on them, and then accumulates
// the result or merges it into another operand.
//
// GPUs have long had no scalar video instructions, and what ptxas puts in their place departs from
// PTX in many corners. This file does what the GPU does, and says so at each departure.
namespace ptxgate::sim {
namespace {

enum Video : std::uint8_t {
  kAdd,
  kSubtract,
  kDistance,
  kLeast,
  kGreatest,
  kMean,
  kCompare,
  kLeft,
  kRight
};

/// An operand, and the selector that followed its name.
struct Selected {
  Operand operand;
  std::uint8_t bits = 32;  ///< The width of the parts that the selector counts.
  std::string digits;

  unsigned index() const { return digits.empty() ? 0 : digits.front() - '0'; }
};

Selected selected(const Decoder& decoder, std::size_t index) {
  Selected result{decoder.operand(index)};
  result.operand.negated = false;
  const std::string name = result.operand.name;
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos || dot + 2 >= name.size()) return result;
  result.operand.name.resize(dot);
  result.bits = name[dot + 1] == 'b' ? 8 : 16;
  result.digits = name.substr(dot + 2);
  if (!contains("bh", name.substr(dot + 1, 1)) || result.digits.size() > 4 ||
      result.digits.find_first_not_of(result.bits == 8 ? "01234567" : "0123") != std::string::npos)
    decoder.refuse();
  return result;
}

/// A selector of a scalar instruction, which names at most one part of its own operand.
Selected one_selected(const Decoder& decoder, std::size_t index) {
  Selected result = selected(decoder, index);
  if (result.digits.size() > 1 || result.index() * result.bits >= 32) decoder.refuse();
  return result;
}

std::int64_t operated(std::uint8_t operation, Word relations, std::int64_t a, std::int64_t b) {
  switch (operation) {
    case kAdd: return a + b;
    case kSubtract: return a - b;
    case kDistance: return std::abs(a - b);
    case kLeast: return std::min(a, b);
    case kGreatest: return std::max(a, b);
    case kMean: return (a + b + std::int64_t{a + b >= 0}) >> 1;
    case kLeft: return static_cast<std::int64_t>(static_cast<Word>(a) << b);
    case kRight: return a >> b;
    default: return std::int64_t{(relation_of(a, b) & relations) != 0};
  }
}

/// Shifts a left by d, and takes from b the bits that are not in the mask c.
Word merged(const Mode& /*mode*/, Inputs x) {
  return (x.a << x.d & x.c) | (x.b & ~x.c);
}

/// The part of a at bit b, extended to 64 bits.
Word part_at(const Mode& m, Inputs x) {
  return m.type.extended(x.a >> x.b);
}

Slot read_part(Decoder& decoder, std::size_t index, bool is_signed) {
  const Selected source = one_selected(decoder, index);
  decoder.mode().type = {source.bits, 1, is_signed};
  return decoder.compute(
      lanewise<part_at>, decoder.temporary(),
      {decoder.input(source.operand, kU32), decoder.literal(Word{source.index()} * source.bits)},
      Spread::kBitwise);
}

/// `variant` is 1 for .wrap and 0 for .clamp.
Word shift_count(const Mode& m, Inputs x) {
  return m.variant == 1 ? x.a % 32 : std::min<Word>(x.a, 32);
}

Word clamped(const Mode& m, std::int64_t value) {
  // A shift keeps only 34 bits, and is clamped to 32 even on its way to a byte or a half-word.
  if (m.variant >= kLeft) return Type{32, 1, m.type.is_signed}.saturated(sign_extended(value, 34));
  // For a byte or a half-word, a negative value counts as too large.
  if (m.type.bits < 32) return std::min<Word>(value, m.type.saturated(low_bits(32)));
  // An unsigned result is clamped only from below.
  return m.type.is_signed ? m.type.saturated(value) : std::max<std::int64_t>(value, 0);
}

/// `type` is that of the destination's part, and c holds the relations of a comparison.
Word scalar(const Mode& m, Inputs x) {
  const std::int64_t exact =
      operated(m.variant, x.c, sign_extended(x.a, 64), sign_extended(x.b, 64));
  const Word value = m.saturate ? clamped(m, exact) : exact;
  // A second operation sees these results as signed 32-bit numbers, whatever their type.
  const bool is_cut = m.variant <= kSubtract || (m.variant >= kLeft && m.saturate);
  return is_cut ? kS32.extended(value) : value;
}

/// With an unsigned destination, a negative first result counts as large.
Word secondary(const Mode& m, Inputs x) {
  const Word c = m.type.extended(x.b);
  if (m.variant == kAdd) return x.a + c;
  const Type wide{64, 1, m.type.is_signed};
  return (wide.number(x.a) < wide.number(c)) == (m.variant == kLeast) ? x.a : c;
}

template <Video kOperation>
void decode_scalar(Decoder& decoder) {
  const auto types = decoder.types(kOperation == kCompare ? 2 : 3);
  const Slot a = read_part(decoder, 1, types[types.size() - 2].is_signed);
  Slot b = read_part(decoder, 2, types.back().is_signed);
  if (kOperation >= kLeft) {
    decoder.mode().variant = decoder.has("wrap") ? 1 : 0;
    b = decoder.compute(lanewise<shift_count>, decoder.temporary(), {b});
  }
  const Selected target = one_selected(decoder, 0);
  const Slot result = decoder.output(target.operand);
  const std::uint8_t second = decoder.choice({"add", "min", "max"});
  const bool is_last = second == 3 && target.digits.empty();
  // PTX says that vset's c is unsigned, but it has the sign of a.
  decoder.mode().type = {target.bits, 1, types.front().is_signed};
  decoder.mode().variant = kOperation;
  const Slot value = decoder.compute(lanewise<scalar>, is_last ? result : decoder.temporary(),
                                     {a, b, decoder.literal(relations_asked(decoder))});
  if (is_last) return;
  const Slot c = decoder.input(3, kU32);
  if (second < 3) {
    if (!target.digits.empty()) decoder.refuse();
    decoder.mode().variant = std::array{kAdd, kLeast, kGreatest}.at(second);
    decoder.compute(lanewise<secondary>, result, {value, c});
    return;
  }
  const unsigned shift = target.index() * target.bits;
  // .h1 gets the result's upper half, where PTX says its lower one.
  decoder.compute(lanewise<merged>, result,
                  {value, c, decoder.literal(low_bits(target.bits) << shift),
                   decoder.literal(target.bits == 16 ? 0 : shift)},
                  Spread::kBitwise);
}

// Flags in the fourth input of vmad.
constexpr Word kNegateProduct = 1;
constexpr Word kNegateAddend = 2;
constexpr Word kPlusOne = 4;

/// `type` is that of the result, and `variant` is the scale. All three inputs count as signed
/// 32-bit numbers, whatever their types.
Word multiply_add(const Mode& m, Inputs x) {
  const Word product = kS32.extended(x.a) * kS32.extended(x.b);
  const Word addend = kS32.extended(x.c);
  const Word total = ((x.d & kNegateProduct) != 0 ? -product : product) +
                     ((x.d & kNegateAddend) != 0 ? -addend : addend) + Word{(x.d & kPlusOne) != 0};
  const Word scaled = m.type.is_signed ? sign_extended(total, 64) >> m.variant : total >> m.variant;
  return m.saturate ? m.type.saturated(sign_extended(scaled, 64)) : scaled;
}

void decode_multiply_add(Decoder& decoder) {
  const auto types = decoder.types(3);
  const Slot a = read_part(decoder, 1, types[1].is_signed);
  const Slot b = read_part(decoder, 2, types[2].is_signed);
  const Word negations =
      (decoder.operand(1).negated != decoder.operand(2).negated ? kNegateProduct : 0) |
      (decoder.operand(3).negated ? kNegateAddend : 0);
  Operand addend = decoder.operand(3);
  addend.negated = false;
  decoder.mode().type = {32, 1, types[1].is_signed || types[2].is_signed || negations != 0};
  decoder.mode().variant = decoder.has("shr7") ? 7 : decoder.has("shr15") ? 15 : 0;
  decoder.compute(lanewise<multiply_add>, decoder.output(0),
                  {a, b, decoder.input(addend, kU32),
                   decoder.literal(negations | (decoder.has("po") ? kPlusOne : 0))});
}

/// Each hexadecimal digit of c chooses an element from a and b.
Word gathered(const Mode& m, Inputs x) {
  Word result = 0;
  for (unsigned index = 0; index < m.type.count; ++index)
    result |= m.type.element(x.b << 32U | x.a, x.c >> (4 * index) & 7U) << (index * m.type.bits);
  return result;
}

Slot read_elements(Decoder& decoder, std::size_t index) {
  const Selected source = selected(decoder, index);
  if (source.digits.empty()) return decoder.input(source.operand, kU32);
  const Type type = decoder.mode().type;
  if (source.bits != type.bits || source.digits.size() != type.count) decoder.refuse();
  return decoder.compute(lanewise<gathered>, decoder.temporary(32),
                         {decoder.input(selected(decoder, 1).operand, kU32),
                          decoder.input(selected(decoder, 2).operand, kU32),
                          decoder.literal(std::stoul(source.digits, nullptr, 16))},
                         Spread::kBitwise);
}

// Flags in the fourth input of a SIMD instruction. Below them are the relations of a comparison,
// and its upper half is the mask of the destination's bits.
constexpr Word kSignedA = 16;
constexpr Word kSignedB = 32;
constexpr Word kAccumulate = 64;

Word simd(const Mode& m, Inputs x) {
  Word result = x.c;
  for (unsigned index = 0; index < m.type.count; ++index) {
    if (m.type.element(x.d >> 32U, index) == 0) continue;
    const auto part = [&](Word packed, Word sign) {
      const Type type{m.type.bits, 1, (x.d & sign) != 0};
      return static_cast<std::int64_t>(type.extended(type.element(packed, index)));
    };
    const std::int64_t value = operated(m.variant, x.d, part(x.a, kSignedA), part(x.b, kSignedB));
    const Word kept = m.type.element(m.saturate ? m.type.saturated(value) : value, 0);
    result += (x.d & kAccumulate) != 0 ? value : kept << (index * m.type.bits);
  }
  return result;
}

template <Video kOperation, std::uint8_t kParts>
void decode_simd(Decoder& decoder) {
  constexpr std::uint8_t kBits = 32 / kParts;
  const auto types = decoder.types(kOperation == kCompare ? 2 : 3);
  decoder.expect_operands(4);
  decoder.mode().type = {kBits, kParts, types.front().is_signed};
  decoder.mode().variant = kOperation;
  const Selected target = selected(decoder, 0);
  Word mask = target.digits.empty() ? low_bits(32) : 0;
  for (const char digit : target.digits) {
    if (target.bits != kBits || digit - '0' >= kParts) decoder.refuse();
    mask |= low_bits(kBits) << ((digit - '0') * kBits);
  }
  const bool accumulates = decoder.has("add");
  const bool merges = !accumulates && mask != low_bits(32);
  const Word flags = relations_asked(decoder) | (types[types.size() - 2].is_signed ? kSignedA : 0) |
                     (types.back().is_signed ? kSignedB : 0) | (accumulates ? kAccumulate : 0);
  const Slot result = decoder.output(target.operand);
  const Slot value = decoder.compute(
      lanewise<simd>, merges ? decoder.temporary(32) : result,
      {read_elements(decoder, 1), read_elements(decoder, 2),
       accumulates ? decoder.input(3, kU32) : kZeroSlot, decoder.literal(mask << 32U | flags)});
  if (merges)
    decoder.compute(lanewise<merged>, result,
                    {value, decoder.input(3, kU32), decoder.literal(mask)}, Spread::kBitwise);
}

template <Video kOperation>
void add_video(Opcodes& opcodes, const std::string& name, const std::string& own = "sat") {
  const std::string modifiers = "u32 s32 add " + own;
  if constexpr (kOperation != kMean)
    opcodes.push_back({name, modifiers + " min max", decode_scalar<kOperation>});
  if constexpr (kOperation < kLeft) {
    opcodes.push_back({name + "2", modifiers, decode_simd<kOperation, 2>});
    opcodes.push_back({name + "4", modifiers, decode_simd<kOperation, 4>});
  }
}

}  // namespace

Opcodes video_opcodes() {
  Opcodes opcodes{{"vmad", "u32 s32 po sat shr7 shr15", decode_multiply_add}};
  add_video<kAdd>(opcodes, "vadd");
  add_video<kSubtract>(opcodes, "vsub");
  add_video<kDistance>(opcodes, "vabsdiff");
  add_video<kLeast>(opcodes, "vmin");
  add_video<kGreatest>(opcodes, "vmax");
  add_video<kMean>(opcodes, "vavrg");
  add_video<kCompare>(opcodes, "vset", "eq ne lt le gt ge");
  add_video<kLeft>(opcodes, "vshl", "sat clamp wrap");
  add_video<kRight>(opcodes, "vshr", "sat clamp wrap");
  return opcodes;
}

}  // namespace ptxgate::sim
