#include "image/fatbin.hpp"

#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>

#include <memory>

#include "image/bytes.hpp"

namespace ptxgate::image {
namespace {

constexpr std::uint64_t kContainerHeaderSize = 16;
constexpr std::uint64_t kLargestImage = 1U << 30U;

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t padded_size;
  std::uint32_t compressed_size;
  std::uint32_t options_offset;
  std::uint16_t minor;
  std::uint16_t major;
  std::uint32_t architecture;
  std::uint64_t identifier;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_size;
};
static_assert(sizeof(EntryHeader) == 64);

constexpr std::uint16_t kPtxEntry = 1;
constexpr std::uint16_t kCubinEntry = 2;
constexpr std::uint64_t kLz4Flag = 0x2000;
constexpr std::uint64_t kZstdFlag = 0x8000;
constexpr std::uint64_t kChipFlag = 0x100000;
constexpr std::uint64_t kFamilyFlag = 0x200000;

Image read_image(const EntryHeader& header, std::string_view entry) {
  if (header.architecture < 10 || header.architecture > 999) {
    throw CorruptImage(
        fmt::format("it is corrupt: an image has architecture {}", header.architecture));
  }
  Image image{.entry = entry, .payload = entry.substr(header.header_size)};
  image.kind.is_ptx = header.kind == kPtxEntry;
  image.kind.isa = image.kind.is_ptx ? (header.major * 10) + header.minor : 0;
  image.kind.architecture.capability = static_cast<int>(header.architecture);
  if ((header.flags & kFamilyFlag) != 0)
    image.kind.architecture.scope = Architecture::Scope::kFamily;
  if ((header.flags & kChipFlag) != 0) image.kind.architecture.scope = Architecture::Scope::kChip;
  if ((header.flags & (kLz4Flag | kZstdFlag)) != 0) {
    image.compression =
        (header.flags & kZstdFlag) != 0 ? Image::Compression::kZstd : Image::Compression::kLz4;
    image.payload = slice(image.payload, 0, header.compressed_size);
    image.unpacked_size = header.unpacked_size;
    if (header.unpacked_size > kLargestImage || header.compressed_size > kLargestImage) {
      throw CorruptImage(
          fmt::format("an image declares {} bytes, past the limit of 1 GiB", header.unpacked_size));
    }
  }
  return image;
}

std::size_t unpack_zstd(std::string_view packed, std::span<char> into, bool whole) {
  thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(
      ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (whole)
    return ZSTD_decompressDCtx(context.get(), into.data(), into.size(), packed.data(),
                               packed.size());
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  ZSTD_inBuffer from{packed.data(), packed.size(), 0};
  ZSTD_outBuffer to{into.data(), into.size(), 0};
  ZSTD_decompressStream(context.get(), &to, &from);
  return to.pos;
}

std::size_t unpack_lz4(std::string_view packed, std::span<char> into, bool whole) {
  const auto size = static_cast<int>(packed.size());
  const auto room = static_cast<int>(into.size());
  return static_cast<std::size_t>(
      whole ? LZ4_decompress_safe(packed.data(), into.data(), size, room)
            : LZ4_decompress_safe_partial(packed.data(), into.data(), size, room, room));
}

}  // namespace

std::string_view Image::unpack(std::string& storage, std::uint64_t most) const {
  if (compression == Compression::kNone) return payload.substr(0, most);
  const std::size_t wanted = std::min(most, unpacked_size);
  // Checked before the memory is taken, so that a lying header costs nothing.
  const std::uint64_t best_ratio = compression == Compression::kZstd ? 1U << 15U : 255;
  if (unpacked_size <= payload.size() * best_ratio) {
    if (storage.size() < wanted) storage.assign(wanted, '\0');
    const std::span<char> into(storage.data(), wanted);
    const auto decompress = compression == Compression::kZstd ? unpack_zstd : unpack_lz4;
    if (decompress(payload, into, wanted == unpacked_size) == wanted)
      return {into.data(), into.size()};
  }
  throw CorruptImage(fmt::format("it is corrupt: its {} image does not decompress", kind.name()));
}

Container read_container(std::string_view bytes) {
  if (!bytes.starts_with(kContainerMagic)) throw CorruptImage("it is corrupt: no fatbin header");
  std::string_view entries =
      slice(bytes, kContainerHeaderSize, read_at<std::uint64_t>(bytes, kContainerMagic.size()));
  Container container{.bytes = bytes.substr(0, kContainerHeaderSize + entries.size())};
  while (!entries.empty()) {
    const auto header = read_at<EntryHeader>(entries, 0);
    if (header.header_size < sizeof header) throw CorruptImage("it is corrupt: a bad fatbin entry");
    const std::size_t size =
        header.header_size + slice(entries, header.header_size, header.padded_size).size();
    if (header.kind == kPtxEntry || header.kind == kCubinEntry) {
      container.images.push_back(read_image(header, entries.substr(0, size)));
    } else {
      container.has_other_entries = true;
    }
    entries.remove_prefix(size);
  }
  return container;
}

std::string make_container(std::span<const Image> images) {
  std::string entries;
  for (const auto& image : images) entries += image.entry;
  const std::uint64_t size = entries.size();
  return std::string(kContainerMagic).append(reinterpret_cast<const char*>(&size), sizeof size) +
         entries;
}

std::string make_ptx_entry(const ImageKind& kind, std::string_view text) {
  constexpr std::array kScopeFlags{std::uint64_t{0}, kFamilyFlag, kChipFlag};
  const EntryHeader header{
      .kind = kPtxEntry,
      .header_size = sizeof header,
      .padded_size = text.size(),
      .minor = static_cast<std::uint16_t>(kind.isa % 10),
      .major = static_cast<std::uint16_t>(kind.isa / 10),
      .architecture = static_cast<std::uint32_t>(kind.architecture.capability),
      .flags = kScopeFlags.at(static_cast<std::size_t>(kind.architecture.scope))};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(text);
}

std::vector<ImageKind> kinds_of(std::span<const Image> images) {
  std::vector<ImageKind> kinds;
  for (const auto& image : images) kinds.push_back(image.kind);
  return kinds;
}

}  // namespace ptxgate::image
