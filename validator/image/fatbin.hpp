#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arch/selection.hpp"

namespace ptxgate::image {

/// One cubin or PTX text, still packed. It points into the bytes it was read from.
struct Image {
  enum class Compression { kNone, kLz4, kZstd };

  ImageKind kind;
  Compression compression = Compression::kNone;
  std::string_view entry;  ///< Header and payload; empty outside a container.
  std::string_view payload;
  std::uint64_t unpacked_size = 0;

  /// The image's bytes, or the first `most` of them: in the payload itself or, if that had to be
  /// decompressed, in `storage`. Throws CorruptImage.
  std::string_view unpack(std::string& storage, std::uint64_t most = UINT64_MAX) const;
};

struct Container {
  std::string_view bytes;
  std::vector<Image> images;  ///< Entries of other kinds, such as LTO IR, are left out.
  bool has_other_entries = false;
};

constexpr std::string_view kContainerMagic{"\x50\xED\x55\xBA\x01\x00\x10\x00", 8};

/// Reads the container at the start of `bytes`. Throws CorruptImage.
Container read_container(std::string_view bytes);

/// A container that holds just these entries of other containers, byte for byte.
std::string make_container(std::span<const Image> images);

/// An entry for a container, which only ptxgate itself may be given.
std::string make_ptx_entry(const ImageKind& kind, std::string_view text);

std::vector<ImageKind> kinds_of(std::span<const Image> images);

}  // namespace ptxgate::image
