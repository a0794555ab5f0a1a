#include "sim/exec/machine.hpp"
#include "sim/isa/lanewise.hpp"

// An mbarrier's bytes are opaque, so its counts are kept beside shared memory. The state that an
// arrival returns holds the phase in its low word and the pending count above.
namespace ptxgate::sim {
namespace {

enum Control : std::uint8_t { kCount, kBytes };
constexpr std::uint8_t kDrops = 1;
constexpr std::uint8_t kMustNotComplete = 2;
constexpr Word kLargestCount = (Word{1} << 20U) - 1;

/// Calls `visit` with each barrier that lanes name, and those lanes.
template <class Visit>
void for_each_barrier(Machine& machine, Warp& warp, const Instruction& op, Mask lanes,
                      const Address& address, Visit visit) {
  auto& barriers = warp.block->cluster->memory_barriers;
  const Moved moved{{&kSinkSlot, 1}, kU64};
  machine.for_each_part(
      warp, op, lanes, {warp, address}, moved.bytes(), Use::kRead, [&](const Part& part) {
        // The load makes a use that is not ordered after the initialisation show as a race.
        machine.load({warp, op, part, moved});
        for (Mask rest = part.lanes; rest != 0;) {
          const std::uint32_t offset = part.offsets[first_lane(rest)];
          const Mask alike = rest & machine.unit().lanes_equal(part.offsets, offset);
          const auto found = barriers.find(part.area->bytes + offset);
          if (found == barriers.end())
            machine.fault(Verdict::kUninitialized, warp, first_lane(alike), op,
                          "uses an mbarrier that is not initialised");
          visit(found->second, alike);
          rest &= ~alike;
        }
      });
}

void change(Machine& machine, Warp& warp, const Instruction& op, unsigned lane,
            MemoryBarrier& barrier, std::int64_t arrivals, std::int64_t bytes) {
  machine.note_change();
  barrier.pending -= arrivals;
  barrier.transactions += bytes;
  if (barrier.pending < 0)
    machine.fault(Verdict::kLaunchError, warp, lane, op,
                  "arrives at an mbarrier more often than it expects");
  if (barrier.pending > 0 || barrier.transactions != 0) return;
  if ((op.mode.variant & kMustNotComplete) != 0)
    machine.fault(Verdict::kLaunchError, warp, lane, op,
                  "ends an mbarrier's phase with .noComplete");
  ++barrier.phase;
  barrier.pending = barrier.expected;
  machine.ordering().open(barrier.gathered, barrier.opened);
}

std::int64_t control(const Warp& warp, const Instruction& op, unsigned lane, Control which) {
  return warp.registers[op.controls[which]][lane];
}

void initialise(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  const Moved moved{op.controls, kU64};
  machine.for_each_part(
      warp, op, lanes, {warp, op.addresses[0]}, moved.bytes(), Use::kWrite, [&](const Part& part) {
        machine.store({warp, op, part, moved});
        for (const unsigned lane : Lanes{part.lanes}) {
          const std::int64_t count = control(warp, op, lane, kCount);
          if (part.area->block == nullptr || count == 0 || count > std::int64_t{kLargestCount})
            machine.fault(Verdict::kLaunchError, warp, lane, op,
                          "initialises an mbarrier outside shared memory, or with a count that is "
                          "not from 1 to 1,048,575");
          warp.block->cluster->memory_barriers[part.area->bytes + part.offsets[lane]] = {
              part.area->block, count, count};
        }
      });
}

void invalidate(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  machine.for_each_part(
      warp, op, lanes, {warp, op.addresses[0]}, sizeof(Word), Use::kWrite, [&](const Part& part) {
        for (const unsigned lane : Lanes{part.lanes})
          warp.block->cluster->memory_barriers.erase(part.area->bytes + part.offsets[lane]);
      });
}

void arrive(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  for_each_barrier(
      machine, warp, op, lanes, op.addresses[0], [&](MemoryBarrier& barrier, Mask alike) {
        // Lanes release together, unless a phase could end between them.
        const bool together =
            lane_count(alike) <= barrier.pending && op.controls[kCount] != kZeroSlot &&
            (alike & ~machine.unit().lanes_equal(warp.registers[op.controls[kCount]], 1)) == 0;
        if (together)
          machine.ordering().release(warp, alike, op.order, barrier.gathered, barrier.home);
        for (const unsigned lane : Lanes{alike}) {
          const std::int64_t count = control(warp, op, lane, kCount);
          const Word state = (barrier.phase & low_bits(32)) | static_cast<Word>(barrier.pending)
                                                                  << 32U;
          if ((op.mode.variant & kDrops) != 0) barrier.expected -= count;
          if (!together && count > 0)
            machine.ordering().release(warp, lane_bit(lane), op.order, barrier.gathered,
                                       barrier.home);
          change(machine, warp, op, lane, barrier, count, control(warp, op, lane, kBytes));
          if (!op.out.empty()) warp.registers.set(op.out[0], lane, state);
        }
      });
}

void complete(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  for_each_barrier(
      machine, warp, op, lanes, op.addresses[0], [&](MemoryBarrier& barrier, Mask alike) {
        machine.ordering().release(warp, alike, op.order, barrier.gathered, barrier.home);
        for (const unsigned lane : Lanes{alike})
          change(machine, warp, op, lane, barrier, 0, -control(warp, op, lane, kCount));
      });
}

void arrive_after_copies(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  for_each_barrier(
      machine, warp, op, lanes, op.addresses[0], [&](MemoryBarrier& barrier, Mask alike) {
        const Node copies = hand_over_copies(machine, warp, alike);
        for (const unsigned lane : Lanes{alike}) {
          machine.ordering().release_operation(copies, *barrier.home, barrier.gathered);
          change(machine, warp, op, lane, barrier, control(warp, op, lane, kCount), 0);
        }
      });
}

/// A state and a parity both have the awaited phase's parity in their lowest bit.
void test(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  machine.note_sleep();
  for_each_barrier(
      machine, warp, op, lanes, op.addresses[0], [&](const MemoryBarrier& barrier, Mask alike) {
        Mask over = 0;
        for (const unsigned lane : Lanes{alike})
          over |= low_half((barrier.phase ^ warp.registers[op.controls[0]][lane]) & 1U) << lane;
        machine.ordering().acquire(warp, over, op.order, barrier.opened);
        warp.registers.set_truths(op.out[0], over, alike);
      });
}

Word pending_in_state(const Mode& /*mode*/, Inputs x) {
  return x.a >> 32U;
}

Instruction on_barrier(Decoder& decoder, Instruction::Execute execute, std::size_t address,
                       std::vector<Slot> controls,
                       Order usual = {Strength::kStrong, Reach::kBlock}) {
  return {.execute = execute,
          .order = decoder.order(usual),
          .addresses = {decoder.address(address, decoder.space())},
          .controls = std::move(controls)};
}

template <bool kDropping>
void decode_arrive(Decoder& decoder) {
  decoder.mode().variant = static_cast<std::uint8_t>(
      (kDropping ? kDrops : 0) | (decoder.has("noComplete") ? kMustNotComplete : 0));
  const Slot one = decoder.literal(1);
  const Slot last = decoder.operand_count() > 2 ? decoder.input(2, kU32) : one;
  decoder.emit(
      on_barrier(decoder, arrive, 1,
                 decoder.has("expect_tx") ? std::vector{one, last} : std::vector{last, kZeroSlot},
                 kBlockOrder),
      0);
}

void decode_test(Decoder& decoder) {
  decoder.emit(on_barrier(decoder, test, 1, {decoder.input(2, kU64)}, kBlockOrder), 0);
}

}  // namespace

void complete_transaction(Machine& machine, Warp& warp, const Instruction& op, unsigned lane,
                          const Address& barrier, Word bytes, Node copy) {
  for_each_barrier(machine, warp, op, lane_bit(lane), barrier,
                   [&](MemoryBarrier& found, Mask /*alike*/) {
                     machine.ordering().release_operation(copy, *found.home, found.gathered);
                     change(machine, warp, op, lane, found, 0, -static_cast<std::int64_t>(bytes));
                   });
}

Opcodes mbarrier_opcodes() {
  const std::string local = "b64 shared shared::cta";
  const std::string scoped = local + " cta cluster relaxed";
  const std::string remote = scoped + " shared::cluster";
  const std::string arriving = remote + " release expect_tx noComplete";
  return {{"mbarrier.init", local,
           [](Decoder& d) { d.emit(on_barrier(d, initialise, 0, {d.input(1, kU32)}, {})); }},
          {"mbarrier.inval", local, [](Decoder& d) { d.emit(on_barrier(d, invalidate, 0, {})); }},
          {"mbarrier.arrive", arriving, decode_arrive<false>},
          {"mbarrier.arrive_drop", arriving, decode_arrive<true>},
          {"mbarrier.expect_tx", remote,
           [](Decoder& d) { d.emit(on_barrier(d, arrive, 0, {kZeroSlot, d.input(1, kU32)})); }},
          {"mbarrier.complete_tx", remote,
           [](Decoder& d) { d.emit(on_barrier(d, complete, 0, {d.input(1, kU32)})); }},
          {"mbarrier.test_wait", scoped + " acquire parity", decode_test},
          {"mbarrier.try_wait", scoped + " acquire parity", decode_test},
          {"mbarrier.pending_count", "b64", uniform<pending_in_state, 1>},
          {"cp.async.mbarrier.arrive", local + " noinc", [](Decoder& d) {
             d.emit(on_barrier(d, arrive_after_copies, 0, {d.literal(d.has("noinc") ? 1 : 0)}));
           }}};
}

}  // namespace ptxgate::sim
