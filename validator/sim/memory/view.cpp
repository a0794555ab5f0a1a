#include "sim/memory/view.hpp"

#include <algorithm>

namespace ptxgate::sim {
namespace {

/// Offsets in an area must fit a signed gather.
constexpr Word kLargestArea = Word{1} << 30U;

Word key_of(const Area& page) {
  return std::max(page.address, page.region->extent().offset);
}

Extent part_of(const Area& page) {
  return page.region->part_in(page.region->page_at(page.address));
}

bool has_zero(const Stamp* stamps, std::uint32_t count) {
  std::uint32_t zeros = 0;
  for (std::uint32_t block = 0; block < count; block += 256) {
    for (std::uint32_t index = 0; index < 256; ++index) zeros += stamps[block + index] == 0 ? 1 : 0;
  }
  return zeros != 0;
}

bool is_wholly_written(const Area& page) {
  const Stamp* writes = page.shadow.plane(Shadow::kWrite);
  return writes != nullptr && !has_zero(writes, page.shadow.cells());
}

/// Calls `visit` with each run of bytes that was written. Others may belong to someone else.
template <class Visit>
void for_each_written(const Area& page, Visit visit) {
  const Extent part = part_of(page);
  if (is_wholly_written(page)) return visit(part);
  const Word step = Word{1} << page.shadow.shift();
  for (Word start = part.offset; start < part.end();) {
    const bool written = page.shadow.is_written(low_half(start));
    Word end = start;
    while (end < part.end() && page.shadow.is_written(low_half(end)) == written)
      end = (end | (step - 1)) + 1;
    if (written) visit(Extent{start, std::min(end, part.end()) - start});
    start = end;
  }
}

bool writes_what_other_touches(const Shadow& own, const Shadow& other) {
  const unsigned step = 1U << std::min(own.shift(), other.shift());
  for (std::uint32_t byte = 0; byte < kPageBytes; byte += step) {
    if (own.is_written(byte) && other.is_touched(byte)) return true;
  }
  return false;
}

bool is_all_zero(const std::uint8_t* masks, Extent part) {
  static constexpr std::array<std::uint8_t, kPageBytes> kZeros{};
  return std::memcmp(masks + part.offset, kZeros.data(), part.size) == 0;
}

}  // namespace

bool View::is_watched(const Region& region) const {
  return policy_.watches_all || policy_.watched.contains(&region) || written_.contains(&region);
}

View::Page& View::page_at(Region& region, Word address) {
  const Word number = region.page_at(address);
  const Word start = region.start_of(number);
  const auto [entry, added] = pages_.try_emplace(std::max(start, region.extent().offset));
  Page& page = entry->second;
  if (!added) return page;
  region.fetch(number);
  page.bytes = region.bytes_at(start);
  // They are copied before they are written.
  page.unset = const_cast<std::uint8_t*>(region.unset_in(number));
  page.readable = low_half(region.part_in(number).end());
  page.address = start;
  page.region = &region;
  if (const Origins* origins = region.origins_in(number)) page.origins = *origins;
  if (is_watched(region)) page.shadow = Shadow(arena_, kPageBytes);
  return page;
}

void View::make_writable(Page& page) {
  const Extent part = part_of(page);
  page.before = arena_.take<char>(kPageBytes);
  std::memcpy(page.before + part.offset, page.bytes + part.offset, part.size);
  if (policy_.watches_all) {
    char* const found = policy_.is_private ? arena_.take<char>(kPageBytes) : page.before;
    std::memmove(found + part.offset, page.before + part.offset, part.size);
    page.found = found;
  }
  if (policy_.is_private) std::swap(page.before, page.bytes);
  if (const std::uint8_t* unset = page.unset) {
    add_masks(page);
    std::memcpy(page.unset + part.offset, unset + part.offset, part.size);
  }
  written_pages_.push_back(&page);
}

void View::add_masks(Area& area) {
  area.unset = arena_.take<std::uint8_t>(kPageBytes);
  std::memset(area.unset, 0, kPageBytes);
}

Window View::open(Region& region, Word address, bool writes) {
  if (writes && read_unwatched_.contains(&region)) throw UnwatchedWrite{&region};
  if (writes) written_.insert(&region);
  if (!is_watched(region)) {
    read_unwatched_.insert(&region);
    if (region.is_plain()) {
      const Word start = std::max(address / kLargestArea * kLargestArea, region.extent().offset);
      const Word end = std::min(aligned_up(address + 1, kLargestArea), region.extent().end());
      Area& area = unwatched_[start];
      area.address = start / 4 * 4;
      area.bytes = region.bytes_at(area.address);
      area.readable = low_half(end - area.address);
      area.region = &region;
      return {{start, end - start}, &area, low_half(start % 4)};
    }
  }
  Page& page = page_at(region, address);
  if (writes && page.before == nullptr) make_writable(page);
  const Extent part = part_of(page);
  return {{page.address + part.offset, part.size}, &page, low_half(part.offset)};
}

void View::check_unwatched(const View& other) const {
  for (const Region* region : read_unwatched_) {
    if (other.written_.contains(region)) throw UnwatchedWrite{region};
  }
}

bool View::collides(std::span<const View* const> all) {
  for (const View* other : all) {
    if (other == this) continue;
    for (Page* page : written_pages_) {
      const auto found = other->pages_.find(key_of(*page));
      if (found == other->pages_.end()) continue;
      if (writes_what_other_touches(page->shadow, found->second.shadow)) return true;
      page->has_other_writers |= found->second.before != nullptr;
    }
  }
  return false;
}

void View::commit() {
  for (const Page* page : written_pages_) {
    if (policy_.is_private) {
      for_each_written(*page, [&](Extent run) {
        std::memcpy(page->before + run.offset, page->bytes + run.offset, run.size);
      });
    }
    if (page->unset == nullptr) continue;
    const Word number = page->region->page_at(page->address);
    if (!page->has_other_writers && is_all_zero(page->unset, part_of(*page))) {
      page->region->mark_set(number);
      continue;
    }
    page->region->change_doubts(number, [&](Region::Doubts& doubts) {
      for_each_written(*page, [&](Extent run) {
        std::copy_n(page->unset + run.offset, run.size, &doubts.unset[run.offset]);
      });
      doubts.origins = page->origins;
    });
  }
}

void View::finish() {
  for (Region* region : written_) {
    region->was_written = true;
    region->count_set_pages();
  }
}

void View::undo() {
  for (const Page* page : written_pages_) {
    for_each_written(*page, [&](Extent run) {
      std::memcpy(page->bytes + run.offset, page->before + run.offset, run.size);
    });
  }
}

}  // namespace ptxgate::sim
