#pragma once

#include <vector>

#include "sim/vector/unit.hpp"

namespace ptxgate::sim {

/// The rows of one warp.
struct Registers {
  std::vector<Row> rows;
  /// By a slot's first row: the lanes in which it may have unset bits.
  std::vector<Mask> doubtful;

  Row& operator[](Slot slot) { return rows[slot.row]; }
  const Row& operator[](Slot slot) const { return rows[slot.row]; }

  Mask truths(Slot slot) const { return rows[slot.row][0]; }
  void set_truths(Slot slot, Mask truths, Mask lanes) {
    rows[slot.row][0] = (rows[slot.row][0] & ~lanes) | (truths & lanes);
  }

  Word get(Slot slot, unsigned lane) const {
    if (slot.is_predicate()) return Word{has_lane(truths(slot), lane)};
    return rows[slot.row][lane] | Word{rows[slot.high_row()][lane]} << 32U;
  }

  void set(Slot slot, unsigned lane, Word value) {
    if (slot.is_predicate()) return set_truths(slot, low_half(value & 1U) << lane, lane_bit(lane));
    rows[slot.row][lane] = low_half(value & slot.kept());
    if (slot.is_wide()) rows[slot.row + 1][lane] = high_half(value);
  }

  void get_all(Slot slot, Values& values) const {
    if (slot.is_predicate()) {
      for (unsigned lane = 0; lane < kLanes; ++lane)
        values[lane] = Word{has_lane(truths(slot), lane)};
      return;
    }
    const Row& low = rows[slot.row];
    const Row& high = rows[slot.high_row()];
    for (unsigned lane = 0; lane < kLanes; ++lane)
      values[lane] = low[lane] | Word{high[lane]} << 32U;
  }

  /// Gives these lanes one value.
  void fill(const VectorUnit& unit, Slot slot, Word value, Mask lanes) {
    if (slot.is_predicate()) return set_truths(slot, (value & 1U) != 0 ? kAllLanes : 0, lanes);
    unit.fill(low_half(value & slot.kept()), lanes, rows[slot.row]);
    if (slot.is_wide()) unit.fill(high_half(value), lanes, rows[slot.row + 1]);
  }
};

}  // namespace ptxgate::sim
