#include "sim/isa/fragments.hpp"

// Loads, stores and moves of matrix fragments.
namespace ptxgate::sim {
namespace {

constexpr std::uint8_t kByColumns = 4;
constexpr Word kRowBytes = 16;

template <Use kUse>
void move(Machine& machine, Warp& warp, const Instruction& op, const Addresses& at,
          const Moved& moved) {
  if (kUse == Use::kRead) return machine.load(warp, op, kAllLanes, at, moved);
  machine.store(warp, op, kAllLanes, at, moved);
}

/// ldmatrix and stmatrix. Lane 8 i + r gives the address of row r of matrix i, and each of four
/// lanes moves a word of that row.
template <Use kUse>
void move_tiles(Machine& machine, Warp& warp, const Gathering& met) {
  require_whole_warp(machine, warp, met);
  const Instruction& op = met.op();
  const auto& slots = kUse == Use::kRead ? op.out : op.in;
  const auto givers = low_half(low_bits(static_cast<unsigned>(8 * slots.size())));
  Row rows{};
  Part words{{.lanes = kAllLanes, .spacing = Spacing::kQuads}, nullptr, 4};
  machine.for_each_own_part(warp, op, givers, kRowBytes, kUse, [&](const Part& part) {
    if (part.area->block != warp.block)
      machine.fault(Verdict::kOutOfBounds, warp, first_lane(part.lanes), op,
                    "gives a row that is not in its block's shared memory");
    machine.unit().blend(part.offsets, part.lanes, rows);
    words.area = part.area;
    words.may_be_unset |= part.may_be_unset;
  });
  for (std::size_t tile = 0; tile < slots.size(); ++tile) {
    for (unsigned row = 0; row < 8; ++row) {
      for (unsigned word = 0; word < 4; ++word)
        words.offsets[(4 * row) + word] = rows[(8 * tile) + row] + (4 * word);
    }
    const Moved moved{{&slots[tile], 1}, kU32};
    if (kUse == Use::kRead) {
      machine.load({warp, op, words, moved});
    } else {
      machine.store({warp, op, words, moved});
    }
  }
}

void transpose(Machine& machine, Warp& warp, const Gathering& met) {
  require_whole_warp(machine, warp, met);
  const auto source = [](unsigned lane, unsigned half) {
    return (4 * ((2 * (lane % 4)) + half)) + (lane / 8);
  };
  const auto shift = [](unsigned lane) { return 16 * (lane / 4 % 2); };
  machine.exchange(warp, met, [&](const FlowSink& add) {
    for (unsigned index = 0; index < 2 * kLanes; ++index) {
      const unsigned lane = index / 2;
      add({lane, 0, low_bits(16) << (16 * (index % 2)), source(lane, index % 2), 0,
           low_bits(16) << shift(lane)});
    }
  });
  const Row before = warp.registers[met.op().in[0]];
  Row& after = warp.registers[met.op().out[0]];
#pragma GCC unroll 32
  for (unsigned lane = 0; lane < kLanes; ++lane)
    after[lane] = (before[source(lane, 0)] >> shift(lane) & 0xFFFFU) |
                  before[source(lane, 1)] >> shift(lane) << 16U;
}

Fragment fragment_of(const Instruction& op, const Mode& mode) {
  return {static_cast<Fragment::Part>(mode.variant % kByColumns), op.shape, mode.type};
}

/// How many elements of a register are neighbours in memory.
unsigned run_length(const Fragment& fragment, const Mode& mode) {
  const bool by_columns = (mode.variant & kByColumns) != 0;
  return by_columns == (mode.variant % kByColumns == Fragment::kB) ? fragment.per_register() : 1;
}

/// For each access, each lane's line of the matrix and its byte in that line.
std::vector<Row> fragment_layout(const Instruction& op, const Mode& mode, std::size_t registers) {
  const Fragment fragment = fragment_of(op, mode);
  const bool by_columns = (mode.variant & kByColumns) != 0;
  std::vector<Row> layout;
  for (unsigned index = 0; index < registers * fragment.per_register();
       index += run_length(fragment, mode)) {
    Row lines;
    Row bytes;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const Fragment::Item at = fragment.item(lane, index);
      lines[lane] = by_columns ? at.column : at.row;
      bytes[lane] = (by_columns ? at.row : at.column) * mode.type.bytes();
    }
    layout.insert(layout.end(), {lines, bytes});
  }
  return layout;
}

/// wmma.load and wmma.store. No program knows which lane moves which element, so the warp counts
/// as one thread for them.
template <Use kUse>
void move_fragment(Machine& machine, Warp& warp, const Gathering& met) {
  require_whole_warp(machine, warp, met);
  machine.ordering().ordering_lanes(warp, met.lanes);
  const Instruction& op = met.op();
  const Type type = op.mode.type;
  const Fragment fragment = fragment_of(op, op.mode);
  const auto& slots = kUse == Use::kRead ? op.out : op.in;
  const Addresses start(warp, op.addresses[0]);
  const std::uint32_t elements = warp.registers[op.controls[0]][0];
  const Word stride = Word{elements} * type.bytes();
  if ((machine.unit().lanes_equal(*start.low, (*start.low)[0]) &
       machine.unit().lanes_equal(warp.registers[op.controls[0]], elements)) != kAllLanes)
    machine.fault(Verdict::kLaunchError, warp, 0, op,
                  "gives wmma an address or a stride that differs between lanes");
  const Word alignment = std::min<Word>(kRowBytes, Word{fragment.elements()} * type.bytes());
  const Word first = start.generic(0) - window_of(start.space);
  if ((first | stride) % alignment != 0)
    machine.fault(
        Verdict::kLaunchError, warp, 0, op,
        "gives wmma an address or a stride that is not aligned to " + counted(alignment, "byte"));
  const unsigned run = run_length(fragment, op.mode);
  const unsigned per_register = fragment.per_register() / run;
  for (std::size_t access = 0; access < op.layout.size() / 2; ++access) {
    Row low;
    Row high;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const Word offset =
          (op.layout[2 * access][lane] * stride) + op.layout[(2 * access) + 1][lane];
      low[lane] = low_half(offset);
      high[lane] = high_half(offset);
    }
    move<kUse>(machine, warp, op, {low, high, first, start.space},
               {{&slots[access / per_register], 1},
                Type{static_cast<std::uint8_t>(type.bits * run)},
                low_half(access % per_register) * type.bits});
  }
  machine.ordering().ordering_lanes(warp, met.lanes);
}

void emit_transpose(Decoder& decoder, Slot result, Slot value) {
  Instruction op = matrix_instruction(decoder, transpose);
  op.in = {value};
  op.out = {result};
  decoder.emit(op);
}

/// A load has its registers first, and a store its address. `.trans` is a step of its own.
template <Use kUse>
void decode_tiles(Decoder& decoder) {
  Instruction op = matrix_instruction(decoder, move_tiles<kUse>);
  op.addresses = {decoder.address(kUse == Use::kRead ? 1 : 0, decoder.space())};
  std::vector<Slot>& moved = kUse == Use::kRead ? op.out : op.in;
  std::vector<Slot> named;
  for (const auto& item : decoder.items(kUse == Use::kRead ? 0 : 1)) {
    named.push_back(kUse == Use::kRead ? decoder.output(item) : decoder.input(item, kU32));
    moved.push_back(decoder.has("trans") ? decoder.temporary(32) : named.back());
    if (kUse == Use::kWrite && decoder.has("trans"))
      emit_transpose(decoder, moved.back(), named.back());
  }
  if (named.empty() || named.size() > 4) decoder.refuse();
  op.step.cost = static_cast<std::uint32_t>(2 * named.size());
  decoder.emit(op);
  for (std::size_t tile = 0; kUse == Use::kRead && decoder.has("trans") && tile < named.size();
       ++tile)
    emit_transpose(decoder, named[tile], moved[tile]);
}

template <Use kUse>
void decode_fragment(Decoder& decoder) {
  decoder.mode().type = decoder.type();
  decoder.mode().variant = decoder.choice({"a", "b"}) | (decoder.has("col") ? kByColumns : 0);
  Instruction op = matrix_instruction(decoder, move_fragment<kUse>);
  const Fragment fragment = fragment_of(op, decoder.mode());
  const std::size_t registers = decoder.items(kUse == Use::kRead ? 0 : 1).size();
  if (!fragment.is_whole() || registers > 8) decoder.refuse();
  op.controls = {decoder.operand_count() > 2
                     ? decoder.input(2, kU32)
                     : decoder.literal(decoder.has("col") ? fragment.rows : fragment.columns)};
  op.addresses = {decoder.address(kUse == Use::kRead ? 1 : 0, decoder.space())};
  op.layout = fragment_layout(op, decoder.mode(), registers);
  op.step.cost = static_cast<std::uint32_t>(op.layout.size());
  if (kUse == Use::kRead) return decoder.emit(op, 0);
  op.in = decoder.inputs(1, decoder.type().bits == 64 ? kU64 : kU32);
  decoder.emit(op);
}

}  // namespace

Opcodes matrix_memory_opcodes() {
  const std::string tiles = "sync aligned m8n8 x1 x2 x4 trans shared shared::cta b16";
  const std::string fragments =
      "sync aligned row col global shared shared::cta m16n16k16 m32n8k16 m8n32k16 m16n16k8 m8n8k4 "
      "f16 f32 f64 s32";
  return {{"ldmatrix", tiles, decode_tiles<Use::kRead>},
          {"stmatrix", tiles, decode_tiles<Use::kWrite>},
          {"movmatrix", "sync aligned m8n8 trans b16",
           [](Decoder& decoder) {
             emit_transpose(decoder, decoder.output(0), decoder.input(1, kU32));
           }},
          {"wmma.load", fragments + " a b c bf16 tf32 s8 u8", decode_fragment<Use::kRead>},
          {"wmma.store", fragments + " d", decode_fragment<Use::kWrite>}};
}

}  // namespace ptxgate::sim
