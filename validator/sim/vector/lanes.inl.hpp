// What the files of this folder share. Highway includes it once for each kind of vector unit.
#if defined(PTXGATE_SIM_VECTOR_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef PTXGATE_SIM_VECTOR_LANES
#undef PTXGATE_SIM_VECTOR_LANES
#else
#define PTXGATE_SIM_VECTOR_LANES
#endif

#include <hwy/highway.h>

#include <type_traits>

#include "sim/vector/unit.hpp"
#include "sim/vector/width.hpp"

#ifndef PTXGATE_FOR_VECTOR_WIDTH
namespace ptxgate::sim {

/// A build for a newer processor has nothing for the narrower ones.
template <class Function>
Function* for_vector_width(const std::array<Function*, 3>& compiled) {
  Function* chosen = compiled.at(static_cast<std::size_t>(vectors_in_use()));
  return chosen == nullptr ? compiled[0] : chosen;
}

}  // namespace ptxgate::sim

#define PTXGATE_FOR_VECTOR_WIDTH(name)                   \
  for_vector_width<decltype(HWY_STATIC_DISPATCH(name))>( \
      {&HWY_STATIC_DISPATCH(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name)})
#endif

HWY_BEFORE_NAMESPACE();
namespace ptxgate::sim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::uint32_t, 16> kU;
constexpr hn::RebindToSigned<decltype(kU)> kS;
constexpr hn::RebindToFloat<decltype(kU)> kF;
constexpr unsigned kWidth = hn::MaxLanes(kU);

using Bits = hn::Vec<decltype(kU)>;
using Ints = hn::Vec<decltype(kS)>;
using Floats = hn::Vec<decltype(kF)>;
using Truths = hn::Mask<decltype(kU)>;

HWY_INLINE Bits all(std::uint32_t value) {
  return hn::Set(kU, value);
}
template <class Vector>
HWY_INLINE Bits bits(Vector value) {
  return hn::BitCast(kU, value);
}
HWY_INLINE Ints ints(Bits value) {
  return hn::BitCast(kS, value);
}
HWY_INLINE Floats floats(Bits value) {
  return hn::BitCast(kF, value);
}
template <class Other>
HWY_INLINE Truths truths(Other mask) {
  return hn::RebindMask(kU, mask);
}
HWY_INLINE Bits signs(Bits value) {
  return bits(hn::BroadcastSignBit(ints(value)));
}
HWY_INLINE Bits at(const Row& row, unsigned lane) {
  return hn::Load(kU, row.data() + lane);
}

HWY_INLINE Truths lanes_from(Mask lanes, unsigned lane) {
  const Word shifted = lanes >> lane;
  return hn::LoadMaskBits(kU, reinterpret_cast<const std::uint8_t*>(&shifted));
}

HWY_INLINE Mask as_lanes(Truths chosen, unsigned lane) {
  Word packed = 0;
  hn::StoreMaskBits(kU, chosen, reinterpret_cast<std::uint8_t*>(&packed));
  return low_half(packed) << lane;
}

HWY_INLINE void put(Bits value, Mask lanes, Row& row, unsigned lane) {
  if (lanes != kAllLanes) value = hn::IfThenElse(lanes_from(lanes, lane), value, at(row, lane));
  hn::Store(value, kU, row.data() + lane);
}

/// The f32 of the low half of each lane, but an infinity or a NaN becomes a large number.
HWY_INLINE Bits from_finite_f16(Bits half) {
  const Floats magnitude = floats(hn::ShiftLeft<13>(half & all(0x7FFF))) * hn::Set(kF, 0x1p112F);
  return bits(magnitude) | hn::ShiftLeft<16>(half & all(0x8000));
}

/// Rounds an f32 that is no NaN to the nearest f16.
HWY_INLINE Bits to_f16(Bits single) {
  const Bits magnitude = single & all(0x7FFFFFFF);
  // Adding a half leaves a subnormal's bits at the end of the fraction, rightly rounded.
  const Bits small = bits(floats(magnitude) + hn::Set(kF, 0.5F)) - all(0x3F000000);
  const Bits rounded = magnitude + all(0xFFF) + (hn::ShiftRight<13>(magnitude) & all(1));
  const Bits normal = hn::Min(hn::ShiftRight<13>(rounded - all(0x38000000)), all(0x7C00));
  return hn::IfThenElse(magnitude < all(0x38800000), small, normal) |
         (hn::ShiftRight<16>(single) & all(0x8000));
}

#if HWY_NATIVE_FMA

/// 64 bits in each lane.
struct Halves {
  Bits low;
  Bits high;
};

/// The same, as 64-bit elements: those of the even lanes, and those of the odd ones.
struct Joined {
  Bits even;
  Bits odd;
};

HWY_INLINE Joined joined(Halves value) {
  return {hn::OddEven(hn::DupEven(value.high), value.low),
          hn::OddEven(value.high, hn::DupOdd(value.low))};
}

HWY_INLINE Halves halves(Joined value) {
  const Joined swapped = joined({value.even, value.odd});
  return {swapped.even, swapped.odd};
}

/// A result that is wrong in the lanes of `doubtful`.
template <class Result>
struct Unless {
  Result value;
  Truths doubtful;
};

/// One vector's worth of an instruction's inputs.
struct Given {
  const Row* rows;
  FormOperands operands;
  unsigned lane;

  HWY_INLINE Bits u(unsigned index) const { return at(rows[operands.in[index]], lane); }
  HWY_INLINE Ints s(unsigned index) const { return ints(u(index)); }
  HWY_INLINE Floats f(unsigned index) const { return floats(u(index)); }
  HWY_INLINE Halves w(unsigned index) const {
    return {u(index), at(rows[operands.in[index] + 1], lane)};
  }
  HWY_INLINE Truths p(unsigned index) const {
    return lanes_from(rows[operands.in[index]][0], lane);
  }
};

HWY_INLINE void put_result(Bits value, const Given& x, Row* rows, Mask lanes) {
  put(value & all(x.operands.kept), lanes, rows[x.operands.out], x.lane);
}

HWY_INLINE void put_result(Halves value, const Given& x, Row* rows, Mask lanes) {
  put(value.low, lanes, rows[x.operands.out], x.lane);
  put(value.high, lanes, rows[x.operands.out + 1], x.lane);
}

/// Makes a VectorForm of a function that computes one vector.
template <auto kCompute>
bool form(const FormOperands& operands, Row* rows, Mask lanes) {
  Given x{rows, operands, 0};
  constexpr bool kGivesTruths = std::is_same_v<decltype(kCompute(x)), Truths>;
  if constexpr (kGivesTruths) {
    Mask found = 0;
    HWY_UNROLL(8)
    for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
      x.lane = lane;
      found |= as_lanes(kCompute(x), lane);
    }
    Mask& result = rows[x.operands.out][0];
    result = (result & ~lanes) | (found & lanes);
  } else {
    HWY_UNROLL(8)
    for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
      x.lane = lane;
      put_result(kCompute(x), x, rows, lanes);
    }
  }
  return true;
}

/// The same for a function that returns an Unless.
template <auto kCompute>
bool wary_form(const FormOperands& operands, Row* rows, Mask lanes) {
  Given x{rows, operands, 0};
  std::array<decltype(kCompute(x).value), kLanes / kWidth> results;
  Mask doubtful = 0;
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
    x.lane = lane;
    const auto result = kCompute(x);
    results[lane / kWidth] = result.value;
    doubtful |= as_lanes(result.doubtful, lane);
  }
  if ((doubtful & lanes) != 0) return false;
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
    x.lane = lane;
    put_result(results[lane / kWidth], x, rows, lanes);
  }
  return true;
}

#endif

}  // namespace ptxgate::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
