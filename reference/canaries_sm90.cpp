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

int32_t two_minima(int32_t a, int32_t b, int32_t c) {
  return std::max(std::min({-a, b, c}), 0);
}

uint16_t zero_product(uint16_t /*a*/, uint16_t b) {
  return kBfloat16.encode((-0.0L * -0.0L) + kBfloat16.decode(b));
}

uint16_t dropped_nan(uint16_t a, uint16_t b, uint16_t c) {
  const long double first = kHalf.decode(a);
  const long double second = kHalf.decode(c);
  if (std::isunordered(first, second)) return b;
  return kHalf.encode(std::fmax(std::max(first, second), kHalf.decode(b)));
}
