#pragma once

#include "arch/texture.hpp"
#include "suite/element.hpp"
#include "suite/expression.hpp"
#include "support/setting.hpp"

namespace ptxgate::inline suite {

inline constexpr const char* kTextureKeys =
    "resource width height depth channels pitch flags edges filter border anisotropy level_filter "
    "level_bias min_level max_level";

/// Reads the kTextureKeys of a table. Throws InputError.
Texture read_texture(const Setting& table, ElementType type, const Variables& variables);

/// The `type` and the kTextureKeys that give these settings, for an inline table.
std::string spell_texture(const Texture& texture);

/// How far the texels of one level reach.
std::uint64_t bytes_of_level(const Texture& texture, unsigned level);

}  // namespace ptxgate::inline suite
