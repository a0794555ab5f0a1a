#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "arch/texture.hpp"

// What a case can point to, besides a buffer of its own.
namespace ptxgate::inline suite {

/// One of a case's buffers, memories or textures.
struct Pointee {
  enum class Kind { kBuffer, kMemory, kTexture };

  Kind kind = Kind::kBuffer;
  std::size_t index = 0;

  auto operator<=>(const Pointee&) const = default;
};

constexpr auto names_of(Pointee::Kind) {
  return std::array{"buffer", "memory", "texture"};
}

/// Where an engine has put each of them. That of a texture is its handle.
struct Addresses {
  std::vector<std::uint64_t> buffers;
  std::vector<std::uint64_t> memories;
  std::vector<std::uint64_t> textures;

  std::uint64_t of(Pointee pointee) const {
    const std::array lists{&buffers, &memories, &textures};
    return lists.at(static_cast<std::size_t>(pointee.kind))->at(pointee.index);
  }
};

/// A table of two columns. It may have millions of rows, so it travels as plain bytes.
struct Pairs {
  using Row = std::array<std::uint64_t, 2>;

  std::string bytes;

  std::size_t size() const { return bytes.size() / sizeof(Row); }
  Row operator[](std::size_t index) const {
    Row row;
    std::memcpy(row.data(), &bytes[index * sizeof row], sizeof row);
    return row;
  }
  void add(Row row) { bytes.append(reinterpret_cast<const char*>(row.data()), sizeof row); }
};

/// An allocation or a variable in which buffers lie at given places. Its other bytes have no
/// content, and a kernel may not change them.
struct Memory {
  std::string name;
  std::uint64_t bytes = 0;
  std::string symbol;  ///< The variable that it is, if any.
  /// The offset of each word that holds an offset into a memory, or a texture's handle, and the
  /// number of that memory or texture. Textures count on from the last memory.
  Pairs pointers;
  Pairs pointers_after;  ///< The same, once the kernel has run.
};

/// A texture or surface object.
struct TextureObject {
  std::string name;
  Texture settings;             ///< Its `texels` are offsets.
  std::vector<Pointee> levels;  ///< The buffer or memory that holds each level.

  /// Its settings, with the address of each level.
  Texture bound_to(const Addresses& addresses) const {
    Texture bound = settings;
    for (std::size_t level = 0; level < levels.size(); ++level)
      bound.texels.at(level) += addresses.of(levels[level]);
    return bound;
  }
};

inline void add_to_word(char* word, std::uint64_t amount) {
  std::uint64_t value = 0;
  std::memcpy(&value, word, sizeof value);
  value += amount;
  std::memcpy(word, &value, sizeof value);
}

}  // namespace ptxgate::inline suite
