#include <map>
#include <random>

#include "conformance/forms.hpp"
#include "sim/numerics/float_formats.hpp"

namespace ptxgate::test {
namespace {

using namespace sim;
using Edges = std::array<Word, kLanes>;

constexpr Edges kCounts{0,  1,  2,  3,   4,   5,   7,   8,       9,          12,        15,
                        16, 17, 23, 24,  30,  31,  32,  33,      40,         47,        48,
                        63, 64, 65, 127, 255, 256, 260, 0x10001, 0x80000000, 0xFFFFFFFF};

Edges integer_edges(unsigned bits) {
  const Word top = Word{1} << (bits - 1);
  const Word half = Word{1} << (bits / 2);
  const Word ones = ~Word{0};
  Edges edges{0,
              1,
              2,
              3,
              7,
              0x7F,
              0x80,
              0xFF,
              0x100,
              ones,
              ones - 1,
              ones - 0x7F,
              ones - 0x80,
              top,
              top + 1,
              top - 1,
              top - 2,
              top / 2,
              half,
              half - 1,
              half / 2,
              (half / 2) - 1,
              -half,
              -(half / 2),
              0x800000,
              0x1000001,
              ones / 3,
              ones / 0xFF * 0x80,
              ones / 0xFF * 0x7F,
              ones / 0xFFFF * 0x8000,
              ones / 0xFFFF * 0x7FFF,
              0x0123456789ABCDEF};
  for (Word& edge : edges) edge &= low_bits(bits);
  return edges;
}

Edges float_edges(FloatFormat format) {
  const auto bits = [&](double value) { return float_bits(format, value); };
  const Word sign = sign_bit(format);
  const Word normal = Word{1} << format.fraction_bits;
  const Word infinity = sign - normal;
  const Word one = bits(1);
  return {0,
          sign,
          1,
          sign + 1,
          normal - 1,
          normal,
          sign + normal,
          normal + 1,
          one,
          sign + one,
          one - 1,
          one + 1,
          bits(0.5),
          bits(-1.5),
          bits(2.5),
          bits(3),
          bits(0.1),
          bits(-128.5),
          bits(255.5),
          bits(464),
          bits(65520),
          bits(0x1p-25),
          bits(0x1p31),
          bits(-0x1p63),
          one - ((format.fraction_bits + 1U) * normal),
          infinity - 1,
          sign + infinity - 1,
          infinity,
          sign + infinity,
          infinity + (normal / 2),
          infinity + 1,
          sign + infinity + (normal / 2) + 1};
}

/// Each warp draws from one of four ranges, so that sums cancel, underflow and overflow.
Word random_value(Type type, std::size_t warp, std::mt19937_64& random) {
  const Word bits = random() & low_bits(type.bits);
  const Word draw = random();
  if (warp % 4 == 0) return bits;
  if (!type.is_float())
    return Word(sign_extended(bits, type.bits) >> (draw % type.bits)) & low_bits(type.bits);
  const Word bias = low_bits(type.format.exponent_bits - 1U);
  const Word tiny = warp % 8 == 2 ? draw % 3 : (bias / 2) - (draw % 3);
  const std::array exponents{bias - 2 + (draw % 4), tiny,
                             bias - 6 + (draw % std::min<Word>(bias + 6, 44))};
  // Short fractions make ties.
  const Word dropped = warp % 8 > 4 ? (draw >> 32U) % type.format.fraction_bits : 0;
  const Word kept =
      sign_bit(type.format) | (low_bits(type.format.fraction_bits) >> dropped << dropped);
  return (bits & kept) | exponents.at((warp % 4) - 1) << type.format.fraction_bits;
}

Word operand(Type type, const Edges& edges, std::size_t row, std::size_t thread,
             std::mt19937_64& random) {
  const std::size_t warp = thread / kLanes;
  Word packed = 0;
  for (unsigned shift = 0; shift < 64; shift += type.bits) {
    Word value = random_value(type, warp, random);
    // The later rows have few edges, or every product of matrices would be NaN.
    if (warp < kLanes && (row < 3 || random() % 32 == 0))
      value = edges.at(shift > 0 || row > 1 ? random() % kLanes
                       : row == 0           ? thread % kLanes
                                            : warp);
    packed |= value << shift;
  }
  return packed;
}

std::vector<Word> make_operands(Type type) {
  constexpr Type kSingle{32, 1, false, kF32};
  std::mt19937_64 random(type.bits);
  const Edges edges = type.is_float() ? float_edges(type.format) : integer_edges(type.bits);
  const Edges single_edges = float_edges(kF32);
  std::vector<Word> words;
  for (std::size_t warp = 0; warp < kFormThreads / kLanes; ++warp) {
    for (std::size_t row = 0; row < kInputRows; ++row) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        const std::size_t thread = (warp * kLanes) + lane;
        if (row < kInputLetters.find('j')) {
          words.push_back(operand(type, edges, row, thread, random));
        } else if (row < kInputLetters.find('u')) {
          words.push_back(kCounts.at(
              (kInputLetters[row] == 'j' ? warp : lane + (7 * (warp / kLanes))) % kLanes));
        } else {
          words.push_back(operand(kSingle, single_edges, row, thread, random));
        }
      }
    }
  }
  return words;
}

Mask partial_mask(std::size_t kind, std::mt19937_64& random) {
  const auto draw = [&] { return static_cast<Mask>(random()); };
  const Mask first = draw();
  const Mask second = draw();
  switch (kind) {
    case 0: return 0;
    case 1: return lane_bit(first % kLanes);
    case 2: return ~lane_bit(first % kLanes);
    case 3: return static_cast<Mask>(low_bits(2 + (first % 15)) << (second % 17));
    case 4: return first & second;
    case 5: return first | second;
    default: return first;
  }
}

}  // namespace

const std::vector<Mask>& partial_masks() {
  static const std::vector<Mask> kMasks = [] {
    // Odd, so that the guard and the branch each get every kind.
    constexpr std::size_t kKinds = 13;
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the record depends on these very masks.
    std::mt19937_64 random(kKinds);
    std::vector<Mask> masks(2 * kFormThreads / kLanes);
    for (std::size_t index = 0; index < masks.size(); ++index)
      masks[index] = partial_mask(index % kKinds, random);
    return masks;
  }();
  return kMasks;
}

const std::vector<Word>& operands_of(Type type) {
  static std::map<std::pair<int, int>, std::vector<Word>> made;
  type.bits = std::max<std::uint8_t>(type.bits, 8);
  auto& words = made[{type.bits, type.format.exponent_bits}];
  if (words.empty()) words = make_operands(type);
  return words;
}

}  // namespace ptxgate::test
