#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

constexpr int kCanaryThreads = 1024;
constexpr int kCanaryOperands = 4;

/// A rule takes the first few operands of one thread, and gives its result.
template <class Function>
struct Rule;

template <class Out, class In, class... More>
struct Rule<Out (*)(In, More...)> {
  using Operand = In;
  using Result = Out;
  using Places = std::index_sequence_for<In, More...>;
};

template <auto kRule, class Types = Rule<decltype(kRule)>>
void for_each_thread(const typename Types::Operand* x, typename Types::Result* y) {
  [&]<std::size_t... kPlace>(std::index_sequence<kPlace...>) {
    for (int i = 0; i < kCanaryThreads; ++i) y[i] = kRule(x[(kCanaryOperands * i) + kPlace]...);
  }(typename Types::Places());
}

using std::int16_t, std::int32_t, std::int64_t, std::uint16_t, std::uint32_t, std::uint64_t;

/// The low 32 bits, as PTX keeps them when a result overflows.
inline int32_t wrapped(int64_t value) {
  return static_cast<int32_t>(value);
}
