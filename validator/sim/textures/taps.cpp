#include "sim/textures/taps.hpp"

#include <utility>

#include "sim/finding.hpp"
#include "sim/textures/axes.hpp"
#include "sim/textures/cubemaps.hpp"
#include "sim/vector/unit.hpp"

namespace ptxgate::sim {
namespace {

/// x, y, and the slice, layer or face.
using TexelPlaces = std::array<TexelIndices, 3>;
using AxisCells = std::array<AxisCell, 3>;

/// Integer coordinates ignore the sampling state. With a level they are clamped, and with none they
/// read zeros outside the texture.
bool is_plain_fetch(const Lookup& lookup) {
  return lookup.is_indexed && lookup.level_from == LevelFrom::kNothing;
}

std::uint32_t weight_product(std::uint32_t weight, std::uint32_t fraction) {
  return ((weight * fraction) + (kWholeWeight / 2)) >> kWeightBits;
}

/// Divides `share` among the corners of a square, or the ends of a line.
void weigh_slice(const Row& share, const Row& along_x, const Row& along_y, Mask lanes,
                 std::span<Tap> taps) {
  std::array<Row, 4> weights;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const std::uint32_t right = weight_product(share[lane], along_x[lane]);
    const std::uint32_t left = share[lane] - right;
    weights[0][lane] = weight_product(left, kWholeWeight - along_y[lane]);
    weights[3][lane] = weight_product(right, along_y[lane]);
    weights[1][lane] = right - weights[3][lane];
    weights[2][lane] = left - weights[0][lane];
  }
  for (unsigned corner = 0; corner < taps.size(); ++corner)
    vector_unit().blend(weights[corner], lanes, taps[corner].weight);
}

void place_tap(const TexelGrid& grid, const TexelPlaces& texel, Mask lanes, Tap& tap) {
  const auto [width, height, depth] = std::bit_cast<std::array<std::uint32_t, 3>>(grid.sizes);
  Row low;
  Row high;
  Row is_inside;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const std::uint32_t x = texel[0][lane];
    const std::uint32_t y = texel[1][lane];
    const std::uint32_t z = texel[2][lane];
    const Word address = grid.address_of(x * grid.texel_bytes, y, z);
    low[lane] = low_half(address);
    high[lane] = high_half(address);
    is_inside[lane] = Mask{x < width} & Mask{y < height} & Mask{z < depth};
  }
  const VectorUnit& unit = vector_unit();
  unit.blend(low, lanes, tap.low);
  unit.blend(high, lanes, tap.high);
  tap.lanes |= lanes;
  tap.outside |= lanes & unit.lanes_equal(is_inside, 0);
}

/// Leaves the texels that lie beyond a corner of the cube outside.
void cross_seams(TexelPlaces& texel, std::int32_t size, Mask lanes) {
  auto& [xs, ys, faces] = texel;
  for (const unsigned lane : Lanes{lanes}) {
    if ((xs[lane] < 0 || xs[lane] >= size) == (ys[lane] < 0 || ys[lane] >= size)) continue;
    const auto [x, y, face] = across_seam({xs[lane], ys[lane], faces[lane] % kFaces}, size);
    xs[lane] = x;
    ys[lane] = y;
    faces[lane] += face - (faces[lane] % kFaces);
  }
}

/// Three texels meet at a corner of a cube. They share the weight of the fourth.
void share_missing_corners(std::span<Tap> taps, Mask lanes) {
  for (unsigned corner = 0; corner < taps.size(); ++corner) {
    const Mask missing = taps[corner].outside & lanes;
    for (const unsigned lane : Lanes{missing}) {
      const std::uint32_t weight = std::exchange(taps[corner].weight[lane], 0);
      const std::uint32_t third = (weight + 1) / 3;
      taps[corner ^ 1U].weight[lane] += third;
      taps[corner ^ 2U].weight[lane] += third;
      taps[corner ^ 3U].weight[lane] += weight - (2 * third);
    }
    taps[corner].lanes &= ~missing;
    taps[corner].outside &= ~missing;
  }
}

class TapFinder {
 public:
  TapFinder(const Texture& texture, const Lookup& lookup, Mask lanes)
      : texture_(texture),
        lookup_(lookup),
        place_(lookup.place),
        is_linear_(lookup.gathers ||
                   (!lookup.is_indexed && texture.sampling.filter == Sampling::Filter::kLinear)),
        axes_(count_axes()) {
    const bool has_faces = is_cube(lookup.geometry);
    const auto last =
        low_half(std::max<Word>(texture.shape.layers() / (has_faces ? kFaces : 1), 1) - 1);
    const std::uint32_t limit = is_plain_fetch(lookup) ? last + 1 : last;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      layers_[lane] = static_cast<std::int32_t>(std::min((*place_[3])[lane], limit));
    if (has_faces) choose_faces(lanes);
  }

  unsigned corners() const { return is_linear_ ? 1U << axes_ : 1; }

  /// Fills in these lanes of a level's taps. Their weights add up to `share`.
  void find(unsigned level, const Row& share, Mask lanes, std::span<Tap> taps) const {
    const TexelGrid grid(texture_, level);
    AxisCells cells;
    std::array between{kAllLanes, kAllLanes, kAllLanes};
    for (unsigned axis = 0; axis < axes_; ++axis) {
      find_cell({grid.sizes[axis], edge_of(axis), lookup_.is_indexed, normalised_bits(grid, axis),
                 is_linear_, lookup_.gathers ? 6U : 4U},
                *place_[axis], *lookup_.offsets[axis], cells[axis]);
      if (is_linear_ && !lookup_.gathers)
        between[axis] = ~vector_unit().lanes_equal(cells[axis].fraction, 0);
    }
    TexelPlaces texel{TexelIndices{}, TexelIndices{}, layers_};
    for (unsigned corner = 0; corner < taps.size(); ++corner) {
      Mask readers = lanes;
      for (unsigned axis = 0; axis < axes_; ++axis) {
        texel[axis] = cells[axis].sides[corner >> axis & 1U];
        if ((corner >> axis & 1U) != 0) readers &= between[axis];
      }
      if (is_seamless()) cross_seams(texel, grid.sizes[0], readers);
      place_tap(grid, texel, readers, taps[corner]);
      if (is_seamless()) texel[2] = layers_;
    }
    weigh(cells, share, lanes, taps);
    if (!is_seamless()) return;
    if (lookup_.gathers && std::ranges::any_of(taps, &Tap::outside))
      unsupported("tld4 at a corner of a seamless cubemap");
    share_missing_corners(taps, lanes);
  }

 private:
  /// A line is a square's row at y = 0, where a filter reaches into the border above it.
  unsigned count_axes() const {
    if (lookup_.geometry == Geometry::k3d) return 3;
    if (lookup_.geometry == Geometry::kLines) return 1;
    if (lookup_.geometry != Geometry::k1d) return 2;
    return is_linear_ && (texture_.shape.height > 1 || edge_of(1) == Sampling::Edge::kBorder) ? 2
                                                                                              : 1;
  }

  void choose_faces(Mask lanes) {
    on_face_ = {};
    for (const unsigned lane : Lanes{lanes}) {
      const auto [face, x, y] = face_point(
          {float_in(place_[0], lane), float_in(place_[1], lane), float_in(place_[2], lane)});
      layers_[lane] = (kFaces * layers_[lane]) + face;
      on_face_[0][lane] = std::bit_cast<std::uint32_t>(x);
      on_face_[1][lane] = std::bit_cast<std::uint32_t>(y);
    }
    place_ = {on_face_.data(), &on_face_[1]};
  }

  bool is_normalised() const {
    return (texture_.sampling.flags & Sampling::kNormalised) != 0 || is_cube(lookup_.geometry) ||
           texture_.resource == Texture::Resource::kMipmap;
  }

  unsigned normalised_bits(const TexelGrid& grid, unsigned axis) const {
    if (!is_normalised()) return 0;
    const std::int32_t longest = axis == 2 ? grid.sizes[2] : std::ranges::max(grid.sizes);
    if (longest <= 8192) return 21;
    return longest <= (texture_.resource == Texture::Resource::kMipmap ? 16384 : 65536) ? 22 : 23;
  }

  bool is_seamless() const {
    return (texture_.sampling.flags & Sampling::kSeamless) != 0 && is_cube(lookup_.geometry);
  }

  Sampling::Edge edge_of(unsigned axis) const {
    using enum Sampling::Edge;
    if (is_seamless()) return is_linear_ ? kBorder : kClamp;
    if (lookup_.is_indexed) return is_plain_fetch(lookup_) ? kBorder : kClamp;
    const Sampling::Edge edge = texture_.sampling.edges[axis];
    return edge == kBorder || is_normalised() ? edge : kClamp;
  }

  void weigh(const AxisCells& cells, const Row& share, Mask lanes, std::span<Tap> taps) const {
    if (!is_linear_ || lookup_.gathers) {
      for (Tap& tap : taps) vector_unit().blend(share, lanes, tap.weight);
      return;
    }
    const Row along_y = axes_ == 1 ? Row{} : cells[1].fraction;
    if (axes_ < 3) return weigh_slice(share, cells[0].fraction, along_y, lanes, taps);
    Row near;
    Row far;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      near[lane] = weight_product(share[lane], kWholeWeight - cells[2].fraction[lane]);
      far[lane] = share[lane] - near[lane];
    }
    weigh_slice(near, cells[0].fraction, along_y, lanes, taps.first(4));
    weigh_slice(far, cells[0].fraction, along_y, lanes, taps.last(4));
  }

  const Texture& texture_;
  const Lookup& lookup_;
  std::array<const Row*, 4> place_;
  bool is_linear_;
  unsigned axes_;
  TexelIndices layers_;
  std::array<Row, 2> on_face_;
};

/// Returns the lanes that name a level which the texture has.
Mask find_levels(const Texture& texture, const Lookup& lookup, Mask lanes, Row& levels) {
  levels = {};
  if (lookup.level_from == LevelFrom::kGradients && texture.sampling.anisotropy > 1)
    unsupported("anisotropic filtering");
  if (lookup.is_indexed) {
    for (const unsigned lane : Lanes{lookup.level_from == LevelFrom::kOperand ? lanes : 0}) {
      const std::uint32_t level = (*lookup.slopes[0])[lane];
      levels[lane] = level * kWholeWeight;
      if (level >= texture.levels) lanes &= ~lane_bit(lane);
    }
  } else if (texture.levels > 1 && !lookup.gathers) {
    for (const unsigned lane : Lanes{lanes}) levels[lane] = level_of(texture, lookup, lane);
  }
  return lanes;
}

}  // namespace

bool can_look_up(const Texture& texture, const Lookup& lookup) {
  if (texture.resource == Texture::Resource::kLinear)
    return lookup.geometry == Geometry::k1d && lookup.is_indexed;
  const auto family = [&](Geometry geometry) {
    if (geometry == Geometry::k1d && lookup.is_indexed) return Geometry::kLines;
    if (geometry == Geometry::k1d || geometry == Geometry::kLayers) return Geometry::k2d;
    return is_cube(geometry) ? Geometry::kCube : geometry;
  };
  const Geometry own = geometry_of(texture.shape);
  return family(lookup.geometry) == family(own == Geometry::k1d ? Geometry::k2d : own);
}

void find_taps(const Texture& texture, const Lookup& lookup, Mask lanes, Taps& taps) {
  const TapFinder finder(texture, lookup, lanes);
  Row levels;
  const Mask readers =
      find_levels(texture, lookup,
                  texture.shape.width != 0 && can_look_up(texture, lookup) ? lanes : 0, levels);
  const bool mixes_levels = texture.levels > 1 && !lookup.is_indexed &&
                            texture.sampling.level_filter == Sampling::Filter::kLinear;
  taps.count = 0;
  taps.corners = finder.corners();
  taps.is_filtered = taps.corners > 1 || mixes_levels;
  taps.blank = lanes & ~readers;
  const auto add_level = [&](unsigned step, const Row& share, Mask users) {
    const auto own = std::span(taps.all).subspan(taps.count, taps.corners);
    taps.count += taps.corners;
    for (Tap& tap : own) {
      for (Row* row : {&tap.low, &tap.high, &tap.weight}) vector_unit().fill(0, kAllLanes, *row);
      tap.lanes = tap.outside = 0;
    }
    if (texture.levels == 1) return finder.find(0, share, users, own);
    for_each_alike(
        users, [&](unsigned lane) { return levels[lane] / kWholeWeight; },
        [&](unsigned level, Mask alike) { finder.find(level + step, share, alike, own); });
  };
  Row share;
  for (unsigned lane = 0; lane < kLanes; ++lane)
    share[lane] = kWholeWeight - (levels[lane] % kWholeWeight);
  if (readers == 0) return;
  add_level(0, share, readers);
  if (is_plain_fetch(lookup)) {
    taps.blank = std::exchange(taps.all[0].outside, 0);
    taps.all[0].lanes &= ~taps.blank;
  }
  Mask between = 0;
  for (const unsigned lane : Lanes{mixes_levels ? readers : 0}) {
    share[lane] = levels[lane] % kWholeWeight;
    between |= Mask{share[lane] != 0} << lane;
  }
  if (between != 0) add_level(1, share, between);
}

}  // namespace ptxgate::sim
