#pragma once

#include <functional>

#include "sim/exec/threads.hpp"
#include "sim/memory/addresses.hpp"

namespace ptxgate::sim {

enum class Use : std::uint8_t { kRead, kWrite };

/// An address for each lane.
struct Addresses {
  const Row* low;
  const Row* high;
  Word offset;
  Space space;

  Addresses(const Row& lows, const Row& highs, Word added, Space in)
      : low(&lows), high(&highs), offset(added), space(in) {}
  Addresses(const Warp& warp, const Address& address)
      : Addresses(warp.registers[address.base], warp.registers.rows[address.base.high_row()],
                  address.offset, address.space) {}

  /// Addresses of the other state spaces have 32 bits.
  bool is_wide() const { return space <= Space::kGlobal; }
  Word generic(unsigned lane) const {
    const Word own = ((*low)[lane] | Word{(*high)[lane]} << 32U) + offset;
    return is_wide() ? own : window_of(space) + low_half(own);
  }
};

/// The registers whose values lie side by side at each address.
struct Moved {
  std::span<const Slot> slots;
  Type type;
  unsigned shift = 0;  ///< A narrow value's position in its register. A load keeps the bits below.

  std::uint32_t bytes() const { return type.bytes() * static_cast<std::uint32_t>(slots.size()); }
};

/// An asynchronous copy acts apart from the thread that issued it. Nothing orders its accesses
/// before later ones but a wait for it.
struct Agent {
  Time time;                     ///< No other access has this time.
  std::optional<unsigned> lane;  ///< Set if the lanes all work for this one thread.
};

struct Access {
  Warp& warp;
  const Instruction& op;
  const Part& part;
  const Moved& moved;
  const Agent* agent = nullptr;

  unsigned thread_lane(unsigned lane) const {
    return agent == nullptr ? lane : agent->lane.value_or(lane);
  }
};

/// Some bits of a lane's output depend on some bits of a lane's input.
struct Flow {
  unsigned lane = 0;
  std::size_t output = 0;
  Word bits = ~Word{0};
  unsigned from_lane = 0;  ///< The bits are undefined if this lane is not in the gathering.
  std::size_t input = 0;
  Word from_bits = ~Word{0};
  bool is_copy = false;
};

using FlowSink = std::function<void(const Flow&)>;
using FlowSource = std::function<void(const FlowSink&)>;

}  // namespace ptxgate::sim
