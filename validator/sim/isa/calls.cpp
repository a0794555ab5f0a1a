#include <fmt/format.h>

#include <algorithm>

#include "sim/exec/machine.hpp"
#include "sim/isa/lanewise.hpp"

namespace ptxgate::sim {
namespace {

constexpr Word kFrameAlignment = 128;
/// A GPU keeps at least the return address of each call on the stack.
constexpr Word kReturnAddressBytes = 8;

/// Lanes that make one call or return together, with their frames at one address.
class FrameGroup {
 public:
  FrameGroup(Machine& machine, Warp& warp, const Instruction& call, std::size_t callee, Mask lanes)
      : machine_(machine),
        warp_(warp),
        call_(call),
        number_(callee),
        callee_(machine.program().functions[callee]),
        lanes_(lanes) {}

  void enter() {
    const std::uint32_t before = warp_.stacks.sizes[first_lane(lanes_)];
    const auto base =
        low_half(aligned_up(before, callee_.frame_bytes < kFrameAlignment ? 32 : kFrameAlignment));
    machine_.resize_stacks(warp_, lanes_, call_, base + callee_.frame_bytes);
    for (const unsigned lane : Lanes{lanes_}) push_frame(lane, {&call_, number_, base, before});
    for (std::size_t index = 0; index < call_.arguments.size(); ++index)
      pass(call_.arguments[index], base, callee_.parameters[index], Use::kWrite);
    warp_.registers.fill(machine_.unit(), callee_.frame, base, lanes_);
    warp_.paths.send(lanes_, callee_.start);
  }

  void leave() {
    const CallFrame& first = warp_.stacks.frames[first_lane(lanes_)].back();
    const std::uint32_t base = first.base;
    const std::uint32_t before = first.size_before;
    for (const unsigned lane : Lanes{lanes_}) pop_frame(lane);
    for (std::size_t index = 0; index < call_.results.size(); ++index)
      pass(call_.results[index], base, callee_.results[index], Use::kRead);
    machine_.resize_stacks(warp_, lanes_, call_, before);
    warp_.paths.send(lanes_, call_.index + 1);
  }

 private:
  /// The driver sizes the stack for all but recursion, which must fit in the stack's limit.
  void push_frame(unsigned lane, CallFrame frame) {
    std::vector<CallFrame>& frames = warp_.stacks.frames[lane];
    frame.recursion_bytes = frames.empty() ? 0 : frames.back().recursion_bytes;
    if (std::ranges::find(frames, number_, &CallFrame::function) != frames.end()) {
      frame.recursion_bytes += aligned_up(callee_.local_bytes, 8) + kReturnAddressBytes;
      if (frame.recursion_bytes > machine_.launch().stack_bytes) {
        machine_.fault(
            Verdict::kLaunchError, warp_, lane, call_,
            fmt::format("overflows its stack of {}, {} calls deep",
                        counted(machine_.launch().stack_bytes, "byte"), frames.size() + 1));
      }
      frame.saved.reserve(callee_.registers.size());
      for (const Slot slot : callee_.registers)
        frame.saved.push_back(
            {warp_.registers.get(slot, lane), machine_.unset().peek(warp_, slot, lane)});
    }
    frames.push_back(std::move(frame));
  }

  void pop_frame(unsigned lane) {
    std::vector<CallFrame>& frames = warp_.stacks.frames[lane];
    for (std::size_t index = 0; index < frames.back().saved.size(); ++index) {
      const auto& [value, doubt] = frames.back().saved[index];
      warp_.registers.set(callee_.registers[index], lane, value);
      machine_.unset().restore(warp_, callee_.registers[index], lane, doubt);
    }
    frames.pop_back();
  }

  /// `use` is what happens to the callee's frame.
  void pass(const Passed& passed, Word base, Extent extent, Use use) {
    const Addresses in_frame(warp_, {Space::kLocal, kZeroSlot, base + extent.offset});
    if (passed.variable) {
      const Addresses own(warp_, *passed.variable);
      const auto piece = static_cast<unsigned>(
          Word{1} << std::countr_zero(extent.size | extent.offset | passed.variable->offset | 16U));
      machine_.copy(warp_, call_, lanes_, use == Use::kWrite ? in_frame : own,
                    use == Use::kWrite ? own : in_frame, extent.size, piece);
      return;
    }
    const Word each = extent.size / passed.values.size();
    if (!std::has_single_bit(each) || each > sizeof(Word) ||
        !std::has_single_bit(passed.values.size()) || extent.size > 32)
      unsupported("a call whose registers do not fit the function's parameters");
    const Moved moved{passed.values, Type{static_cast<std::uint8_t>(8 * each)}};
    if (use == Use::kWrite) return machine_.store(warp_, call_, lanes_, in_frame, moved);
    machine_.load(warp_, call_, lanes_, in_frame, moved);
  }

  Machine& machine_;
  Warp& warp_;
  const Instruction& call_;
  std::size_t number_;
  const Function& callee_;
  Mask lanes_;
};

void call(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  const Program& program = machine.program();
  warp.stacks.frames.resize(kLanes);
  const auto target_of = [&](unsigned lane) {
    return std::pair(warp.registers.get(op.controls[0], lane), warp.stacks.sizes[lane]);
  };
  for_each_alike(lanes, target_of, [&](const auto& target, Mask alike) {
    const auto found = program.function_at.find(target.first);
    const std::size_t number = found == program.function_at.end() ? 0 : found->second;
    const Function& callee = program.functions[number];
    if (!callee.problem.empty()) unsupported(callee.problem);
    if (number == 0 || callee.parameters.size() != op.arguments.size() ||
        callee.results.size() < op.results.size()) {
      machine.fault(Verdict::kLaunchError, warp, first_lane(alike), op,
                    "calls through a pointer that does not point to a function of that type");
    }
    FrameGroup(machine, warp, op, number, alike).enter();
  });
}

void return_from_call(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  const auto frame_of = [&](unsigned lane) {
    const CallFrame& frame = warp.stacks.frames[lane].back();
    return std::pair(frame.call, frame.size_before);
  };
  for_each_alike(lanes, frame_of, [&](const auto& frame, Mask alike) {
    FrameGroup(machine, warp, *frame.first, op.function, alike).leave();
  });
}

std::vector<Passed> passed(Decoder& decoder, std::size_t index, Use use) {
  std::vector<Passed> all;
  for (const auto& item : decoder.operand(index).items) {
    const Declaration* declared = decoder.names().find(item.name);
    Passed& next = all.emplace_back();
    if (declared != nullptr && declared->space == Space::kParam) {
      next.variable = decoder.names().find_variable(item.name);
      continue;
    }
    for (const auto& part : decoder.parts_of(item)) {
      const Type type = part.kind == Operand::Kind::kSingle ? kU32 : kU64;
      next.values.push_back(use == Use::kWrite ? decoder.output(part) : decoder.input(part, type));
    }
    if (next.values.empty()) decoder.refuse();
  }
  return all;
}

void decode_call(Decoder& decoder) {
  const auto is_list = [&](std::size_t index) {
    return index < decoder.operand_count() && decoder.operand(index).kind == Operand::Kind::kList;
  };
  const std::size_t callee = is_list(0) ? 1 : 0;
  const std::string& name = decoder.operand(callee).name;
  const auto arguments =
      is_list(callee + 1) ? passed(decoder, callee + 1, Use::kRead) : std::vector<Passed>();
  const auto results = is_list(0) ? passed(decoder, 0, Use::kWrite) : std::vector<Passed>();
  if (decoder.names().find(name) == nullptr && !decoder.names().find_function(name))
    return decode_system_call(decoder, name, arguments, results);
  decoder.emit({.step = {.course = Course::kSteers},
                .execute = call,
                .controls = {decoder.input(callee, kU64)},
                .arguments = arguments,
                .results = results});
}

/// Parameters and results that are registers travel through the frame, as the others do.
void move_through_frame(Decoder& decoder, const Strings& declared,
                        const std::vector<Extent>& extents, decltype(emit_load) emit) {
  Names& names = decoder.names();
  names.enter(0);
  for (std::size_t index = 0; index < declared.size(); ++index) {
    const Strings parts = names.parts_of(declared[index]);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const Word offset = extents[index].offset + (part * extents[index].size / parts.size());
      if (const auto value = names.find_register(parts[part]))
        emit(decoder, {Space::kLocal, names.function().frame, offset}, *value);
    }
  }
}

void decode_return(Decoder& decoder) {
  const Names& names = decoder.names();
  if (names.syntax().is_entry) return decode_exit(decoder);
  move_through_frame(decoder, names.syntax().results, names.function().results, emit_store);
  decoder.emit(
      {.step = {.course = Course::kSteers}, .execute = return_from_call, .role = Role::kBranch});
}

}  // namespace

void decode_prologue(Decoder& decoder) {
  move_through_frame(decoder, decoder.names().syntax().parameters,
                     decoder.names().function().parameters, emit_load);
}

Opcodes call_opcodes() {
  return {{"call", "uni", decode_call}, {"ret", "uni", decode_return}};
}

}  // namespace ptxgate::sim
