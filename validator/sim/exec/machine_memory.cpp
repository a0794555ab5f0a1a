#include <cstring>

#include "sim/exec/machine.hpp"

// Moves between registers and memory, each told to the checkers first.
namespace ptxgate::sim {
namespace {

template <class Value>
void load_each(const Part& part, const char* bytes, Slot slot, unsigned shift, Row& into) {
  const std::uint32_t kept = low_half(slot.kept());
  for (const unsigned lane : Lanes{part.lanes}) {
    Value value = 0;
    std::memcpy(&value, bytes + part.offsets[lane], sizeof value);
    const auto whole = static_cast<std::uint32_t>(std::int32_t{value}) & kept;
    into[lane] = shift == 0 ? whole : into[lane] | whole << shift;
  }
}

void load_narrow(const VectorUnit& unit, const Access& access, std::uint32_t offset, Slot slot) {
  const auto& [slots, type, shift] = access.moved;
  const Part& part = access.part;
  const char* bytes = part.area->bytes;
  Row& into = access.warp.registers[slot];
  // Vectors read whole words, and the last word of a buffer may not be whole.
  if (shift == 0 && part.area->readable % 4 == 0)
    return unit.load_narrow(bytes + (offset & ~3U), part, type, offset % 4, low_half(slot.kept()),
                            into);
  constexpr std::array kByType{load_each<std::uint8_t>, load_each<std::int8_t>,
                               load_each<std::uint16_t>, load_each<std::int16_t>};
  kByType.at((type.width() == 16 ? 2 : 0) + (type.is_signed ? 1 : 0))(part, bytes + offset, slot,
                                                                      shift, into);
}

inline void load_element(const VectorUnit& unit, const Access& access, std::uint32_t offset,
                         Slot slot) {
  const Type type = access.moved.type;
  const Part& part = access.part;
  Row& low = access.warp.registers[slot];
  if (type.width() >= 32) {
    unit.load_words(part.area->bytes + offset, part, low);
  } else {
    load_narrow(unit, access, offset, slot);
  }
  if (!slot.is_wide()) return;
  Row& high = access.warp.registers.rows[slot.high_row()];
  if (type.width() == 64) return unit.load_words(part.area->bytes + offset + 4, part, high);
  for (const unsigned lane : Lanes{part.lanes})
    high[lane] = type.is_signed ? 0U - (low[lane] >> 31U) : 0;
}

template <class Value>
void store_column(const Part& part, char* bytes, const Row& from, unsigned shift = 0) {
  for_each_lane(part.lanes, [&](unsigned lane) {
    const auto value = static_cast<Value>(from[lane] >> shift);
    std::memcpy(bytes + part.offsets[lane], &value, sizeof value);
  });
}

void store_element(const Access& access, char* bytes, Slot slot) {
  const auto& [slots, type, shift] = access.moved;
  const Part& part = access.part;
  const Row& low = access.warp.registers[slot];
  if (type.width() == 8) return store_column<std::uint8_t>(part, bytes, low, shift);
  if (type.width() == 16) return store_column<std::uint16_t>(part, bytes, low, shift);
  if (part.is_run && part.size == 4) {
    std::memcpy(bytes + part.first(), &low[first_lane(part.lanes)], part.run_bytes());
    return;
  }
  store_column<std::uint32_t>(part, bytes, low);
  if (type.width() == 64)
    store_column<std::uint32_t>(part, bytes + 4, access.warp.registers.rows[slot.high_row()]);
}

}  // namespace

void Machine::note_strong_access(const Access& access) {
  const bool is_global = access.part.area->space == Space::kGlobal;
  if (is_global) need_order();
  if (access.op.purpose == Purpose::kIgnored || access.op.role == Role::kOther) return;
  ++polls_;
  if (is_global) ++global_polls_;
}

/// The loads that raced in an earlier run are kept from the race checker, and their values doubted.
void Machine::load_followed(const Access& access) {
  const Part& part = access.part;
  std::vector<std::pair<Slot, unsigned>> raced;
  Part rest = part;
  rest.is_run = false;
  for (const unsigned lane : Lanes{part.lanes}) {
    for (std::uint32_t byte = 0; byte < part.size;
         byte += std::min(access.moved.type.bytes(), 4U)) {
      if (!followed_->contains(raced_load(access.op, *part.area, part.offsets[lane] + byte)))
        continue;
      raced.emplace_back(access.moved.slots[byte / access.moved.type.bytes()], lane);
      rest.lanes &= ~lane_bit(lane);
    }
  }
  if (rest.lanes != 0) races_.read({access.warp, access.op, rest, access.moved, access.agent});
  unset_.loading(access);
  for (const auto& [slot, lane] : raced) unset_.doubt_raced(access.warp, access.op, slot, lane);
}

[[gnu::always_inline]] inline void Machine::load_inline(const Access& access) {
  const Area& area = *access.part.area;
  if (access.agent == nullptr && access.op.order.strength != Strength::kWeak)
    note_strong_access(access);
  if (followed_ != nullptr && area.shadow.is_kept()) [[unlikely]] {
    load_followed(access);
  } else {
    if (area.shadow.is_kept()) races_.read(access);
    unset_.loading(access);
  }
  std::uint32_t offset = 0;
  for (const Slot slot : access.moved.slots) {
    if (slot.row != kSinkSlot.row) load_element(unit_, access, offset, slot);
    offset += access.moved.type.bytes();
  }
}

void Machine::load(const Access& access) {
  load_inline(access);
}

void Machine::store(const Access& access) {
  Area& area = *access.part.area;
  if (area.space != Space::kLocal) {
    if (access.agent == nullptr && access.op.order.strength != Strength::kWeak)
      note_strong_access(access);
    note_change();
    races_.write(access);
    if (access.op.role == Role::kStore)
      divergence_.storing(access.warp, access.op, access.part.lanes);
  }
  unset_.storing(access);
  char* bytes = area.bytes;
  for (const Slot slot : access.moved.slots) {
    store_element(access, bytes, slot);
    bytes += access.moved.type.bytes();
  }
}

void Machine::run_load(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  const Moved moved{op.out, op.mode.type};
  machine.for_each_own_part(warp, op, lanes, moved.bytes(), Use::kRead, [&](const Part& part) {
    machine.load_inline({warp, op, part, moved});
  });
}

void Machine::run_store(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  const Moved moved{op.in, op.mode.type};
  machine.for_each_own_part(warp, op, lanes, moved.bytes(), Use::kWrite,
                            [&](const Part& part) { machine.store({warp, op, part, moved}); });
}

void Machine::start_update(const Access& access) {
  if (access.part.area->space == Space::kLocal)
    fault(Verdict::kLaunchError, access.warp, first_lane(access.part.lanes), access.op,
          "uses an atomic on local memory");
  note_strong_access(access);
  if (access.op.role == Role::kAtomic)
    divergence_.storing(access.warp, access.op, access.part.lanes);
  unset_.updating(access);
}

void Machine::load(Warp& warp, const Instruction& op, Mask lanes, const Addresses& at,
                   const Moved& moved, const Agent* agent) {
  for_each_part(warp, op, lanes, at, moved.bytes(), Use::kRead,
                [&](const Part& part) { load({warp, op, part, moved, agent}); });
}

void Machine::store(Warp& warp, const Instruction& op, Mask lanes, const Addresses& at,
                    const Moved& moved, const Agent* agent) {
  for_each_part(warp, op, lanes, at, moved.bytes(), Use::kWrite,
                [&](const Part& part) { store({warp, op, part, moved, agent}); });
}

void Machine::copy(Warp& warp, const Instruction& op, Mask lanes, Addresses to, Addresses from,
                   Word size, unsigned piece, const Agent* agent) {
  const Moved moved{std::span(kTransferSlots).first((piece + 3) / 4),
                    Type{static_cast<std::uint8_t>(8 * std::min(piece, 4U))}};
  for (Word done = 0; done < size; done += piece, to.offset += piece, from.offset += piece) {
    load(warp, op, lanes, from, moved, agent);
    store(warp, op, lanes, to, moved, agent);
  }
}

}  // namespace ptxgate::sim
