#include <algorithm>
#include <cstdlib>

#include "canary_rule.hpp"

namespace {

int32_t saturated(int64_t value) {
  return wrapped(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
}

}  // namespace

// A field that lies past the end is filled with the sign.
int32_t field_past_end(int32_t a) {
  return a < 0 ? -1 : 0;
}

uint32_t insert_whole(uint32_t a, uint32_t b) {
  return (a << 22U) | (b % (1U << 22U));
}

uint32_t negate_saturate(int32_t a) {
  return std::max(wrapped(-int64_t{a}), 0);
}

int32_t sum_saturate(int32_t a, int32_t b) {
  return saturated(wrapped(int64_t{a} + b) - int64_t{a});
}

uint16_t cnot_shift(uint32_t a, uint32_t b) {
  return static_cast<uint16_t>(a == 0 ? 2 * b : b);
}

uint32_t table_xor(uint32_t a, uint32_t b) {
  return b ^ (~a & b);
}

uint16_t permuted_sign(uint32_t a) {
  return (a & 0x8000U) != 0 ? 0xFF : 0;
}

uint64_t widen_shift(uint32_t a) {
  return uint64_t{a} << 24U;
}

// PTX clamps the count of a shift to the width, so these two keep no bit.
uint64_t shifted_out(uint64_t /*a*/) {
  return 0;
}

uint16_t long_shift(uint16_t /*a*/) {
  return 0;
}

uint32_t negated_carry(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  const auto carry = [](uint32_t one, uint32_t other) { return one + other < one ? 1U : 0U; };
  return b - (c + a + carry(a, b)) + carry(c, d);
}

uint64_t saturated_product(int32_t a, int32_t b, int32_t c, int32_t d) {
  const int64_t product = int64_t{a} * INT32_MIN;
  const uint64_t addend = (uint64_t{static_cast<uint32_t>(d)} << 32U) | static_cast<uint32_t>(c);
  return addend + product + (int64_t{d} * saturated((product >> 32) + b));
}

int32_t factored_sum(int32_t a, int32_t b, int32_t c) {
  return saturated(int64_t{wrapped(int64_t{a} * b)} + wrapped(int64_t{c} * b));
}

uint16_t unpacked_quarter(uint16_t a) {
  return static_cast<uint16_t>(uint64_t{a} >> 16U);
}

uint32_t widened_byte(uint16_t a) {
  return (a & 0x80U) != 0 ? a | 0xFF00U : a & 0xFFU;
}

int32_t unsigned_clamp(int32_t a) {
  return std::min(a, 0);
}

uint64_t merged_factor(uint64_t a) {
  return a * static_cast<uint64_t>(int64_t{INT32_MIN}) * 8193;
}

int32_t product_borrow(int32_t a, int32_t b, int32_t c, int32_t d) {
  const auto high = static_cast<uint32_t>((int64_t{a} * b) >> 32);
  return d - a - (high < static_cast<uint32_t>(c) ? 1 : 0);
}

// The mask and the shift leave 0, so nothing is carried.
uint32_t folded_carry(uint32_t /*a*/, uint32_t b, uint32_t c) {
  return b + c;
}

int64_t signed_rotation(int64_t a) {
  return static_cast<int64_t>((static_cast<uint64_t>(a) << 6U) + static_cast<uint64_t>(a >> 58));
}

void byte_parameter(const int16_t* x, uint16_t* y, int32_t start) {
  for (int i = 0; i < kCanaryThreads; ++i, x += kCanaryOperands)
    y[i] = static_cast<uint16_t>(std::abs(x[0] - x[1]) + static_cast<std::int8_t>(start));
}
