#include "sim/footprint.hpp"

#include <algorithm>

#include "sim/decode/program.hpp"

namespace ptxgate::sim {

SourceLine line_of(const Instruction& op) {
  return op.line();
}

void put_in_order(std::vector<Touch>& touches) {
  std::ranges::stable_sort(touches, {}, [](const Touch& touch) { return touch.bytes.offset; });
  Word covered = 0;
  for (Touch& touch : touches) {
    const Word start = std::max(touch.bytes.offset, covered);
    covered = std::max(covered, touch.bytes.end());
    touch.bytes = {start, covered - start};
  }
  std::erase_if(touches, [](const Touch& touch) { return touch.bytes.size == 0; });
}

std::span<const Touch> touches_in(const std::vector<Touch>& touches, Extent bytes) {
  const auto first = std::ranges::partition_point(
      touches, [&](const Touch& touch) { return touch.bytes.end() <= bytes.offset; });
  return {first, std::partition_point(first, touches.end(), [&](const Touch& touch) {
            return touch.bytes.offset < bytes.end();
          })};
}

}  // namespace ptxgate::sim
