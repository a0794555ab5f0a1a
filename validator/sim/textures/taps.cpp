#include "sim/textures/taps.hpp"

#include <cmath>

namespace ptxgate::sim {
namespace {

using Edge = Sampling::Edge;
using TexelIndices = std::array<std::int32_t, kLanes>;

/// Along one axis: the texels on each side of a coordinate, and the weight of the second.
struct AxisCell {
  std::array<TexelIndices, 2> sides;
  Row fraction;
};

/// Brings a coordinate within a few widths of the texture, and gives it in 512ths of a texel.
std::int32_t fixed_coordinate(float coordinate, std::int32_t size, Edge edge, bool is_normalised) {
  double place = std::isnan(coordinate) ? 0 : coordinate;
  if (edge == Edge::kWrap || edge == Edge::kMirror)
    place = std::isinf(place) ? 0 : place - (2 * std::floor(place / 2));
  constexpr double kFarOutside = 1 << 20;
  place = std::clamp(is_normalised ? place * size : place, -kFarOutside, kFarOutside) * 512;
  const auto whole = static_cast<std::int32_t>(place);
  return whole - (place < whole ? 1 : 0);
}

/// With a border, an index stays outside.
void bring_inside(TexelIndices& indices, std::int32_t size, Edge edge) {
  if (edge == Edge::kBorder) return;
  if (edge == Edge::kClamp) {
    for (std::int32_t& index : indices) index = std::max(std::min(index, size - 1), 0);
    return;
  }
  const std::int32_t period = edge == Edge::kWrap ? size : 2 * size;
  for (std::int32_t& index : indices) {
    if (index < 0 || index >= period) index %= period;
    if (index < 0) index += period;
    if (index >= size) index = period - 1 - index;
  }
}

class TapFinder {
 public:
  TapFinder(const Texture& texture, const Lookup& lookup, Mask lanes)
      : texture_(texture),
        lookup_(lookup),
        place_(lookup.place),
        axes_(is_cube(lookup.geometry) ? 2 : coordinates_in(lookup.geometry)),
        is_linear_(lookup.gathers ||
                   (!lookup.is_indexed && texture.resource != Texture::Resource::kLinear &&
                    texture.sampling.filter == Sampling::Filter::kLinear)) {
    const bool has_faces = is_cube(lookup.geometry);
    const auto last = static_cast<std::uint32_t>(
        std::max<Word>(texture.shape.layers() / (has_faces ? 6 : 1), 1) - 1);
    for (unsigned lane = 0; lane < kLanes; ++lane)
      layers_[lane] = static_cast<std::int32_t>(std::min((*place_[3])[lane], last));
    if (has_faces) choose_faces(lanes);
  }

  unsigned corners() const { return is_linear_ ? 1U << axes_ : 1; }

  /// Fills in these lanes of a level's taps. Their weights add up to `share`.
  void find(unsigned level, const Row& share, Mask lanes, std::span<Tap> taps) const {
    const TexelGrid grid(texture_, level);
    std::array<AxisCell, 3> cells;
    for (unsigned axis = 0; axis < axes_; ++axis) find_cell(axis, grid.sizes[axis], cells[axis]);
    for (unsigned corner = 0; corner < corners(); ++corner) {
      std::array<TexelIndices, 3> texel{TexelIndices{}, TexelIndices{}, layers_};
      for (unsigned axis = 0; axis < axes_; ++axis)
        texel[axis] = cells[axis].sides[corner >> axis & 1U];
      if (is_seamless()) cross_seams(texel, grid.sizes[0], lanes);
      place_tap(grid, texel, lanes, taps[corner]);
    }
    weigh(cells, share, lanes, taps);
  }

 private:
  void choose_faces(Mask lanes) {
    on_face_ = {};
    for (const unsigned lane : Lanes{lanes}) {
      const auto [face, x, y] = face_point(
          {float_in(place_[0], lane), float_in(place_[1], lane), float_in(place_[2], lane)});
      layers_[lane] = (6 * layers_[lane]) + face;
      on_face_[0][lane] = std::bit_cast<std::uint32_t>(x);
      on_face_[1][lane] = std::bit_cast<std::uint32_t>(y);
    }
    place_ = {on_face_.data(), &on_face_[1]};
  }

  bool has(std::uint32_t flag) const { return (texture_.sampling.flags & flag) != 0; }
  bool is_normalised() const { return has(Sampling::kNormalised) || is_cube(lookup_.geometry); }
  bool is_seamless() const { return has(Sampling::kSeamless) && is_cube(lookup_.geometry); }

  Edge edge_of(unsigned axis) const {
    if (is_seamless()) return is_linear_ ? Edge::kBorder : Edge::kClamp;
    if (texture_.resource == Texture::Resource::kLinear) return Edge::kBorder;
    const Edge edge = texture_.sampling.edges[axis];
    return edge == Edge::kBorder || (is_normalised() && !lookup_.is_indexed) ? edge : Edge::kClamp;
  }

  void find_cell(unsigned axis, std::int32_t size, AxisCell& cell) const {
    const Edge edge = edge_of(axis);
    const Row& offsets = *lookup_.offsets[axis];
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      std::uint32_t index = (*place_[axis])[lane];
      if (!lookup_.is_indexed) {
        std::int32_t fixed =
            fixed_coordinate(float_in(place_[axis], lane), size, edge, is_normalised());
        fixed = (is_linear_ ? fixed + 1 - 256 : fixed) >> 1;
        index = fixed >> kWeightBits;
        cell.fraction[lane] = fixed % kWholeWeight;
      }
      index += low_half(sign_extended(offsets[lane], 4));
      cell.sides[0][lane] = static_cast<std::int32_t>(index);
      cell.sides[1][lane] = static_cast<std::int32_t>(index + 1);
    }
    bring_inside(cell.sides[0], size, edge);
    if (is_linear_) bring_inside(cell.sides[1], size, edge);
  }

  static void cross_seams(std::array<TexelIndices, 3>& texel, std::int32_t size, Mask lanes) {
    for (const unsigned lane : Lanes{lanes}) {
      auto& [xs, ys, faces] = texel;
      const std::int32_t x = std::clamp(xs[lane], -1, size);
      const bool is_beside = x < 0 || x == size;
      const std::int32_t y =
          is_beside ? std::clamp(ys[lane], 0, size - 1) : std::clamp(ys[lane], -1, size);
      if (!is_beside && y >= 0 && y < size) continue;
      const auto next = across_seam({x, y, faces[lane] % 6}, size);
      xs[lane] = next[0];
      ys[lane] = next[1];
      faces[lane] += next[2] - (faces[lane] % 6);
    }
  }

  static void place_tap(const TexelGrid& grid, const std::array<TexelIndices, 3>& texel, Mask lanes,
                        Tap& tap) {
    for_each_lane(lanes, [&](unsigned lane) {
      Word address = grid.start;
      bool is_outside = false;
      for (unsigned axis = 0; axis < 3; ++axis) {
        const auto index = static_cast<std::uint32_t>(texel[axis][lane]);
        is_outside |= index >= static_cast<std::uint32_t>(grid.sizes[axis]);
        address += index * grid.strides[axis];
      }
      tap.low[lane] = low_half(address);
      tap.high[lane] = high_half(address);
      tap.outside |= Mask{is_outside} << lane;
    });
  }

  void weigh(const std::array<AxisCell, 3>& cells, const Row& share, Mask lanes,
             std::span<Tap> taps) const {
    if (!is_linear_ || lookup_.gathers) {
      for (Tap& tap : taps) {
        for_each_lane(lanes, [&](unsigned lane) { tap.weight[lane] = share[lane]; });
        tap.lanes |= lanes;
      }
      return;
    }
    for (const unsigned lane : Lanes{lanes}) {
      std::array<std::uint32_t, 8> weights{share[lane]};
      for (unsigned axis = 0; axis < axes_; ++axis) {
        for (unsigned corner = 0; corner < 1U << axis; ++corner) {
          const std::uint32_t far = ((weights[corner] * cells[axis].fraction[lane]) + 128) >> 8U;
          weights[corner + (1U << axis)] = far;
          weights[corner] -= far;
        }
      }
      for (unsigned corner = 0; corner < taps.size(); ++corner) {
        taps[corner].weight[lane] = weights[corner];
        taps[corner].lanes |= Mask{weights[corner] != 0} << lane;
      }
    }
  }

  const Texture& texture_;
  const Lookup& lookup_;
  std::array<const Row*, 4> place_;
  unsigned axes_;
  bool is_linear_;
  TexelIndices layers_;
  std::array<Row, 2> on_face_;
};

}  // namespace

void find_taps(const Texture& texture, const Lookup& lookup, Mask lanes, Taps& taps) {
  const TapFinder finder(texture, lookup, lanes);
  Row levels{};
  Mask between = 0;
  for (const unsigned lane : Lanes{texture.levels > 1 && !lookup.gathers ? lanes : 0}) {
    levels[lane] = level_of(texture, lookup, lane);
    between |= Mask{levels[lane] % kWholeWeight != 0} << lane;
  }
  taps.count = 0;
  for (unsigned step = 0; step < (between == 0 ? 1U : 2U); ++step) {
    const auto own = std::span(taps.all).subspan(taps.count, finder.corners());
    taps.count += finder.corners();
    std::ranges::fill(own, Tap{});
    Row share;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      share[lane] =
          step == 0 ? kWholeWeight - (levels[lane] % kWholeWeight) : levels[lane] % kWholeWeight;
    if (texture.levels == 1) return finder.find(0, share, lanes, own);
    for_each_alike(
        step == 0 ? lanes : between, [&](unsigned lane) { return levels[lane] / kWholeWeight; },
        [&](unsigned level, Mask alike) { finder.find(level + step, share, alike, own); });
  }
}

}  // namespace ptxgate::sim
