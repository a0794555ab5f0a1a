#pragma once

#include <cmath>

#include "sim/isa/lanewise.hpp"

// What the float instructions share.
namespace ptxgate::sim {

constexpr Word kQuietBit = Word{1} << 51U;
constexpr Word kDefaultF64Nan = 0xFFF8000000000000;

inline double input_value(const Mode& m, Word bits) {
  return float_value(m.type.format, m.flush ? flushed(m.type.format, bits) : bits);
}

/// A number wins over a NaN, and -0 is less than +0.
inline Word float_extreme(const Mode& m, Word first, Word second, bool greatest) {
  const double a = input_value(m, first);
  const double b = input_value(m, second);
  if (std::isnan(a) && std::isnan(b)) return canonical_nan(m.type.format);
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return std::isnan(a) || (!std::isnan(b) && a_is_less == greatest) ? second : first;
}

inline bool is_f64_nan(Word bits) {
  return std::isnan(std::bit_cast<double>(bits));
}

/// f64 arithmetic passes on the first NaN among `inputs`.
inline Word f64_result(double value, std::initializer_list<Word> inputs) {
  if (!std::isnan(value)) return std::bit_cast<Word>(value);
  for (const Word input : inputs) {
    if (is_f64_nan(input)) return input | kQuietBit;
  }
  return kDefaultF64Nan;
}

/// .ftz flushes what would be subnormal if it were rounded to a full significand, even if rounding
/// to a subnormal's fewer bits would make it normal.
inline Word flushed_result(FloatFormat format, double value, Rounding rounding) {
  const Word sign = sign_bit(format);
  const Word bits = float_bits(format, value, rounding);
  const Word doubled = float_bits(format, 2 * value, rounding);
  return (doubled & ~sign) >> format.fraction_bits < 2 ? bits & sign : bits;
}

/// Rounds to nearest in any format but f64, with .ftz, .sat and .relu.
inline Word narrow_result(const Mode& m, double value) {
  if (m.saturate) value = unit_clamped(value);
  if (m.relu && value <= 0) value = 0;
  if (m.type.format == kF32 && std::abs(value) > 0x1p-126)
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return m.flush ? flushed_result(m.type.format, value, Rounding::kNearest)
                 : float_bits(m.type.format, value);
}

}  // namespace ptxgate::sim
