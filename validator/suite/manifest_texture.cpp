#include "suite/manifest_texture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "suite/manifest_values.hpp"

namespace ptxgate {

constexpr auto names_of(Texture::Resource) {
  return std::array{"array", "mipmap", "linear", "pitched"};
}
constexpr auto names_of(Sampling::Edge) {
  return std::array{"wrap", "clamp", "mirror", "border"};
}
constexpr auto names_of(Sampling::Filter) {
  return std::array{"point", "linear"};
}

}  // namespace ptxgate

namespace ptxgate::inline suite {
namespace {

constexpr std::array<std::pair<ElementType, TexelFormat>, 8> kTexelFormats{
    {{ElementType::kU8, TexelFormat::kU8},
     {ElementType::kU16, TexelFormat::kU16},
     {ElementType::kU32, TexelFormat::kU32},
     {ElementType::kI8, TexelFormat::kS8},
     {ElementType::kI16, TexelFormat::kS16},
     {ElementType::kI32, TexelFormat::kS32},
     {ElementType::kF16, TexelFormat::kHalf},
     {ElementType::kF32, TexelFormat::kFloat}}};

struct TextureFlag {
  const char* name;
  std::uint32_t of_shape = 0;
  std::uint32_t of_sampling = 0;
};

constexpr const char* kSurfaceFlag = "surface";
constexpr const char* kNormalizedValuesFlag = "normalized-values";
constexpr std::array kTextureFlags{TextureFlag{kSurfaceFlag},
                                   TextureFlag{kNormalizedValuesFlag},
                                   TextureFlag{"layered", ArrayShape::kLayered},
                                   TextureFlag{"cubemap", ArrayShape::kCubemap},
                                   TextureFlag{"gather", ArrayShape::kGather},
                                   TextureFlag{"normalized-coordinates", 0, Sampling::kNormalised},
                                   TextureFlag{"srgb", 0, Sampling::kSrgb},
                                   TextureFlag{"exact-trilinear", 0, Sampling::kExactTrilinear},
                                   TextureFlag{"seamless", 0, Sampling::kSeamless}};

void read_texture_flag(const Setting& item, Texture& texture) {
  const std::string name = lower_case(trim(item.text()));
  const auto flag = std::ranges::find(kTextureFlags, name, &TextureFlag::name);
  if (flag == kTextureFlags.end()) {
    Strings names;
    std::ranges::transform(kTextureFlags, std::back_inserter(names), &TextureFlag::name);
    item.fail(fmt::format("'{}' is not one of {}", item.text(), join(names, ", ")));
  }
  texture.shape.flags |= flag->of_shape;
  texture.sampling.flags |= flag->of_sampling;
  if (name == kNormalizedValuesFlag) texture.sampling.flags &= ~Sampling::kAsInteger;
  if (name != kSurfaceFlag) return;
  texture.object = Texture::Object::kSurface;
  texture.shape.flags |= ArrayShape::kSurface;
}

void read_sampling(const Setting& table, Sampling& sampling) {
  sampling.edges.fill(Sampling::Edge::kClamp);
  if (const Setting* edges = table.find("edges")) {
    const auto items = edges->list();
    if (items.empty() || items.size() > 3) edges->fail("give one mode, or one for each axis");
    for (std::size_t axis = 0; axis < sampling.edges.size(); ++axis)
      sampling.edges[axis] = read_choice<Sampling::Edge>(items[std::min(axis, items.size() - 1)]);
  }
  if (const Setting* border = table.find("border")) {
    const auto items = border->list();
    if (items.size() > sampling.border.size()) border->fail("give at most four numbers");
    for (std::size_t channel = 0; channel < items.size(); ++channel)
      sampling.border[channel] = static_cast<float>(items[channel].number());
  }
  for (const auto& [key, filter] :
       {std::pair("filter", &sampling.filter), {"level_filter", &sampling.level_filter}}) {
    if (const Setting* given = table.find(key)) *filter = read_choice<Sampling::Filter>(*given);
  }
  for (const auto& [key, number] : {std::pair("level_bias", &sampling.level_bias),
                                    {"min_level", &sampling.least_level},
                                    {"max_level", &sampling.greatest_level}}) {
    if (const Setting* given = table.find(key)) *number = static_cast<float>(given->number());
  }
}

}  // namespace

Texture read_texture(const Setting& table, ElementType type, const Variables& variables) {
  const auto format =
      std::ranges::find(kTexelFormats, type, [](const auto& row) { return row.first; });
  if (format == kTexelFormats.end())
    table.fail(fmt::format("a texel cannot be of type {}", name_of(type)));
  const auto count = [&](const char* key, std::uint64_t otherwise, std::uint64_t most) {
    const Setting* given = table.find(key);
    return given == nullptr ? otherwise : read_count(*given, variables, otherwise, most);
  };
  Texture texture{.shape = {.width = read_count(table.at("width"), variables, 1, 1U << 28U),
                            .height = count("height", 0, 1U << 16U),
                            .depth = count("depth", 0, 1U << 15U),
                            .format = format->second,
                            .channels = static_cast<std::uint32_t>(count("channels", 1, 4))},
                  .sampling = {.flags = is_float(type) ? 0 : Sampling::kAsInteger}};
  if (texture.shape.channels == 3) table.at("channels").fail("must be 1, 2 or 4");
  if (const Setting* resource = table.find("resource"))
    texture.resource = read_choice<Texture::Resource>(*resource);
  const bool is_pitched = texture.resource == Texture::Resource::kPitched;
  const bool is_linear = texture.resource == Texture::Resource::kLinear;
  if (is_pitched) texture.pitch = count("pitch", texture.shape.row_bytes(), 1ULL << 32U);
  if ((is_linear && texture.shape.height != 0) || (!is_pitched && table.find("pitch") != nullptr) ||
      ((is_linear || is_pitched) && texture.shape.depth != 0))
    table.fail("linear memory has only a width, pitched memory no depth, and an array no pitch");
  texture.sampling.anisotropy = static_cast<std::uint32_t>(count("anisotropy", 0, UINT32_MAX));
  read_sampling(table, texture.sampling);
  if (const Setting* flags = table.find("flags")) {
    for (const auto& item : flags->list()) read_texture_flag(item, texture);
  }
  if (texture.object == Texture::Object::kSurface && texture.resource != Texture::Resource::kArray)
    table.at("resource").fail("a surface must be an array");
  return texture;
}

std::string spell_texture(const Texture& texture) {
  const ArrayShape& shape = texture.shape;
  const Sampling& sampling = texture.sampling;
  const auto format =
      std::ranges::find(kTexelFormats, shape.format, [](const auto& row) { return row.second; });
  if (format == kTexelFormats.end()) throw InputError("a texture has an unknown format");
  const bool is_surface = texture.object == Texture::Object::kSurface;
  Strings flags;
  if (is_surface) flags.emplace_back(kSurfaceFlag);
  if (!is_surface && !is_float(format->first) && (sampling.flags & Sampling::kAsInteger) == 0)
    flags.emplace_back(kNormalizedValuesFlag);
  for (const auto& flag : kTextureFlags) {
    if (((shape.flags & flag.of_shape) | (sampling.flags & flag.of_sampling)) != 0)
      flags.emplace_back(flag.name);
  }
  std::string text = fmt::format(
      R"(type = "{}", resource = "{}", width = {}, height = {}, depth = {}, channels = {}, flags = {})",
      name_of(format->first), name_of(texture.resource), shape.width, shape.height, shape.depth,
      shape.channels, flags);
  if (texture.resource == Texture::Resource::kPitched)
    text += fmt::format(", pitch = {}", texture.pitch);
  if (is_surface) return text;
  text += fmt::format(R"(, edges = ["{}", "{}", "{}"], filter = "{}", border = [{:.8e}])",
                      name_of(sampling.edges[0]), name_of(sampling.edges[1]),
                      name_of(sampling.edges[2]), name_of(sampling.filter),
                      fmt::join(sampling.border, ", "));
  if (texture.resource != Texture::Resource::kMipmap) return text;
  return text + fmt::format(R"(, anisotropy = {}, level_filter = "{}", level_bias = {:.8e}, )"
                            "min_level = {:.8e}, max_level = {:.8e}",
                            sampling.anisotropy, name_of(sampling.level_filter),
                            sampling.level_bias, sampling.least_level, sampling.greatest_level);
}

std::uint64_t bytes_of_level(const Texture& texture, unsigned level) {
  const ArrayShape shape = texture.shape.at_level(level);
  return texture.resource == Texture::Resource::kPitched
             ? (texture.pitch * (shape.rows() - 1)) + shape.row_bytes()
             : shape.bytes();
}

}  // namespace ptxgate::inline suite
