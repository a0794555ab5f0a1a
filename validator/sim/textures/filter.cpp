#include <cmath>

#include "sim/finding.hpp"
#include "sim/textures/channels.hpp"

namespace ptxgate::sim {
namespace {

/// A filtered integer has 16 bits.
void filter_normalised(const Channel& channel, const TapGroups& taps, std::span<const Row> texels,
                       Row& results) {
  Row sums{};
  for (unsigned tap = 0; tap < taps.all.size(); ++tap) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      sums[lane] += taps.all[tap].weight[lane] * texels[tap][lane];
  }
  const std::int32_t one = channel.type.is_signed ? 0x7FFF : 0xFFFF;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    auto sum = static_cast<std::int32_t>(sums[lane]);
    if (channel.type.bits == 16) {
      sum = (sum + 128) >> 8;
    } else {
      sum += channel.type.is_signed ? (((sum >> 4) * 257) + 1024) >> 11 : (sum + 128) >> 8;
    }
    results[lane] = std::bit_cast<std::uint32_t>(static_cast<float>(std::max(sum, -one)) /
                                                 static_cast<float>(one));
  }
}

double two_to_the(int exponent) {
  return std::bit_cast<double>(static_cast<Word>(exponent + 1023) << 52U);
}

struct FilterInput {
  float value;
  int exponent;
};

// How the filter takes each kind of float. Its result has `kFractionBits`, and it keeps
// `kAlignedBits` below the greatest exponent of the texels that it adds at once.

struct FloatFilter {
  static constexpr int kFractionBits = 23;
  static constexpr int kAlignedBits = 27;
  static constexpr int kLeastExponent = -126;

  static FilterInput input(std::uint32_t bits) {
    const auto exponent = static_cast<int>(bits >> 23U & 0xFFU);
    return {std::bit_cast<float>(exponent == 0 ? bits & 0x80000000U : bits), exponent - 127};
  }
};

struct HalfFilter {
  static constexpr int kFractionBits = 10;
  static constexpr int kAlignedBits = 14;
  static constexpr int kLeastExponent = -14;

  static FilterInput input(std::uint32_t bits) {
    return {widened_half(bits), static_cast<int>(bits >> 10U & 0x1FU) - 15};
  }
};

struct SrgbFilter : HalfFilter {
  static constexpr int kAlignedBits = 7;

  static FilterInput input(std::uint32_t bits) {
    const auto [value, exponent] = srgb_values()[bits % 256];
    return {value, exponent};
  }
};

/// Halfway cases go away from zero. An f32 has no subnormals here, and a half does.
template <class Filter>
float rounded_sum(double sum) {
  constexpr bool kIsHalf = Filter::kFractionBits == 10;
  int exponent = static_cast<int>(std::bit_cast<Word>(sum) >> 52U & 0x7FFU) - 1023;
  exponent = std::max(exponent, Filter::kLeastExponent - (kIsHalf ? 0 : 1)) - Filter::kFractionBits;
  const auto halves = static_cast<std::int64_t>(std::abs(sum) * two_to_the(1 - exponent));
  const double size = static_cast<double>((halves + 1) >> 1) * two_to_the(exponent);
  return static_cast<float>(std::copysign(size < 0x1p-126 ? 0 : size, sum));
}

/// Each slice is added in fixed point.
template <class Filter>
std::uint32_t filter_floats(const TapGroups& taps, std::span<const Row> texels, unsigned lane) {
  const unsigned slice = taps.slice;
  double sum = 0;
  int sum_exponent = Filter::kLeastExponent;
  double specials = -0.0;  // The sum of the infinities, NaNs and zeros.
  for (unsigned first = 0; first < taps.all.size(); first += slice) {
    std::array<float, 4> values{};
    int exponent = Filter::kLeastExponent;
    for (unsigned index = 0; index < slice; ++index) {
      const Tap& tap = taps.all[first + index];
      if (!has_lane(tap.lanes, lane)) continue;
      const FilterInput input = Filter::input(texels[first + index][lane]);
      specials += std::isnormal(input.value) ? 0 : input.value;
      if (tap.weight[lane] == 0 || !std::isfinite(input.value)) continue;
      values[index] = input.value;
      exponent = std::max(exponent, input.exponent);
    }
    const double scale = two_to_the(Filter::kAlignedBits - exponent);
    std::int64_t whole = 0;
    for (unsigned index = 0; index < slice; ++index)
      whole +=
          static_cast<std::int64_t>(values[index] * scale) * taps.all[first + index].weight[lane];
    const double part = static_cast<double>(whole) * two_to_the(exponent - Filter::kAlignedBits);
    // The exponent of the running sum moves in steps of 4.
    sum_exponent = std::max(sum_exponent, (exponent + 3) & ~3);
    const double unit = two_to_the(sum_exponent - Filter::kAlignedBits - 3);
    sum = first == 0 ? part : (std::floor(sum / unit) + std::floor(part / unit)) * unit;
  }
  if (std::isnan(specials)) return 0x7FFFFFFFU << (23 - Filter::kFractionBits) & 0x7FFFFFFFU;
  return std::bit_cast<std::uint32_t>(sum == 0 || std::isinf(specials)
                                          ? static_cast<float>(specials)
                                          : rounded_sum<Filter>(sum / kWholeWeight));
}

template <class Filter>
void filter_lanes(const TapGroups& taps, std::span<const Row> texels, Mask lanes, Row& results) {
  for (const unsigned lane : Lanes{lanes})
    results[lane] = filter_floats<Filter>(taps, texels, lane);
}

}  // namespace

void filter_texels(const Channel& channel, const TapGroups& taps, std::span<const Row> texels,
                   Mask lanes, Row& results) {
  switch (channel.kind) {
    case Channel::Kind::kNormalised: return filter_normalised(channel, taps, texels, results);
    case Channel::Kind::kSrgb: return filter_lanes<SrgbFilter>(taps, texels, lanes, results);
    case Channel::Kind::kHalf: return filter_lanes<HalfFilter>(taps, texels, lanes, results);
    case Channel::Kind::kFloat: return filter_lanes<FloatFilter>(taps, texels, lanes, results);
    case Channel::Kind::kInteger:
      if (taps.all.size() > 1) unsupported("the filtering of texels that are read as integers");
      results = texels[0];
  }
}

}  // namespace ptxgate::sim
