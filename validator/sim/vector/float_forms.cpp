// Vector forms of the common float instructions.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/vector/float_forms.cpp"
#include <hwy/foreach_target.h>

#include <cfenv>

#include "sim/vector/lanes.inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxgate::sim::HWY_NAMESPACE {
#if HWY_NATIVE_FMA
namespace {

using In = const Given&;

enum class Operation : std::uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kFused,
  kDivide,
  kReciprocal,
  kRoot,
  kNegate,
  kMagnitude,
  kLeast,
  kGreatest
};
using enum Operation;

/// The other operand wins over a NaN, and -0 is less than +0.
template <bool kWantsGreatest, class Vector>
HWY_INLINE Vector extreme(Vector a, Vector b) {
  const auto takes_b = hn::Or(hn::IsNaN(a), kWantsGreatest ? a < b : b < a);
  return hn::IfThenElse(a == b, kWantsGreatest ? hn::And(a, b) : hn::Or(a, b),
                        hn::IfThenElse(takes_b, b, a));
}

template <Operation kOperation, class Vector>
HWY_INLINE Vector apply(Vector a, Vector b, Vector c) {
  if constexpr (kOperation == kAdd) return a + b;
  if constexpr (kOperation == kSubtract) return a - b;
  if constexpr (kOperation == kMultiply) return a * b;
  if constexpr (kOperation == kFused) return hn::MulAdd(a, b, c);
  if constexpr (kOperation == kDivide) return a / b;
  if constexpr (kOperation == kReciprocal) return hn::Set(hn::DFromV<Vector>(), 1) / a;
  if constexpr (kOperation == kRoot) return hn::Sqrt(a);
  if constexpr (kOperation == kNegate) return hn::Neg(a);
  if constexpr (kOperation == kMagnitude) return hn::Abs(a);
  return extreme<kOperation == kGreatest>(a, b);
}

HWY_INLINE Truths is_nan(Bits value) {
  return truths(hn::IsNaN(floats(value)));
}
HWY_INLINE Bits canonical(Bits value) {
  return hn::IfThenElse(is_nan(value), all(0x7FFFFFFF), value);
}

template <Operation kOperation>
HWY_INLINE Bits single(In x) {
  return canonical(bits(apply<kOperation>(x.f(0), x.f(1), x.f(2))));
}

/// Whether .ftz might change it: it is not zero, and no greater than the least normal number.
HWY_INLINE Truths is_tiny(Bits value) {
  return (value & all(0x7FFFFFFF)) - all(1) < all(0x800000);
}

template <auto kCompute>
HWY_INLINE Unless<Bits> flushing(In x) {
  const Bits value = kCompute(x);
  return {value, hn::Or(hn::Or(is_tiny(value), is_tiny(x.u(0))),
                        hn::Or(is_tiny(x.u(1)), is_tiny(x.u(2))))};
}

template <int kRounding, VectorForm kForm>
bool rounding(const FormOperands& operands, Row* rows, Mask lanes) {
  std::fesetround(kRounding);
  const bool done = kForm(operands, rows, lanes);
  std::fesetround(FE_TONEAREST);
  return done;
}

constexpr hn::Repartition<double, decltype(kU)> kD;

/// The scalar form knows which NaN a GPU passes on.
template <Operation kOperation>
HWY_INLINE Unless<Halves> in_double(In x) {
  const Joined a = joined(x.w(0));
  const Joined b = joined(x.w(1));
  const Joined c = joined(x.w(2));
  const auto even =
      apply<kOperation>(hn::BitCast(kD, a.even), hn::BitCast(kD, b.even), hn::BitCast(kD, c.even));
  const auto odd =
      apply<kOperation>(hn::BitCast(kD, a.odd), hn::BitCast(kD, b.odd), hn::BitCast(kD, c.odd));
  const Halves value = halves({bits(even), bits(odd)});
  return {value, (value.high & all(0x7FF00000)) == all(0x7FF00000)};
}

/// `kRelations` has a bit for each of less, equal, greater and unordered.
template <unsigned kRelations, class Vector>
HWY_INLINE auto related(Vector a, Vector b) {
  if constexpr (kRelations >= 8) {
    return hn::Not(related<15 - kRelations>(a, b));
  } else if constexpr (kRelations == 5) {
    return hn::Or(a<b, a> b);
  } else if constexpr (kRelations == 7) {
    return hn::And(a == a, b == b);
  } else if constexpr (kRelations >= 4) {
    return kRelations == 4 ? a > b : a >= b;
  } else {
    return kRelations == 1 ? a < b : kRelations == 2 ? a == b : a <= b;
  }
}
template <unsigned kRelations>
HWY_INLINE Truths compared(In x) {
  return truths(related<kRelations>(x.f(0), x.f(1)));
}

template <unsigned kRelations>
HWY_INLINE Truths compared_doubles(In x) {
  const Joined a = joined(x.w(0));
  const Joined b = joined(x.w(1));
  const auto even = related<kRelations>(hn::BitCast(kD, a.even), hn::BitCast(kD, b.even));
  const auto odd = related<kRelations>(hn::BitCast(kD, a.odd), hn::BitCast(kD, b.odd));
  return hn::OddEven(bits(hn::VecFromMask(kD, odd)), bits(hn::VecFromMask(kD, even))) != all(0);
}

HWY_INLINE Bits with_sign_of_first(In x) {
  return bits(hn::CopySign(x.f(1), x.f(0)));
}
HWY_INLINE Bits from_signed(In x) {
  return bits(hn::ConvertTo(kF, x.s(0)));
}
/// Both parts are exact, so their sum is rounded once.
HWY_INLINE Bits from_unsigned(In x) {
  return bits(hn::MulAdd(hn::ConvertTo(kF, ints(hn::ShiftRight<16>(x.u(0)))), hn::Set(kF, 0x1p16F),
                         hn::ConvertTo(kF, ints(x.u(0) & all(0xFFFF)))));
}

HWY_INLINE Floats nearest(Floats value) {
  return hn::Round(value);
}
HWY_INLINE Floats truncated(Floats value) {
  return hn::Trunc(value);
}
HWY_INLINE Floats floored(Floats value) {
  return hn::Floor(value);
}
HWY_INLINE Floats ceiled(Floats value) {
  return hn::Ceil(value);
}
template <auto kRound>
HWY_INLINE Bits integral(In x) {
  return canonical(bits(kRound(x.f(0))));
}
template <auto kRound>
HWY_INLINE Bits to_signed(In x) {
  return hn::IfThenZeroElse(is_nan(x.u(0)), bits(hn::ConvertTo(kS, kRound(x.f(0)))));
}
HWY_INLINE Bits saturated(In x) {
  return bits(hn::IfThenElseZero(x.f(0) > hn::Zero(kF), hn::Min(x.f(0), hn::Set(kF, 1))));
}

HWY_INLINE Truths is_special_f16(Bits half) {
  return (half & all(0x7C00)) == all(0x7C00);
}
HWY_INLINE Bits to_bf16(Bits value) {
  return hn::ShiftRight<16>(value + all(0x7FFF) + (hn::ShiftRight<16>(value) & all(1)));
}
HWY_INLINE Bits from_bf16(In x) {
  return hn::ShiftLeft<16>(x.u(0));
}
HWY_INLINE Unless<Bits> from_f16(In x) {
  return {from_finite_f16(x.u(0)), is_special_f16(x.u(0))};
}
template <auto kNarrow>
HWY_INLINE Unless<Bits> narrowed(In x) {
  return {kNarrow(x.u(0)), is_nan(x.u(0))};
}
template <auto kNarrow>
HWY_INLINE Unless<Bits> narrowed_pair(In x) {
  return {hn::ShiftLeft<16>(kNarrow(x.u(0))) | kNarrow(x.u(1)),
          hn::Or(is_nan(x.u(0)), is_nan(x.u(1)))};
}

/// The sum, with its last bit set if anything was lost. A second rounding then does no harm.
HWY_INLINE Bits sum_for_narrowing(Floats a, Floats b) {
  const Floats sum = a + b;
  const Floats from_b = sum - a;
  const Floats lost = (a - (sum - from_b)) + (b - from_b);
  const Bits towards_zero = bits(sum) + signs(bits(sum) ^ bits(lost));
  return hn::IfThenElse(truths(lost == hn::Zero(kF)), bits(sum), towards_zero | all(1));
}

/// An f32 holds a product of 16-bit floats exactly, unless it leaves the range.
template <bool kIsBf16, Operation kOperation, int kShift = 0>
HWY_INLINE Unless<Bits> in_16_bits(In x) {
  std::array<Floats, 3> inputs;
  Truths doubtful = hn::FirstN(kU, 0);
  HWY_UNROLL(3)
  for (unsigned index = 0; index < inputs.size(); ++index) {
    const Bits half = hn::ShiftRightSame(x.u(index), kShift) & all(0xFFFF);
    inputs[index] = floats(kIsBf16 ? hn::ShiftLeft<16>(half) : from_finite_f16(half));
    // A bf16 must be zero, or have an exponent within 48 of 0.
    const Bits magnitude = half & all(0x7FFF);
    doubtful = hn::Or(
        doubtful, kIsBf16 ? hn::And(magnitude != all(0), magnitude - all(79 << 7) > all(96 << 7))
                          : is_special_f16(half));
  }
  const Bits value = kOperation == kFused
                         ? sum_for_narrowing(inputs[0] * inputs[1], inputs[2])
                         : bits(apply<kOperation>(inputs[0], inputs[1], inputs[2]));
  return {kIsBf16 ? to_bf16(value) : to_f16(value), doubtful};
}
template <bool kIsBf16, Operation kOperation>
HWY_INLINE Unless<Bits> in_pairs_of_16_bits(In x) {
  const Unless<Bits> low = in_16_bits<kIsBf16, kOperation>(x);
  const Unless<Bits> high = in_16_bits<kIsBf16, kOperation, 16>(x);
  return {low.value | hn::ShiftLeft<16>(high.value), hn::Or(low.doubtful, high.doubtful)};
}

/// Each half of an f32x2 is computed as an f32.
template <Operation kOperation>
HWY_INLINE Halves in_pairs(In x) {
  return {single<kOperation>(x),
          canonical(bits(
              apply<kOperation>(floats(x.w(0).high), floats(x.w(1).high), floats(x.w(2).high))))};
}

// The interpreter gives an approximate quotient or root as the nearest value, like an exact one.
constexpr auto kForms = std::to_array<NamedForm>({
    {"add.f32 add.rn.f32", "nnn", form<single<kAdd>>},
    {"sub.f32 sub.rn.f32", "nnn", form<single<kSubtract>>},
    {"mul.f32 mul.rn.f32", "nnn", form<single<kMultiply>>},
    {"fma.rn.f32 mad.rn.f32", "nnnn", form<single<kFused>>},
    {"div.rn.f32 div.full.f32", "nnn", form<single<kDivide>>},
    {"rcp.rn.f32 rcp.approx.f32", "nn", form<single<kReciprocal>>},
    {"sqrt.rn.f32 sqrt.approx.f32", "nn", form<single<kRoot>>},
    {"neg.f32", "nn", form<single<kNegate>>},
    {"abs.f32", "nn", form<single<kMagnitude>>},
    {"min.f32", "nnn", form<single<kLeast>>},
    {"max.f32", "nnn", form<single<kGreatest>>},
    {"copysign.f32", "nnn", form<with_sign_of_first>},
    {"add.rz.f32", "nnn", rounding<FE_TOWARDZERO, form<single<kAdd>>>},
    {"fma.rz.f32", "nnnn", rounding<FE_TOWARDZERO, form<single<kFused>>>},
    {"fma.rm.f32", "nnnn", rounding<FE_DOWNWARD, form<single<kFused>>>},
    {"add.ftz.f32 add.rn.ftz.f32", "nnn", wary_form<flushing<single<kAdd>>>},
    {"sub.ftz.f32 sub.rn.ftz.f32", "nnn", wary_form<flushing<single<kSubtract>>>},
    {"mul.ftz.f32 mul.rn.ftz.f32", "nnn", wary_form<flushing<single<kMultiply>>>},
    {"fma.rn.ftz.f32", "nnnn", wary_form<flushing<single<kFused>>>},
    {"div.rn.ftz.f32 div.full.ftz.f32", "nnn", wary_form<flushing<single<kDivide>>>},
    {"rcp.rn.ftz.f32 rcp.approx.ftz.f32", "nn", wary_form<flushing<single<kReciprocal>>>},
    {"sqrt.rn.ftz.f32 sqrt.approx.ftz.f32", "nn", wary_form<flushing<single<kRoot>>>},
    {"neg.ftz.f32", "nn", wary_form<flushing<single<kNegate>>>},
    {"abs.ftz.f32", "nn", wary_form<flushing<single<kMagnitude>>>},
    {"min.ftz.f32", "nnn", wary_form<flushing<single<kLeast>>>},
    {"max.ftz.f32", "nnn", wary_form<flushing<single<kGreatest>>>},
    {"add.f32x2 add.rn.f32x2", "www", form<in_pairs<kAdd>>},
    {"sub.f32x2 sub.rn.f32x2", "www", form<in_pairs<kSubtract>>},
    {"mul.f32x2 mul.rn.f32x2", "www", form<in_pairs<kMultiply>>},
    {"fma.rn.f32x2", "wwww", form<in_pairs<kFused>>},

    {"add.f64 add.rn.f64", "www", wary_form<in_double<kAdd>>},
    {"sub.f64 sub.rn.f64", "www", wary_form<in_double<kSubtract>>},
    {"mul.f64 mul.rn.f64", "www", wary_form<in_double<kMultiply>>},
    {"fma.rn.f64", "wwww", wary_form<in_double<kFused>>},
    {"div.rn.f64", "www", wary_form<in_double<kDivide>>},
    {"rcp.rn.f64", "ww", wary_form<in_double<kReciprocal>>},
    {"sqrt.rn.f64", "ww", wary_form<in_double<kRoot>>},
    {"neg.f64", "ww", wary_form<in_double<kNegate>>},
    {"abs.f64", "ww", wary_form<in_double<kMagnitude>>},
    {"add.f16 add.rn.f16", "nnn", wary_form<in_16_bits<false, kAdd>>},
    {"sub.f16 sub.rn.f16", "nnn", wary_form<in_16_bits<false, kSubtract>>},
    {"mul.f16 mul.rn.f16", "nnn", wary_form<in_16_bits<false, kMultiply>>},
    {"fma.rn.f16", "nnnn", wary_form<in_16_bits<false, kFused>>},
    {"add.f16x2 add.rn.f16x2", "nnn", wary_form<in_pairs_of_16_bits<false, kAdd>>},
    {"sub.f16x2 sub.rn.f16x2", "nnn", wary_form<in_pairs_of_16_bits<false, kSubtract>>},
    {"mul.f16x2 mul.rn.f16x2", "nnn", wary_form<in_pairs_of_16_bits<false, kMultiply>>},
    {"fma.rn.f16x2", "nnnn", wary_form<in_pairs_of_16_bits<false, kFused>>},
    {"add.bf16 add.rn.bf16", "nnn", wary_form<in_16_bits<true, kAdd>>},
    {"sub.bf16 sub.rn.bf16", "nnn", wary_form<in_16_bits<true, kSubtract>>},
    {"mul.bf16 mul.rn.bf16", "nnn", wary_form<in_16_bits<true, kMultiply>>},
    {"fma.rn.bf16", "nnnn", wary_form<in_16_bits<true, kFused>>},
    {"add.bf16x2 add.rn.bf16x2", "nnn", wary_form<in_pairs_of_16_bits<true, kAdd>>},
    {"sub.bf16x2 sub.rn.bf16x2", "nnn", wary_form<in_pairs_of_16_bits<true, kSubtract>>},
    {"mul.bf16x2 mul.rn.bf16x2", "nnn", wary_form<in_pairs_of_16_bits<true, kMultiply>>},
    {"fma.rn.bf16x2", "nnnn", wary_form<in_pairs_of_16_bits<true, kFused>>},
    {"min.f16", "nnn", wary_form<in_16_bits<false, kLeast>>},
    {"max.f16", "nnn", wary_form<in_16_bits<false, kGreatest>>},
    {"min.f16x2", "nnn", wary_form<in_pairs_of_16_bits<false, kLeast>>},
    {"max.f16x2", "nnn", wary_form<in_pairs_of_16_bits<false, kGreatest>>},
    {"min.bf16", "nnn", wary_form<in_16_bits<true, kLeast>>},
    {"max.bf16", "nnn", wary_form<in_16_bits<true, kGreatest>>},
    {"min.bf16x2", "nnn", wary_form<in_pairs_of_16_bits<true, kLeast>>},
    {"max.bf16x2", "nnn", wary_form<in_pairs_of_16_bits<true, kGreatest>>},

    {"setp.lt.f32", "pnn", form<compared<1>>},
    {"setp.eq.f32", "pnn", form<compared<2>>},
    {"setp.le.f32", "pnn", form<compared<3>>},
    {"setp.gt.f32", "pnn", form<compared<4>>},
    {"setp.ne.f32", "pnn", form<compared<5>>},
    {"setp.ge.f32", "pnn", form<compared<6>>},
    {"setp.num.f32", "pnn", form<compared<7>>},
    {"setp.nan.f32", "pnn", form<compared<8>>},
    {"setp.ltu.f32", "pnn", form<compared<9>>},
    {"setp.equ.f32", "pnn", form<compared<10>>},
    {"setp.leu.f32", "pnn", form<compared<11>>},
    {"setp.gtu.f32", "pnn", form<compared<12>>},
    {"setp.neu.f32", "pnn", form<compared<13>>},
    {"setp.geu.f32", "pnn", form<compared<14>>},
    {"setp.lt.f64", "pww", form<compared_doubles<1>>},
    {"setp.eq.f64", "pww", form<compared_doubles<2>>},
    {"setp.le.f64", "pww", form<compared_doubles<3>>},
    {"setp.gt.f64", "pww", form<compared_doubles<4>>},
    {"setp.ge.f64", "pww", form<compared_doubles<6>>},
    {"setp.ltu.f64", "pww", form<compared_doubles<9>>},
    {"setp.leu.f64", "pww", form<compared_doubles<11>>},
    {"setp.gtu.f64", "pww", form<compared_doubles<12>>},
    {"setp.neu.f64", "pww", form<compared_doubles<13>>},
    {"setp.geu.f64", "pww", form<compared_doubles<14>>},

    {"cvt.rn.f32.s32", "nn", form<from_signed>},
    {"cvt.rn.f32.u32", "nn", form<from_unsigned>},
    {"cvt.rni.f32.f32", "nn", form<integral<nearest>>},
    {"cvt.rzi.f32.f32", "nn", form<integral<truncated>>},
    {"cvt.rmi.f32.f32", "nn", form<integral<floored>>},
    {"cvt.rpi.f32.f32", "nn", form<integral<ceiled>>},
    {"cvt.rni.s32.f32 cvt.rni.ftz.s32.f32", "nn", form<to_signed<nearest>>},
    {"cvt.rzi.s32.f32 cvt.rzi.ftz.s32.f32", "nn", form<to_signed<truncated>>},
    {"cvt.rmi.s32.f32", "nn", form<to_signed<floored>>},
    {"cvt.sat.f32.f32", "nn", form<saturated>},
    {"cvt.f32.bf16", "nn", form<from_bf16>},
    {"cvt.f32.f16", "nn", wary_form<from_f16>},
    {"cvt.rn.f16.f32", "nn", wary_form<narrowed<to_f16>>},
    {"cvt.rn.bf16.f32", "nn", wary_form<narrowed<to_bf16>>},
    {"cvt.rn.f16x2.f32", "nnn", wary_form<narrowed_pair<to_f16>>},
    {"cvt.rn.bf16x2.f32", "nnn", wary_form<narrowed_pair<to_bf16>>},
});

}  // namespace
#endif

std::span<const NamedForm> own_float_forms() {
#if HWY_NATIVE_FMA
  return kForms;
#else
  return {};
#endif
}

}  // namespace ptxgate::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ptxgate::sim {

std::span<const NamedForm> float_forms() {
  return PTXGATE_FOR_VECTOR_WIDTH(own_float_forms)();
}

}  // namespace ptxgate::sim
#endif
