#include "sim/vector/width.hpp"

#include <algorithm>

namespace ptxgate::sim {
namespace {

VectorWidth& chosen_width() {
  static VectorWidth width = widest_vectors();
  return width;
}

}  // namespace

VectorWidth widest_vectors() {
#ifdef __x86_64__
  // Every processor with these also has the rest that Highway uses with them.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return VectorWidth::kLeast;
  const bool has_avx512 = __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return has_avx512 ? VectorWidth::kWidest : VectorWidth::kMedium;
#else
  return VectorWidth::kLeast;
#endif
}

VectorWidth vectors_in_use() {
  return chosen_width();
}

void use_vectors(VectorWidth width) {
  chosen_width() = std::min(width, widest_vectors());
}

}  // namespace ptxgate::sim
