#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/types.hpp"

namespace ptxgate::sim {

struct Access;
struct Instruction;

/// All the global memory that one instruction read, or all that it wrote.
struct InstructionUse {
  std::uint32_t ptx_line = 0;
  bool reads = false;  ///< An atomic both reads and writes.
  bool writes = false;
  std::vector<Extent> bytes;  ///< In no order.
};

/// Notes every access of one core. The race checker's shadows keep only the latest ones.
class AccessLog {
 public:
  /// Takes an access to global memory.
  void note(const Access& access, bool writes);
  void add_to(std::vector<InstructionUse>& uses) const;

 private:
  /// A bit for each byte of a page.
  using PageBits = std::array<Word, 16>;
  using Pages = std::unordered_map<Word, PageBits>;

  std::array<std::unordered_map<const Instruction*, Pages>, 2> used_;  ///< Read, and written.
};

}  // namespace ptxgate::sim
