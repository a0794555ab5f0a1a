#include "sim/access_log.hpp"

#include "sim/exec/access.hpp"
#include "sim/memory/region.hpp"

namespace ptxgate::sim {

void AccessLog::note(const Access& access, bool writes) {
  static_assert(8 * sizeof(PageBits) == kPageBytes);
  const Part& part = access.part;
  PageBits& bits = used_[writes ? 1 : 0][&access.op][part.area->address];
  for (const unsigned lane : Lanes{part.lanes}) {
    const Word end = std::min<Word>(part.offsets[lane] + part.size, kPageBytes);
    for (Word byte = part.offsets[lane]; byte < end; byte = aligned_up(byte + 1, 64))
      bits[byte / 64] |= low_bits(low_half(std::min<Word>(end - byte, 64))) << (byte % 64);
  }
}

void AccessLog::add_to(std::vector<InstructionUse>& uses) const {
  for (const bool writes : {false, true}) {
    for (const auto& [op, pages] : used_[writes ? 1 : 0]) {
      InstructionUse& use = uses.emplace_back(
          InstructionUse{op->location.ptx_line, !writes || op->update != Update::kNone, writes});
      for (const auto& [address, bits] : pages) {
        for (Word byte = 0; byte < kPageBytes;) {
          const Word rest = bits[byte / 64] >> (byte % 64);
          if ((rest & 1U) == 0) {
            byte = rest == 0 ? aligned_up(byte + 1, 64) : byte + std::countr_zero(rest);
            continue;
          }
          if (use.bytes.empty() || use.bytes.back().end() != address + byte)
            use.bytes.push_back({address + byte, 0});
          use.bytes.back().size += std::countr_one(rest);
          byte += std::countr_one(rest);
        }
      }
    }
  }
}

}  // namespace ptxgate::sim
