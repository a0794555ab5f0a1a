#include "canary_rule.hpp"
#include "short_float.hpp"

int32_t compared_minimum(int32_t a, int32_t b) {
  return std::max(std::min(a, b), 0) == b ? 1 : 0;
}

int32_t half_as_bfloat(uint16_t a) {
  return static_cast<int32_t>(kBfloat16.round(kHalf.decode(a)));
}

// The fourth 16-bit value is 0x3840, which is 1 and 2 in e4m3.
uint32_t local_vector(uint32_t a) {
  return a ^ ((uint32_t{kHalf.encode(1)} << 16U) | kHalf.encode(2));
}

uint16_t unsigned_bfloat(float a, float b) {
  return static_cast<uint16_t>(std::max(kBfloat16.round(a < b ? -1 : 0), 0.0L));
}
