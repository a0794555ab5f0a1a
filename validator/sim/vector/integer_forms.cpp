// Vector forms of the common integer, bit and move instructions.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/vector/integer_forms.cpp"
#include <hwy/foreach_target.h>

#include "sim/vector/lanes.inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxgate::sim::HWY_NAMESPACE {
#if HWY_NATIVE_FMA
namespace {

using In = const Given&;

/// How an input is made a number of 32 bits.
using Reading = Bits (*)(Bits);
HWY_INLINE Bits as_is(Bits value) {
  return value;
}
template <int kBits>
HWY_INLINE Bits zero_extended(Bits value) {
  return value & all(low_half(low_bits(kBits)));
}
template <int kBits>
HWY_INLINE Bits sign_extended(Bits value) {
  return bits(hn::ShiftRight<32 - kBits>(ints(hn::ShiftLeft<32 - kBits>(value))));
}
/// Signed comparisons of the results order the values as unsigned ones.
HWY_INLINE Bits biased(Bits value) {
  return value ^ all(0x80000000);
}

template <Reading kRead>
HWY_INLINE Bits converted(In x) {
  return kRead(x.u(0));
}
HWY_INLINE Halves wide_copy(In x) {
  return x.w(0);
}
HWY_INLINE Bits high_word(In x) {
  return x.w(0).high;
}
HWY_INLINE Halves from_words(In x) {
  return {x.u(0), x.u(1)};
}
HWY_INLINE Bits from_half_words(In x) {
  return x.u(0) | hn::ShiftLeft<16>(x.u(1));
}
HWY_INLINE Bits high_half_word(In x) {
  return hn::ShiftRight<16>(x.u(0));
}
template <Reading kRead>
HWY_INLINE Halves widened(In x) {
  return {kRead(x.u(0)), all(0)};
}
template <Reading kRead>
HWY_INLINE Halves widened_with_sign(In x) {
  return {kRead(x.u(0)), signs(kRead(x.u(0)))};
}
HWY_INLINE Bits selected(In x) {
  return hn::IfThenElse(x.p(2), x.u(0), x.u(1));
}
HWY_INLINE Halves wide_selected(In x) {
  return {selected(x), hn::IfThenElse(x.p(2), x.w(0).high, x.w(1).high)};
}
/// The window's low half is zero, and only the low half of the address counts.
HWY_INLINE Halves into_window(In x) {
  return {x.u(0), x.w(1).high};
}

HWY_INLINE Bits sum(In x) {
  return x.u(0) + x.u(1);
}
HWY_INLINE Bits difference(In x) {
  return x.u(0) - x.u(1);
}
HWY_INLINE Bits product(In x) {
  return x.u(0) * x.u(1);
}
HWY_INLINE Bits product_plus(In x) {
  return product(x) + x.u(2);
}
HWY_INLINE Bits negative(In x) {
  return all(0) - x.u(0);
}
HWY_INLINE Bits magnitude(In x) {
  return bits(hn::Abs(x.s(0)));
}
HWY_INLINE Bits least(In x) {
  return hn::Min(x.u(0), x.u(1));
}
HWY_INLINE Bits greatest(In x) {
  return hn::Max(x.u(0), x.u(1));
}
HWY_INLINE Bits signed_least(In x) {
  return bits(hn::Min(x.s(0), x.s(1)));
}
HWY_INLINE Bits signed_greatest(In x) {
  return bits(hn::Max(x.s(0), x.s(1)));
}
template <Reading kRead>
HWY_INLINE Bits short_product(In x) {
  return kRead(x.u(0)) * kRead(x.u(1));
}

HWY_INLINE Halves plus(Halves a, Halves b) {
  const Bits low = a.low + b.low;
  return {low, a.high + b.high - hn::VecFromMask(kU, low < a.low)};
}
HWY_INLINE Halves minus(Halves a, Halves b) {
  return {a.low - b.low, a.high - b.high + hn::VecFromMask(kU, a.low < b.low)};
}
template <class Vector>
HWY_INLINE Halves times(Vector a, Vector b) {
  return halves({bits(hn::MulEven(a, b)), bits(hn::MulEven(hn::DupOdd(a), hn::DupOdd(b)))});
}
HWY_INLINE Halves wide_sum(In x) {
  return plus(x.w(0), x.w(1));
}
HWY_INLINE Halves wide_difference(In x) {
  return minus(x.w(0), x.w(1));
}
HWY_INLINE Halves wide_negative(In x) {
  return minus({all(0), all(0)}, x.w(0));
}
HWY_INLINE Halves whole_product(In x) {
  return times(x.u(0), x.u(1));
}
HWY_INLINE Halves signed_whole_product(In x) {
  return times(x.s(0), x.s(1));
}
HWY_INLINE Halves wide_product(In x) {
  const Halves whole = whole_product(x);
  return {whole.low, whole.high + (x.u(0) * x.w(1).high) + (x.w(0).high * x.u(1))};
}
template <auto kProduct>
HWY_INLINE Halves wide_product_plus(In x) {
  return plus(kProduct(x), x.w(2));
}
template <auto kProduct>
HWY_INLINE Bits high_product(In x) {
  return kProduct(x).high;
}

enum class Logic : std::uint8_t { kCopy, kNot, kAnd, kOr, kXor };

template <Logic kLogic, class Value>
HWY_INLINE Value combined(Value a, Value b, Value ones) {
  if constexpr (kLogic == Logic::kCopy) return a;
  if constexpr (kLogic == Logic::kNot) return a ^ ones;
  if constexpr (kLogic == Logic::kAnd) return a & b;
  return kLogic == Logic::kOr ? a | b : a ^ b;
}
template <Logic kLogic>
HWY_INLINE Bits logic(In x) {
  return combined<kLogic>(x.u(0), x.u(1), all(~0U));
}
template <Logic kLogic>
HWY_INLINE Halves wide_logic(In x) {
  return {logic<kLogic>(x), combined<kLogic>(x.w(0).high, x.w(1).high, all(~0U))};
}
template <Logic kLogic>
bool predicate_logic(const FormOperands& x, Row* rows, Mask lanes) {
  const Mask found = combined<kLogic>(rows[x.in[0]][0], rows[x.in[1]][0], kAllLanes);
  rows[x.out][0] = (rows[x.out][0] & ~lanes) | (found & lanes);
  return true;
}

HWY_INLINE Bits choose_bits(Bits mask, Bits ones, Bits zeros) {
  return (mask & ones) | hn::AndNot(mask, zeros);
}
HWY_INLINE Bits by_table(In x) {
  const auto entry = x.u(3);
  std::array<Bits, 4> pairs;
  for (int index = 0; index < 4; ++index) {
    pairs[index] = choose_bits(x.u(2), signs(hn::ShiftLeftSame(entry, 30 - (2 * index))),
                               signs(hn::ShiftLeftSame(entry, 31 - (2 * index))));
  }
  return choose_bits(x.u(0), choose_bits(x.u(1), pairs[3], pairs[2]),
                     choose_bits(x.u(1), pairs[1], pairs[0]));
}
HWY_INLINE Bits ones(In x) {
  return hn::PopulationCount(x.u(0));
}

// Highway leaves shifts by 32 or more open. These give zero, or the sign.
HWY_INLINE Bits left(Bits value, Bits count) {
  return hn::IfThenElseZero(count < all(32), value << (count & all(31)));
}
HWY_INLINE Bits right(Bits value, Bits count) {
  return hn::IfThenElseZero(count < all(32), value >> (count & all(31)));
}
HWY_INLINE Bits signed_right(Bits value, Bits count) {
  return bits(ints(value) >> ints(hn::Min(count, all(31))));
}
HWY_INLINE Halves left(Halves value, Bits count) {
  return {left(value.low, count), left(value.high, count) | right(value.low, all(32) - count) |
                                      left(value.low, count - all(32))};
}
HWY_INLINE Halves right(Halves value, Bits count) {
  return {right(value.low, count) | left(value.high, all(32) - count) |
              right(value.high, count - all(32)),
          right(value.high, count)};
}
HWY_INLINE Bits shifted_left(In x) {
  return left(x.u(0), x.u(1));
}
HWY_INLINE Bits shifted_right(In x) {
  return right(x.u(0), x.u(1));
}
template <Reading kRead>
HWY_INLINE Bits signed_shifted_right(In x) {
  return signed_right(kRead(x.u(0)), x.u(1));
}
HWY_INLINE Halves wide_shifted_left(In x) {
  return left(x.w(0), x.u(1));
}
HWY_INLINE Halves wide_shifted_right(In x) {
  return right(x.w(0), x.u(1));
}
HWY_INLINE Halves wide_signed_shifted_right(In x) {
  const Bits sign = signs(x.w(0).high);
  const Halves shifted = right({x.u(0) ^ sign, x.w(0).high ^ sign}, x.u(1));
  return {shifted.low ^ sign, shifted.high ^ sign};
}

// A literal count from 1 to 31 is the same in every lane.
HWY_INLINE Halves wide_left_by_literal(In x) {
  const auto count = static_cast<int>(x.rows[x.operands.in[1]][0]);
  return {hn::ShiftLeftSame(x.u(0), count),
          hn::ShiftLeftSame(x.w(0).high, count) | hn::ShiftRightSame(x.u(0), 32 - count)};
}
template <bool kIsSigned>
HWY_INLINE Halves wide_right_by_literal(In x) {
  const auto count = static_cast<int>(x.rows[x.operands.in[1]][0]);
  const Bits high = x.w(0).high;
  return {
      hn::ShiftRightSame(x.u(0), count) | hn::ShiftLeftSame(high, 32 - count),
      kIsSigned ? bits(hn::ShiftRightSame(ints(high), count)) : hn::ShiftRightSame(high, count)};
}

HWY_INLINE Bits wrapped(Bits count) {
  return count & all(31);
}
HWY_INLINE Bits clamped(Bits count) {
  return hn::Min(count, all(32));
}
template <Reading kCount>
HWY_INLINE Bits funnel_left(In x) {
  return left({x.u(0), x.u(1)}, kCount(x.u(2))).high;
}
template <Reading kCount>
HWY_INLINE Bits funnel_right(In x) {
  return right({x.u(0), x.u(1)}, kCount(x.u(2))).low;
}
HWY_INLINE Bits low_ones(Bits count) {
  return hn::Not(left(all(~0U), count));
}
HWY_INLINE Bits bit_mask(In x) {
  return left(low_ones(x.u(1)), x.u(0));
}
HWY_INLINE Bits extracted_field(In x) {
  return right(x.u(0), zero_extended<8>(x.u(1))) & low_ones(zero_extended<8>(x.u(2)));
}
HWY_INLINE Bits inserted_field(In x) {
  const Bits start = zero_extended<8>(x.u(2));
  return choose_bits(left(low_ones(zero_extended<8>(x.u(3))), start), left(x.u(0), start), x.u(1));
}
HWY_INLINE Bits permuted(In x) {
  Bits result = all(0);
  for (int index = 0; index < 4; ++index) {
    const Bits selector = hn::ShiftRightSame(x.u(2), 4 * index);
    const Bits word = hn::IfThenElse(hn::TestBit(selector, all(4)), x.u(1), x.u(0));
    const Bits byte = word >> hn::ShiftLeft<3>(selector & all(3));
    const Bits chosen =
        hn::IfThenElse(hn::TestBit(selector, all(8)), signs(hn::ShiftLeft<24>(byte)), byte);
    result = result | hn::ShiftLeftSame(zero_extended<8>(chosen), 8 * index);
  }
  return result;
}

/// `kKind` is 0 for up, 1 for down, 2 for a butterfly and 3 for an index.
template <int kKind>
HWY_INLINE Bits source_of_shuffle(In x) {
  const Bits own = wrapped(x.u(2));
  const Bits step = wrapped(x.u(0));
  const Bits segment = wrapped(hn::ShiftRight<8>(x.u(1)));
  const Ints limit = ints(choose_bits(segment, own, wrapped(x.u(1))));
  const std::array sources{own - step, own + step, own ^ step, choose_bits(segment, own, step)};
  const Ints source = ints(sources[kKind]);
  return hn::IfThenElse(truths(kKind == 0 ? source < limit : source > limit), own, bits(source));
}

// Each comparison is one of these two, perhaps with its operands swapped, perhaps negated.
HWY_INLINE Truths equal(In x) {
  return x.u(0) == x.u(1);
}
template <Reading kRead, unsigned kFirst>
HWY_INLINE Truths less(In x) {
  return truths(ints(kRead(x.u(kFirst))) < ints(kRead(x.u(1 - kFirst))));
}
HWY_INLINE Truths wide_equal(In x) {
  return hn::And(equal(x), x.w(0).high == x.w(1).high);
}
template <Reading kRead, unsigned kFirst>
HWY_INLINE Truths wide_less(In x) {
  const Bits a = x.w(kFirst).high;
  const Bits b = x.w(1 - kFirst).high;
  return hn::Or(truths(ints(kRead(a)) < ints(kRead(b))), hn::And(a == b, less<biased, kFirst>(x)));
}
template <auto kTest>
HWY_INLINE Truths unless(In x) {
  return hn::Not(kTest(x));
}
template <auto kTest>
HWY_INLINE Halves wide_first_if(In x) {
  const Truths first = kTest(x);
  return {hn::IfThenElse(first, x.u(0), x.u(1)), hn::IfThenElse(first, x.w(0).high, x.w(1).high)};
}

// A name with no dot is a step that several instructions are decoded into. One that ends in #
// is for a last input that is a literal from 1 to 31.
constexpr auto kForms = std::to_array<NamedForm>({
    {"copy cvt.u32.u32 cvt.s32.s32 cvt.u32.s32 cvt.s32.u32 cvt.u32.u64 cvt.s32.s64 cvt.u32.s64 "
     "cvt.s32.u64 cvt.f32.f32",
     "nn", form<converted<as_is>>},
    {"copy cvt.u64.u64 cvt.s64.s64 cvt.u64.s64 cvt.s64.u64", "ww", form<wide_copy>},
    {"copy", "pp", predicate_logic<Logic::kCopy>},
    {"copy cvt.u64.u32 cvt.s64.u32", "wn", form<widened<as_is>>},
    {"part-0-of-32 part-0-of-16", "nn", form<converted<as_is>>},
    {"part-1-of-32", "nw", form<high_word>},
    {"part-1-of-16", "nn", form<high_half_word>},
    {"parts-of-32", "wnn", form<from_words>},
    {"parts-of-16", "nnn", form<from_half_words>},
    {"into-window", "wnw", form<into_window>},
    {"cvt.u16.u32 cvt.u32.u16 cvt.u16.u64 cvt.u16.s32 cvt.s32.u16", "nn",
     form<converted<zero_extended<16>>>},
    {"cvt.u32.u8 cvt.u16.u8 cvt.u8.u32 cvt.u8.u16", "nn", form<converted<zero_extended<8>>>},
    {"cvt.s32.s16 cvt.s16.s32", "nn", form<converted<sign_extended<16>>>},
    {"cvt.s32.s8 cvt.s16.s8", "nn", form<converted<sign_extended<8>>>},
    {"cvt.u64.u16", "wn", form<widened<zero_extended<16>>>},
    {"cvt.u64.u8", "wn", form<widened<zero_extended<8>>>},
    {"cvt.s64.s32", "wn", form<widened_with_sign<as_is>>},
    {"cvt.s64.s16", "wn", form<widened_with_sign<sign_extended<16>>>},
    {"source-of-shuffle-0", "nnnn", form<source_of_shuffle<0>>},
    {"source-of-shuffle-1", "nnnn", form<source_of_shuffle<1>>},
    {"source-of-shuffle-2", "nnnn", form<source_of_shuffle<2>>},
    {"source-of-shuffle-3", "nnnn", form<source_of_shuffle<3>>},
    {"select", "nnnp", form<selected>},
    {"select", "wwwp", form<wide_selected>},

    {"sum add.u32 add.s32 add.u16 add.s16", "nnn", form<sum>},
    {"sum add.u64 add.s64", "www", form<wide_sum>},
    {"sub.u32 sub.s32 sub.u16 sub.s16", "nnn", form<difference>},
    {"sub.u64 sub.s64", "www", form<wide_difference>},
    {"neg.s32 neg.s16", "nn", form<negative>},
    {"neg.s64", "ww", form<wide_negative>},
    {"abs.s32", "nn", form<magnitude>},
    {"min.u32 min.u16", "nnn", form<least>},
    {"max.u32 max.u16", "nnn", form<greatest>},
    {"min.s32", "nnn", form<signed_least>},
    {"max.s32", "nnn", form<signed_greatest>},
    {"min.u64", "www", form<wide_first_if<wide_less<biased, 0>>>},
    {"max.u64", "www", form<wide_first_if<wide_less<biased, 1>>>},
    {"min.s64", "www", form<wide_first_if<wide_less<as_is, 0>>>},
    {"max.s64", "www", form<wide_first_if<wide_less<as_is, 1>>>},
    {"mul.lo.u32 mul.lo.s32 mul.lo.u16 mul.lo.s16 mul.wide.u16", "nnn", form<product>},
    {"mad.lo.u32 mad.lo.s32 mad.lo.u16 mad.lo.s16 mad.wide.u16", "nnnn", form<product_plus>},
    {"mul.wide.s16", "nnn", form<short_product<sign_extended<16>>>},
    {"mul.wide.u32", "wnn", form<whole_product>},
    {"mul.wide.s32", "wnn", form<signed_whole_product>},
    {"mul.hi.u32", "nnn", form<high_product<whole_product>>},
    {"mul.hi.s32", "nnn", form<high_product<signed_whole_product>>},
    {"mad.wide.u32", "wnnw", form<wide_product_plus<whole_product>>},
    {"mad.wide.s32", "wnnw", form<wide_product_plus<signed_whole_product>>},
    {"mul.lo.u64 mul.lo.s64", "www", form<wide_product>},
    {"mad.lo.u64 mad.lo.s64", "wwww", form<wide_product_plus<wide_product>>},

    {"not.b32 not.b16", "nn", form<logic<Logic::kNot>>},
    {"and.b32 and.b16", "nnn", form<logic<Logic::kAnd>>},
    {"or.b32 or.b16", "nnn", form<logic<Logic::kOr>>},
    {"xor.b32 xor.b16", "nnn", form<logic<Logic::kXor>>},
    {"not.b64", "ww", form<wide_logic<Logic::kNot>>},
    {"and.b64", "www", form<wide_logic<Logic::kAnd>>},
    {"or.b64", "www", form<wide_logic<Logic::kOr>>},
    {"xor.b64", "www", form<wide_logic<Logic::kXor>>},
    {"not.pred", "pp", predicate_logic<Logic::kNot>},
    {"and.pred", "ppp", predicate_logic<Logic::kAnd>},
    {"or.pred", "ppp", predicate_logic<Logic::kOr>},
    {"xor.pred", "ppp", predicate_logic<Logic::kXor>},
    {"lop3.b32", "nnnnn", form<by_table>},
    {"popc.b32", "nn", form<ones>},
    {"shl.b32 shl.b16", "nnn", form<shifted_left>},
    {"shr.b32 shr.u32 shr.b16 shr.u16", "nnn", form<shifted_right>},
    {"shr.s32", "nnn", form<signed_shifted_right<as_is>>},
    {"shr.s16", "nnn", form<signed_shifted_right<sign_extended<16>>>},
    {"shl.b64", "wwn", form<wide_shifted_left>},
    {"shr.b64 shr.u64", "wwn", form<wide_shifted_right>},
    {"shr.s64", "wwn", form<wide_signed_shifted_right>},
    {"shl.b64#", "wwn", form<wide_left_by_literal>},
    {"shr.b64# shr.u64#", "wwn", form<wide_right_by_literal<false>>},
    {"shr.s64#", "wwn", form<wide_right_by_literal<true>>},
    {"shf.l.wrap.b32", "nnnn", form<funnel_left<wrapped>>},
    {"shf.l.clamp.b32", "nnnn", form<funnel_left<clamped>>},
    {"shf.r.wrap.b32", "nnnn", form<funnel_right<wrapped>>},
    {"shf.r.clamp.b32", "nnnn", form<funnel_right<clamped>>},
    {"bmsk.clamp.b32", "nnn", form<bit_mask>},
    {"bfe.u32", "nnnn", form<extracted_field>},
    {"bfi.b32", "nnnnn", form<inserted_field>},
    {"prmt.b32", "nnnn", form<permuted>},

    {"setp.eq.b32 setp.eq.u32 setp.eq.s32 setp.eq.b16 setp.eq.u16 setp.eq.s16", "pnn", form<equal>},
    {"setp.ne.b32 setp.ne.u32 setp.ne.s32 setp.ne.b16 setp.ne.u16 setp.ne.s16", "pnn",
     form<unless<equal>>},
    {"setp.lt.s32", "pnn", form<less<as_is, 0>>},
    {"setp.gt.s32", "pnn", form<less<as_is, 1>>},
    {"setp.ge.s32", "pnn", form<unless<less<as_is, 0>>>},
    {"setp.le.s32", "pnn", form<unless<less<as_is, 1>>>},
    {"setp.lt.s16", "pnn", form<less<sign_extended<16>, 0>>},
    {"setp.gt.s16", "pnn", form<less<sign_extended<16>, 1>>},
    {"setp.lt.u32 setp.lo.u32 setp.lt.u16", "pnn", form<less<biased, 0>>},
    {"setp.gt.u32 setp.hi.u32 setp.gt.u16", "pnn", form<less<biased, 1>>},
    {"setp.ge.u32 setp.hs.u32 setp.ge.u16", "pnn", form<unless<less<biased, 0>>>},
    {"setp.le.u32 setp.ls.u32 setp.le.u16", "pnn", form<unless<less<biased, 1>>>},
    {"setp.eq.b64 setp.eq.u64 setp.eq.s64", "pww", form<wide_equal>},
    {"setp.ne.b64 setp.ne.u64 setp.ne.s64", "pww", form<unless<wide_equal>>},
    {"setp.lt.s64", "pww", form<wide_less<as_is, 0>>},
    {"setp.gt.s64", "pww", form<wide_less<as_is, 1>>},
    {"setp.ge.s64", "pww", form<unless<wide_less<as_is, 0>>>},
    {"setp.le.s64", "pww", form<unless<wide_less<as_is, 1>>>},
    {"setp.lt.u64", "pww", form<wide_less<biased, 0>>},
    {"setp.gt.u64", "pww", form<wide_less<biased, 1>>},
    {"setp.ge.u64", "pww", form<unless<wide_less<biased, 0>>>},
    {"setp.le.u64", "pww", form<unless<wide_less<biased, 1>>>},
});

}  // namespace
#endif

std::span<const NamedForm> own_integer_forms() {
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

std::span<const NamedForm> integer_forms() {
  return PTXGATE_FOR_VECTOR_WIDTH(own_integer_forms)();
}

}  // namespace ptxgate::sim
#endif
