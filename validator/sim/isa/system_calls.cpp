#include <fmt/format.h>

#include "sim/exec/machine.hpp"
#include "sim/isa/device_printf.hpp"
#include "sim/isa/lanewise.hpp"

// The functions that the driver supplies to every kernel.
namespace ptxgate::sim {
namespace {

/// A GPU's buffer for printf is circular too, but only an eighth as large by default.
constexpr std::size_t kMostPrinted = std::size_t{8} << 20U;
constexpr std::size_t kLongestText = std::size_t{1} << 16U;
constexpr Word kHeapAlignment = 16;

/// One thread's memory, read with all the checkers watching.
class ThreadMemory : public PrintedMemory {
 public:
  ThreadMemory(Machine& machine, Warp& warp, const Instruction& op, unsigned lane)
      : machine_(machine), warp_(warp), op_(op), lane_(lane) {}

  Word number(Word address, unsigned bytes) override {
    machine_.load(warp_, op_, lane_bit(lane_), {warp_, {Space::kGeneric, kZeroSlot, address}},
                  {{&kWideTransferSlot, 1}, Type{static_cast<std::uint8_t>(8 * bytes)}});
    machine_.unset().require_set(warp_, op_, kWideTransferSlot, lane_bit(lane_), "the text");
    return warp_.registers.get(kWideTransferSlot, lane_);
  }

  std::string text(Word address, std::size_t longest) override {
    std::string found;
    while (found.size() < std::min(longest, kLongestText)) {
      const auto byte = static_cast<char>(number(address + found.size(), 1));
      if (byte == 0) break;
      found += byte;
    }
    return found;
  }

 private:
  Machine& machine_;
  Warp& warp_;
  const Instruction& op_;
  unsigned lane_;
};

void print(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  machine.need_order();
  for (const unsigned lane : Lanes{lanes}) {
    ThreadMemory memory(machine, warp, op, lane);
    const Printed printed = device_printf(memory, warp.registers.get(op.controls[0], lane),
                                          warp.registers.get(op.controls[1], lane));
    std::string& all = machine.printed();
    all += printed.text;
    if (all.size() > 2 * kMostPrinted) all.erase(0, all.size() - kMostPrinted);
    warp.registers.set(op.out[0], lane, static_cast<Word>(printed.result));
  }
}

void fail_assertion(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  const unsigned lane = first_lane(lanes);
  ThreadMemory memory(machine, warp, op, lane);
  machine.fault(Verdict::kLaunchError, warp, lane, op,
                "fails an assertion: " + memory.text(warp.registers.get(op.controls[0], lane), 200),
                Fault::kAssertion);
}

void allocate(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  machine.need_order();
  machine.note_heap_change();
  Heap& heap = machine.launch().heap;
  for (const unsigned lane : Lanes{lanes}) {
    const Word size = warp.registers.get(op.controls[0], lane);
    const Word taken = aligned_up(std::min(size, heap.capacity) + 1, kHeapAlignment);
    Word address = 0;
    if (taken <= heap.capacity - heap.used) {
      address = machine.launch()
                    .memory.allocate({size, "the block from malloc at " + op.place()})
                    .extent()
                    .offset;
      heap.used += heap.sizes[address] = taken;
    }
    warp.registers.set(op.out[0], lane, address);
  }
}

void release(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  machine.need_order();
  machine.note_heap_change();
  Heap& heap = machine.launch().heap;
  for (const unsigned lane : Lanes{lanes}) {
    const Word address = warp.registers.get(op.controls[0], lane);
    if (address == 0) continue;
    const auto block = heap.sizes.extract(address);
    if (block.empty())
      machine.fault(Verdict::kOutOfBounds, warp, lane, op,
                    "frees memory that is no live block from malloc, " +
                        machine.launch().memory.describe_stray(address));
    heap.used -= block.mapped();
    machine.launch().memory.free(address);
  }
}

struct SystemCall {
  Instruction::Execute execute;
  std::size_t arguments;  ///< Those that it reads. All have 64 bits.
  unsigned result_bits;
};

}  // namespace

void decode_system_call(Decoder& decoder, const std::string& name,
                        const std::vector<Passed>& arguments, const std::vector<Passed>& results) {
  static const std::map<std::string, SystemCall> kCalls{{"vprintf", {print, 2, 32}},
                                                        {"__assertfail", {fail_assertion, 1, 32}},
                                                        {"malloc", {allocate, 1, 64}},
                                                        {"free", {release, 1, 32}}};
  const auto found = kCalls.find(name);
  if (found == kCalls.end()) unsupported("a call of " + name);
  const SystemCall& call = found->second;
  if (name == "malloc" || name == "free") decoder.names().linker().note_use_of_heap();
  if (arguments.size() < call.arguments) decoder.refuse();
  Instruction op{.step = {.surcharge = 1000},
                 .execute = call.execute,
                 .out = {decoder.temporary(call.result_bits)}};
  for (const Passed& argument : std::span(arguments).first(call.arguments)) {
    op.controls.push_back(argument.variable ? decoder.temporary() : argument.values[0]);
    if (argument.variable) emit_load(decoder, *argument.variable, op.controls.back());
  }
  decoder.emit(op);
  for (const Passed& result : results) {
    if (result.variable) {
      emit_store(decoder, *result.variable, op.out[0]);
    } else {
      decoder.copy(result.values[0], op.out[0]);
    }
  }
}

}  // namespace ptxgate::sim
