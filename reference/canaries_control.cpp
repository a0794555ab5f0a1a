#include "canary_rule.hpp"

uint16_t true_guard(uint32_t /*a*/, uint32_t b) {
  return b & 0xFFU;
}

int32_t shared_predicate(int32_t a, int32_t b, int32_t c) {
  if (a >= 0 || b >= 0) return 0;
  return c < 0 ? 0x20001 : 1;
}

uint64_t looped_predicate(int32_t a, int32_t b, int32_t c, int32_t d) {
  bool toggled = false;
  for (int outer = 0; outer < 2 && c != 2 && !toggled; ++outer) {
    for (int inner = 0; inner < (d == 2 ? 1 : 6); ++inner) toggled = a == b && !toggled;
  }
  return toggled ? 1 : 0;
}

int32_t compared_mask(int32_t a, int32_t b, int32_t c) {
  const int32_t mask = a == b ? -1 : 0;
  return mask == 1 ? 7 : c;
}

int32_t set_of_set(int32_t a, int32_t b, int32_t c, int32_t d) {
  return (a != b || c == 0) && d != 0 ? -1 : 0;
}

int32_t negated_abs(int64_t a) {
  return (a < 0 ? a : -a) < -1914491619209497142 ? 1 : 0;
}

float false_guard(int32_t a, int32_t b, int32_t c) {
  if (c == 2) return 2;
  return a == b ? 1 : 0;
}

int32_t signed_branches(int32_t a, int32_t b, int32_t c, int32_t d) {
  const bool stores = static_cast<uint32_t>(a) >= static_cast<uint32_t>(b) && a >= b;
  return (d << 16) | (stores ? c & 0xFFFF : 0);
}

int32_t unrolled_loop(int32_t a, int32_t b, int32_t c, int32_t d) {
  return wrapped(c + ((d < 0 ? 5 : 1) * ((int64_t{a} * b) >> 32)));
}

// Lane 4 holds a part of row 1, which was column 1: the upper half of every lane's value.
uint32_t uniform_transpose(uint32_t a) {
  return a ^ 0x12341234U;
}
