// Matrix products in vectors, with the rounding of numerics/dot_product.cpp. Each lane computes its
// own results, from the rows of A in its group of four lanes and a table of B.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/vector/tensor_product.cpp"
#include <hwy/foreach_target.h>

#include "sim/vector/lanes.inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxgate::sim::HWY_NAMESPACE {
#if HWY_NATIVE_FMA
namespace {

constexpr int kKeptBits = 25;
// Within these exponents, no product, scale or sum leaves the normal range of an f32.
constexpr int kFactorRange = 45;
constexpr int kAddendRange = 95;
constexpr int kExponentOfZero = -1000;

struct Numbers {
  Floats values;
  Ints exponents;
};

/// Reads the element `half` of each word. Marks what lies outside `range` in `refused`.
HWY_INLINE Numbers numbers_of(FloatFormat format, Bits words, unsigned half, int range,
                              Truths& refused) {
  Bits value = format == kTf32 ? words & all(~0U << 13U) : words;
  if (format == kBf16) value = half == 0 ? hn::ShiftLeft<16>(words) : words & all(~0U << 16U);
  if (format == kF16) value = from_finite_f16(half == 0 ? words : hn::ShiftRight<16>(words));
  const Bits magnitude = value & all(0x7FFFFFFF);
  Ints exponents = ints(hn::ShiftRight<23>(magnitude)) - hn::Set(kS, 127);
  if (format == kF16) exponents = hn::Max(exponents, hn::Set(kS, -14));
  const Truths is_zero = magnitude == all(0);
  const Truths outside = truths(hn::Abs(exponents) > hn::Set(kS, format == kF16 ? 15 : range));
  refused = hn::Or(refused, hn::AndNot(is_zero, outside));
  return {floats(value), ints(hn::IfThenElse(is_zero, all(kExponentOfZero), bits(exponents)))};
}

/// Every value here fits, so Highway's saturation would only cost time.
HWY_INLINE Ints truncated(Floats value) {
#if HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(value.raw)};
#else
  return hn::ConvertTo(kS, value);
#endif
}

HWY_INLINE Floats power_of_two(Ints exponents) {
  return floats(hn::ShiftLeft<23>(bits(exponents) + all(127)));
}

/// Rounds a sum of units of 2^`exponents` towards zero in f32, or to the nearest f16. A term is
/// below 2^27, so each of its two parts fits in 32 bits.
HWY_INLINE Bits rounded(FloatFormat format, Ints part, Ints other_part, Ints exponents,
                        Truths& refused) {
  const Ints half_total = hn::ShiftRight<1>(part) + hn::ShiftRight<1>(other_part);
  refused = hn::Or(refused, truths(hn::Abs(half_total) > hn::Set(kS, (1 << 30) - 256)));
  const Ints steps = part + other_part;
  const Ints magnitude = hn::Abs(steps);
  const Floats nearest = hn::ConvertTo(kF, magnitude);
  const Ints back = truncated(nearest);
  Bits cut = bits(nearest) + hn::VecFromMask(kU, truths(back > magnitude));
  // The last bit records a loss, so that the second rounding sees no false tie.
  if (format == kF16) cut = cut | hn::IfThenElseZero(truths(back != magnitude), all(1));
  const Bits value = bits(floats(cut) * power_of_two(exponents)) | (bits(steps) & all(0x80000000));
  if (format != kF16) return value;
  const Bits half = to_f16(value);
  return hn::IfThenZeroElse(half == all(0x8000), half);
}

/// Four terms of every column. The four values from 8 t + 4 c on are term t of the c-th of the two
/// columns that each lane of a group has.
struct TermsOfB {
  Row values;
  Row exponents;
};

/// Calls `visit` with each of the four terms that a group of lanes holds in one vector.
template <class Vector, class Visit>
HWY_INLINE void for_each_term(Vector held, Visit& visit) {
  visit(0, hn::Broadcast<0>(held));
  visit(1, hn::Broadcast<1>(held));
  visit(2, hn::Broadcast<2>(held));
  visit(3, hn::Broadcast<3>(held));
}

struct Largest {
  std::array<Ints, 2> of_column;
  const Row* b;

  HWY_INLINE void operator()(std::size_t term, Ints exponents) {
    of_column[0] =
        hn::Max(of_column[0], exponents + ints(hn::LoadDup128(kU, b->data() + (8 * term))));
    of_column[1] =
        hn::Max(of_column[1], exponents + ints(hn::LoadDup128(kU, b->data() + (8 * term) + 4)));
  }
};

struct Sums {
  std::array<Floats, 2> scales;
  std::array<Ints, 4> parts;
  const Row* b;

  HWY_INLINE void add(std::size_t term, std::size_t column, Floats values) {
    const Floats product =
        values * floats(hn::LoadDup128(kU, b->data() + (8 * term) + (4 * column)));
    parts[(2 * column) + (term % 2)] =
        parts[(2 * column) + (term % 2)] + truncated(product * scales[column]);
  }
  HWY_INLINE void operator()(std::size_t term, Floats values) {
    add(term, 0, values);
    add(term, 1, values);
  }
};

/// The order of a sum's terms does not matter, so they are taken by register, half and lane.
template <FloatFormat kFormat, unsigned kRegisters>
bool multiply_tile(const TensorTile& tile) {
  constexpr unsigned kHalves = kFormat == kTf32 ? 1 : 2;
  constexpr unsigned kGroups = kRegisters * kHalves;
  Truths refused = hn::FirstN(kU, 0);
  std::array<TermsOfB, kGroups> b;
  for (unsigned index = 0; index < kRegisters; ++index) {
    Row words;
    HWY_UNROLL(32)
    for (unsigned lane = 0; lane < kLanes; ++lane)
      words[lane] = (*tile.b[index])[(8 * (lane % 4)) + (4 * (lane / 4 % 2)) + (lane / 8)];
    for (unsigned group = index * kHalves; group < (index + 1) * kHalves; ++group) {
      for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
        const Numbers found =
            numbers_of(kFormat, at(words, lane), group % kHalves, kFactorRange, refused);
        put(bits(found.values), kAllLanes, b[group].values, lane);
        put(bits(found.exponents), kAllLanes, b[group].exponents, lane);
      }
    }
  }
  const bool addends_are_pairs = tile.addends == kF16;
  for (std::size_t row = 0; row < 2; ++row) {
    for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
      const std::array addends{
          numbers_of(tile.addends, at(*tile.c[addends_are_pairs ? row : 2 * row], lane), 0,
                     kAddendRange, refused),
          numbers_of(tile.addends, at(*tile.c[addends_are_pairs ? row : (2 * row) + 1], lane), 1,
                     kAddendRange, refused)};
      const Ints least = hn::Set(kS, -kAddendRange);
      Largest largest{{hn::Max(addends[0].exponents, least), hn::Max(addends[1].exponents, least)},
                      nullptr};
      std::array<Floats, kGroups> a;
      HWY_UNROLL(4)
      for (unsigned group = 0; group < kGroups; ++group) {
        const Numbers found = numbers_of(kFormat, at(*tile.a[row][group / kHalves], lane),
                                         group % kHalves, kFactorRange, refused);
        a[group] = found.values;
        largest.b = &b[group].exponents;
        for_each_term(found.exponents, largest);
      }
      const Ints kept = hn::Set(kS, kKeptBits);
      const std::array scales{power_of_two(kept - largest.of_column[0]),
                              power_of_two(kept - largest.of_column[1])};
      Sums sums{scales,
                {truncated(addends[0].values * scales[0]), hn::Zero(kS),
                 truncated(addends[1].values * scales[1]), hn::Zero(kS)},
                nullptr};
      HWY_UNROLL(4)
      for (unsigned group = 0; group < kGroups; ++group) {
        sums.b = &b[group].values;
        for_each_term(a[group], sums);
      }
      const Bits first =
          rounded(tile.sums, sums.parts[0], sums.parts[1], largest.of_column[0] - kept, refused);
      const Bits second =
          rounded(tile.sums, sums.parts[2], sums.parts[3], largest.of_column[1] - kept, refused);
      if (tile.sums == kF16) {
        put(first | hn::ShiftLeft<16>(second), kAllLanes, tile.d[row], lane);
      } else {
        put(first, kAllLanes, tile.d[2 * row], lane);
        put(second, kAllLanes, tile.d[(2 * row) + 1], lane);
      }
    }
  }
  return hn::AllFalse(kU, refused);
}

template <FloatFormat kFormat>
bool multiply_tile(const TensorTile& tile) {
  return tile.b[1] == nullptr ? multiply_tile<kFormat, 1>(tile) : multiply_tile<kFormat, 2>(tile);
}

}  // namespace

bool own_multiply_tile(const TensorTile& tile) {
  if (tile.factors == kF16) return multiply_tile<kF16>(tile);
  return tile.factors == kBf16 ? multiply_tile<kBf16>(tile) : multiply_tile<kTf32>(tile);
}
#else
bool own_multiply_tile(const TensorTile& /*tile*/) {
  return false;
}
#endif

}  // namespace ptxgate::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ptxgate::sim {

bool multiply_tile(const TensorTile& tile) {
  return PTXGATE_FOR_VECTOR_WIDTH(own_multiply_tile)(tile);
}

}  // namespace ptxgate::sim
#endif
