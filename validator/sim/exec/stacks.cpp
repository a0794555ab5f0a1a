#include <algorithm>

#include "sim/exec/threads.hpp"

namespace ptxgate::sim {

void Stacks::widen(std::uint32_t wider) {
  const auto widened = [&](const auto& old) {
    std::remove_cvref_t<decltype(old)> fresh(std::size_t{wider} * kLanes);
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      std::copy_n(old.data() + (lane * stride), stride, fresh.data() + (lane * wider));
    return fresh;
  };
  bytes = widened(bytes);
  unset = widened(unset);
  Origins moved;
  for (const auto& [word, origin] : area.origins)
    moved[(word / (stride / 4) * (wider / 4)) + (word % (stride / 4))] = origin;
  area.origins = std::move(moved);
  area.bytes = bytes.data();
  area.unset = unset.data();
  stride = wider;
}

}  // namespace ptxgate::sim
