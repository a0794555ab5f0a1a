#pragma once

#include <cfenv>

#include "sim/isa/families.hpp"
#include "sim/memory/addresses.hpp"

namespace ptxgate::sim {

/// One lane's inputs. Those that the instruction does not have are zero.
struct Inputs {
  Word a;
  Word b;
  Word c;
  Word d;
};

using LaneFunction = Word (*)(const Mode&, Inputs);

template <LaneFunction kFunction>
void lanewise(const Mode& given, const std::array<Values, kMostInputs>& inputs, Values& results,
              Mask lanes) {
  const Mode mode = given;
  const auto& [a, b, c, d] = inputs;
  for (const unsigned lane : Lanes{lanes})
    results[lane] = kFunction(mode, {a[lane], b[lane], c[lane], d[lane]});
}

/// Applies a function to each element of a packed type.
template <LaneFunction kFunction>
Word elementwise(const Mode& mode, Inputs x) {
  const Type type = mode.type;
  if (type.count == 1) return kFunction(mode, x);
  Word packed = 0;
  for (unsigned index = 0; index < type.count; ++index) {
    const Inputs own{type.element(x.a, index), type.element(x.b, index), type.element(x.c, index)};
    packed |= type.element(kFunction(mode, own), 0) << (index * type.bits);
  }
  return packed;
}

/// Runs `kCompute` with the host rounding as the instruction says.
template <Instruction::Compute kCompute>
void with_host_rounding(const Mode& mode, const std::array<Values, kMostInputs>& inputs,
                        Values& results, Mask lanes) {
  constexpr std::array kModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const bool directed = mode.rounding != Rounding::kNearest;
  if (directed) std::fesetround(kModes.at(static_cast<std::size_t>(mode.rounding)));
  kCompute(mode, inputs, results, lanes);
  if (directed) std::fesetround(FE_TONEAREST);
}

/// Decodes `op d, a, ...` where all `kInputs` inputs have the statement's one type.
template <LaneFunction kFunction, std::size_t kInputs, Spread kSpread = Spread::kWhole>
void uniform(Decoder& decoder) {
  decoder.simple(lanewise<kFunction>, std::vector(kInputs, decoder.type()), kSpread);
}

inline Word copied(const Mode& /*mode*/, Inputs x) {
  return x.a;
}
inline Word inverted(const Mode& /*mode*/, Inputs x) {
  return ~x.a;
}
inline Word plain_sum(const Mode& /*mode*/, Inputs x) {
  return x.a + x.b;
}
inline Word both(const Mode& /*mode*/, Inputs x) {
  return x.a & x.b;
}
inline Word either(const Mode& /*mode*/, Inputs x) {
  return x.a | x.b;
}
inline Word differing(const Mode& /*mode*/, Inputs x) {
  return x.a ^ x.b;
}

}  // namespace ptxgate::sim
