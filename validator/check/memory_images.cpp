#include "check/memory_images.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

namespace ptxgate::check {
namespace {

constexpr char kGapByte = '\xA7';

std::shared_ptr<char> reserve_image(std::size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<char*>(start), [size](char* mapped) { munmap(mapped, size); }};
}

}  // namespace

MemoryImages::MemoryImages(const Case& tested) : case_(tested) {
  std::vector<std::vector<Span>> pieces(tested.memories.size());
  for (const Buffer& part : tested.buffers) {
    if (!part.memory) continue;
    std::vector<Span>& own = pieces.at(*part.memory);
    for (std::size_t row = 0; row < part.ranges.size(); ++row) {
      const auto [offset, size] = part.ranges[row];
      if (size > 0)
        own.push_back({static_cast<std::int64_t>(offset), static_cast<std::int64_t>(size)});
    }
  }
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Memory& memory = tested.memories[index];
    const std::int64_t margin = memory.symbol.empty() ? kMargin : 0;
    Image& image = images_.emplace_back(Image{reserve_image(memory.bytes + (2 * kMargin))});
    std::ranges::sort(pieces[index], {}, &Span::offset);
    std::int64_t end = 0;  // Of the last piece.
    for (const auto [offset, size] : pieces[index]) {
      if (image.spans.empty() || offset - end > 2 * margin) {
        if (!image.spans.empty()) image.gaps.push_back({end, margin});
        end = offset - margin;
        image.spans.push_back({end});
      }
      if (offset > end) image.gaps.push_back({end, offset - end});
      end = offset + size;
      image.spans.back().size = end + margin - image.spans.back().offset;
    }
    if (!image.spans.empty()) image.gaps.push_back({end, margin});
  }
}

/// Gives `visit` the bytes of each piece, and how many came before them.
template <class Visit>
void MemoryImages::for_each_piece(std::size_t buffer, Visit visit) const {
  const Buffer& part = case_.buffers.at(buffer);
  std::size_t done = 0;
  for (std::size_t row = 0; part.memory && row < part.ranges.size(); ++row) {
    const auto [offset, size] = part.ranges[row];
    visit(std::span(start_of(*part.memory) + offset, size), done);
    done += size;
  }
}

void MemoryImages::write(std::size_t buffer, std::string_view bytes) const {
  if (bytes.empty()) return;
  for_each_piece(buffer, [&](std::span<char> piece, std::size_t done) {
    bytes.copy(piece.data(), piece.size(), done);
  });
}

void MemoryImages::set(std::size_t buffer, char byte) const {
  for_each_piece(buffer,
                 [&](std::span<char> piece, std::size_t) { std::ranges::fill(piece, byte); });
}

void MemoryImages::read(std::size_t buffer, std::span<char> into) const {
  if (into.empty()) return;
  for_each_piece(buffer, [&](std::span<char> piece, std::size_t done) {
    std::ranges::copy(piece, into.subspan(done).begin());
  });
}

void MemoryImages::move_pointers(const Addresses& addresses, Pairs Memory::* which,
                                 bool adds) const {
  const std::size_t count = images_.size();
  for (std::size_t memory = 0; memory < count; ++memory) {
    const Pairs& pointers = case_.memories[memory].*which;
    for (std::size_t row = 0; row < pointers.size(); ++row) {
      const auto [offset, number] = pointers[row];
      const std::uint64_t address =
          number < count ? addresses.memories.at(number) : addresses.textures.at(number - count);
      add_to_word(start_of(memory) + offset, adds ? address : 0 - address);
    }
  }
}

void MemoryImages::bind(const Addresses& addresses) const {
  for (std::size_t memory = 0; memory < images_.size(); ++memory) {
    for (const auto [offset, size] : images_[memory].gaps)
      std::fill_n(start_of(memory) + offset, size, kGapByte);
  }
  move_pointers(addresses, &Memory::pointers, true);
}

void MemoryImages::unbind(const Addresses& addresses, Pairs Memory::* which) const {
  move_pointers(addresses, which, false);
}

std::optional<Outcome> MemoryImages::stray_write(const std::string& who) const {
  for (std::size_t memory = 0; memory < images_.size(); ++memory) {
    for (const auto [offset, size] : images_[memory].gaps) {
      const std::size_t changed =
          std::string_view(start_of(memory) + offset, size).find_first_not_of(kGapByte);
      if (changed == std::string_view::npos) continue;
      return Outcome{.verdict = Verdict::kOutOfBounds,
                     .message = fmt::format(
                         "{} wrote byte {} of '{}', which is in none of that memory's parts", who,
                         offset + static_cast<std::int64_t>(changed), case_.memories[memory].name)};
    }
  }
  return std::nullopt;
}

}  // namespace ptxgate::check
