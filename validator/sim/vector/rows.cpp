// The VectorUnit: addresses, moves and comparisons of whole rows.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/vector/rows.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <cstring>

#include "sim/vector/lanes.inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxgate::sim::HWY_NAMESPACE {
namespace {

constexpr std::uint32_t kVectorBytes = 4 * kWidth;

HWY_INLINE bool is_zero(Bits value) {
  return hn::AllTrue(kU, value == all(0));
}

/// It is not zero in the lanes that lie outside the bounds.
template <bool kIsWide>
HWY_INLINE Bits wrong_in(const Row& low, const Row* high, const Bounds& bounds, unsigned lane) {
  const Bits address = at(low, lane);
  const Bits origin = all(low_half(bounds.origin));
  const Bits distance = address - origin;
  Bits wrong = ((address + all(bounds.skew)) & all(bounds.size - 1)) |
               (hn::Min(distance, all(bounds.last)) ^ distance);
  if constexpr (kIsWide)
    wrong = wrong | (at(*high, lane) - all(high_half(bounds.origin)) +
                     hn::VecFromMask(kU, address < origin));
  return wrong;
}

template <bool kIsWide>
HWY_INLINE void locate_in(const Row& low, const Row* high, const Bounds& given, Mask lanes,
                          Located& found) {
  const Bounds bounds = given;
  Bits any_wrong = all(0);
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth)
    any_wrong = any_wrong | wrong_in<kIsWide>(low, high, bounds, lane);
  const unsigned leader = first_lane(lanes);
  if (!is_zero(any_wrong)) {
    for (unsigned lane = 0; lane < kLanes; lane += kWidth)
      lanes &= ~as_lanes(wrong_in<kIsWide>(low, high, bounds, lane) != all(0), lane);
    if (!has_lane(lanes, leader)) lanes = 0;
  }
  const std::uint32_t added = bounds.start - low_half(bounds.origin);
  const std::uint32_t first = low[leader] + added;
  Bits in_step = all(first - (leader * bounds.size)) + (hn::Iota(kU, 0) * all(bounds.size));
  Bits out_of_step = all(0);
  Bits far = all(0);
  Bits highest = all(0);
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
    Bits offset = at(low, lane) + all(added);
    Bits slip = offset ^ in_step;
    if (lanes != kAllLanes) {
      offset = hn::IfThenElse(lanes_from(lanes, lane), offset, all(first));
      slip = hn::IfThenElseZero(lanes_from(lanes, lane), slip);
    }
    hn::Store(offset, kU, found.offsets.data() + lane);
    out_of_step = out_of_step | slip;
    const Bits start = all(has_lane(lanes, lane) ? low[lane] + added : first);
    far = far | (offset - (start & all(~3U)));
    highest = hn::Max(highest, start);
    in_step = in_step + all(kWidth * bounds.size);
  }
  const Mask from_leader = lanes >> leader;
  found.lanes = lanes;
  found.is_run = is_zero(out_of_step) && (from_leader & (from_leader + 1)) == 0;
  const Bits end = highest + all(bounds.size + kVectorBytes);
  const Bits overhang = hn::Min(end, all(bounds.readable)) ^ end;
  found.spacing =
      is_zero((far & all(~(kVectorBytes - 1))) | overhang) ? Spacing::kNear : Spacing::kScattered;
}

void locate(const Row& low, const Row* high, const Bounds& bounds, Mask lanes, Located& found) {
  if (high == nullptr) return locate_in<false>(low, high, bounds, lanes, found);
  locate_in<true>(low, high, bounds, lanes, found);
}

/// The aligned word that holds each lane's first byte. A gather costs many times what a load does.
HWY_INLINE Bits words_at(const char* bytes, const Located& where, unsigned lane) {
  const Bits offsets = at(where.offsets, lane);
#if HWY_NATIVE_FMA
  if (where.spacing == Spacing::kNear) {
    const std::uint32_t start = where.offsets[lane] & ~3U;
    const Bits words = hn::LoadU(kU, reinterpret_cast<const std::uint32_t*>(bytes + start));
    return hn::TableLookupLanes(words,
                                hn::IndicesFromVec(kU, hn::ShiftRight<2>(offsets - all(start))));
  }
#endif
  return hn::GatherOffset(kU, reinterpret_cast<const std::uint32_t*>(bytes),
                          ints(offsets & all(~3U)));
}

void load_words(const void* bytes, const Located& where, Row& into) {
  if (where.spacing == Spacing::kQuads) {
    HWY_UNROLL(8)
    for (unsigned lane = 0; lane < kLanes; lane += 4)
      std::memcpy(&into[lane], static_cast<const char*>(bytes) + where.offsets[lane], 16);
    return;
  }
  const Mask lanes = where.lanes;
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth)
    put(words_at(static_cast<const char*>(bytes), where, lane), lanes, into, lane);
}

void load_narrow(const void* bytes, const Located& where, Type type, std::uint32_t skew,
                 std::uint32_t kept, Row& into) {
  const int spare = 32 - static_cast<int>(type.width());
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
    const Bits position = hn::ShiftLeft<3>((at(where.offsets, lane) & all(3)) + all(skew));
    const Bits raised = hn::ShiftLeftSame(
        words_at(static_cast<const char*>(bytes), where, lane) >> position, spare);
    const Bits value = type.is_signed ? bits(hn::ShiftRightSame(ints(raised), spare))
                                      : hn::ShiftRightSame(raised, spare);
    put(value & all(kept), where.lanes, into, lane);
  }
}

Mask nonzero_at(const void* bytes, const Located& where, unsigned words) {
  if (where.spacing == Spacing::kQuads) {
    Word any = 0;
    HWY_UNROLL(8)
    for (unsigned lane = 0; lane < kLanes; lane += 4) {
      std::array<Word, 2> quad;
      std::memcpy(&quad, static_cast<const char*>(bytes) + where.offsets[lane], sizeof quad);
      any |= quad[0] | quad[1];
    }
    if (any == 0) return 0;
  }
  Mask found = 0;
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
    Bits any = all(0);
    for (std::size_t word = 0; word < words; ++word)
      any = any | words_at(static_cast<const char*>(bytes) + (4 * word), where, lane);
    found |= as_lanes(any != all(0), lane);
  }
  return found & where.lanes;
}

void permute(const Row& values, const Row& sources, Mask lanes, Row& into) {
  std::array<Bits, kLanes / kWidth> tables;
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) tables[lane / kWidth] = at(values, lane);
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
#if HWY_NATIVE_FMA
    const Bits source = at(sources, lane);
    const auto within = hn::IndicesFromVec(kU, source & all(kWidth - 1));
    Bits found = hn::TableLookupLanes(tables[0], within);
    HWY_UNROLL(8)
    for (unsigned table = 1; table < tables.size(); ++table) {
      found = hn::IfThenElse(truths(ints(source) < ints(all(table * kWidth))), found,
                             hn::TableLookupLanes(tables[table], within));
    }
#else
    const Bits found = tables[sources[lane] % kLanes];
#endif
    put(found, lanes, into, lane);
  }
}

void blend(const Row& from, Mask lanes, Row& into) {
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) put(at(from, lane), lanes, into, lane);
}

void fill(std::uint32_t value, Mask lanes, Row& into) {
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) put(all(value), lanes, into, lane);
}

Mask lanes_equal(const Row& row, std::uint32_t value) {
  Mask found = 0;
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kLanes; lane += kWidth)
    found |= as_lanes(at(row, lane) == all(value), lane);
  return found;
}

bool are_below(const std::uint32_t* values, std::size_t count, std::uint32_t limit) {
  Bits most = all(0);
  for (; count >= kWidth; count -= kWidth)
    most = hn::Max(most, hn::LoadU(kU, values + count - kWidth));
  while (count > 0 && values[count - 1] < limit) --count;
  return count == 0 && hn::AllTrue(kU, most < all(limit));
}

HWY_INLINE Bits stairs(std::uint32_t index, std::uint32_t first, unsigned shift) {
  return all(first) + hn::ShiftRightSame(hn::Iota(kU, 0) + all(index), static_cast<int>(shift));
}

bool is_staircase(const std::uint32_t* values, std::size_t count, std::uint32_t first,
                  unsigned shift) {
  std::uint32_t index = 0;
  Bits differences = all(0);
  for (; index + kWidth <= count; index += kWidth)
    differences = differences | (hn::LoadU(kU, values + index) ^ stairs(index, first, shift));
  while (index < count && values[index] == first + (index >> shift)) ++index;
  return index == count && is_zero(differences);
}

void write_staircase(std::uint32_t* values, std::size_t count, std::uint32_t first,
                     unsigned shift) {
  std::uint32_t index = 0;
  for (; index + kWidth <= count; index += kWidth)
    hn::StoreU(stairs(index, first, shift), kU, values + index);
  for (; index < count; ++index) values[index] = first + (index >> shift);
}

constexpr VectorUnit kUnit{locate, load_words,  load_narrow, nonzero_at,   permute,        blend,
                           fill,   lanes_equal, are_below,   is_staircase, write_staircase};

}  // namespace

const VectorUnit& own_unit() {
  return kUnit;
}

}  // namespace ptxgate::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ptxgate::sim {

const VectorUnit& vector_unit() {
  return PTXGATE_FOR_VECTOR_WIDTH(own_unit)();
}

}  // namespace ptxgate::sim
#endif
