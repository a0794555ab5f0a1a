#include <bit>

#include "canary_rule.hpp"
#include "short_float.hpp"

float unsigned_abs(int32_t a) {
  return static_cast<float>(std::abs(int64_t{a}));
}

int32_t abs_of_nan(float a) {
  return -0.5F < std::abs(a) ? 1 : 0;
}

int16_t convert_saturate(float a) {
  return static_cast<int16_t>(std::clamp<float>(a, 0, INT16_MAX));
}

uint32_t dropped_rounding(float a) {
  return static_cast<uint32_t>(std::nearbyint(a));
}

int32_t flushed_truncation(float a) {
  return static_cast<int32_t>(a);
}

// The constant is flushed to -0, which is then the minimum.
float unflushed_minimum(float a, float b, float c) {
  return c - std::min(-0.0F, std::clamp(a + b, 0.0F, 1.0F));
}

float saturated_twice(uint64_t a) {
  const auto value = std::bit_cast<float>(static_cast<uint32_t>(std::min<uint64_t>(a, UINT32_MAX)));
  return value > 0 ? std::min(value, 1.0F) : 0;
}

int16_t cnot_as_double(uint64_t a) {
  return static_cast<int16_t>(std::bit_cast<double>(uint64_t{a != 0}));
}

uint32_t guarded_half(uint16_t a, uint16_t b, uint16_t c, uint16_t d) {
  const long double second = d < 0x8000 ? kHalf.round(d) : kHalf.decode(b);
  return kHalf.encode(kHalf.decode(a) + kHalf.decode(b)) |
         (uint32_t{kHalf.encode(kHalf.decode(c) + second)} << 16U);
}

uint32_t selected_zero(int32_t a) {
  return std::bit_cast<uint32_t>(a < 0 ? -1.0F : -0.0F);
}

// 0 equals its negation, and 1 does not.
float moved_flush(float a, float b) {
  return a == b ? 0 : 1;
}
