#pragma once

#include "sim/decode/decoder.hpp"

// Each file of this folder says what one family of instructions does, and how it is decoded.
namespace ptxgate::sim {

Opcodes integer_opcodes();
Opcodes packed_opcodes();
Opcodes video_opcodes();
Opcodes bit_opcodes();
Opcodes float_opcodes();
Opcodes approximate_opcodes();
Opcodes comparison_opcodes();
Opcodes conversion_opcodes();
Opcodes move_opcodes();
Opcodes memory_opcodes();
Opcodes atomic_opcodes();
Opcodes async_copy_opcodes();
Opcodes control_opcodes();
Opcodes barrier_opcodes();
Opcodes mbarrier_opcodes();
Opcodes warp_opcodes();
Opcodes matrix_opcodes();

inline constexpr std::array kFamilies{
    integer_opcodes,    packed_opcodes,     bit_opcodes,     float_opcodes,    approximate_opcodes,
    comparison_opcodes, conversion_opcodes, move_opcodes,    memory_opcodes,   atomic_opcodes,
    async_copy_opcodes, control_opcodes,    barrier_opcodes, mbarrier_opcodes, warp_opcodes,
    matrix_opcodes,     video_opcodes};

/// Loads the parameters that a function takes in registers.
void decode_prologue(Decoder& decoder);

/// These emit a load or a store of one register, for the decoders of other families.
void emit_load(Decoder& decoder, const Address& address, Names::Register into);
void emit_store(Decoder& decoder, const Address& address, Names::Register from);

/// Sets an access's strength and scope from its modifiers.
void read_ordering(const Decoder& decoder, Instruction& instruction);

/// The sum of two floats, as `add` and the atomics compute it.
Word float_sum(const Mode& mode, Word a, Word b);

/// Tells an mbarrier that the bytes of a pending copy have arrived.
void complete_transaction(Machine& machine, Warp& warp, const Instruction& op, unsigned lane,
                          const Address& barrier, Word bytes);

/// Finishes all of a thread's cp.async copies but those of the newest `groups_left` groups.
void finish_copies(Machine& machine, Warp& warp, unsigned lane, std::optional<Word> groups_left);

}  // namespace ptxgate::sim
