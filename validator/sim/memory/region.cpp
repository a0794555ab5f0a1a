#include "sim/memory/region.hpp"

#include <algorithm>
#include <utility>

namespace ptxgate::sim {
namespace {

constexpr auto kAllUnset = [] {
  std::array<std::uint8_t, kPageBytes> masks{};
  masks.fill(0xFF);
  return masks;
}();

}  // namespace

Region::Region(Extent extent, const std::string& label, char* host, Fetch fetch, bool is_set)
    : extent_(extent),
      label_(label),
      pages_(page_at(extent.end() + kPageBytes - 1)),
      starts_set_(is_set),
      // An atomic on a last byte is done on the word around it.
      own_(host == nullptr ? ZeroedBytes(aligned_up(extent.size, 4)) : ZeroedBytes()),
      bytes_(host == nullptr ? own_.data() : host),
      fetch_(std::move(fetch)),
      fetched_(fetch_ ? ZeroedBytes(pages_) : ZeroedBytes()),
      states_(pages_),
      set_pages_(is_set ? pages_ : 0) {}

Extent Region::part_in(Word page) const {
  const Word start = start_of(page);
  const Word first = std::max(start, extent_.offset);
  return {first - start, std::min(start + kPageBytes, extent_.end()) - first};
}

void Region::fetch(Word page) {
  if (!fetch_) return;
  const std::scoped_lock lock(mutex_);
  if (fetched_.data()[page] != 0) return;
  const Extent part = part_in(page);
  const Word address = start_of(page) + part.offset;
  fetch_(address - extent_.offset, {bytes_at(address), part.size});
  fetched_.data()[page] = 1;
}

const std::uint8_t* Region::unset_in(Word page) const {
  if (is_set(page)) return nullptr;
  return states_.data()[page] == kMixed ? mixed_.at(page).unset.data() : kAllUnset.data();
}

const Origins* Region::origins_in(Word page) const {
  return states_.data()[page] == kMixed ? &mixed_.at(page).origins : nullptr;
}

void Region::mark_set(Word page) {
  if (is_set(page) || std::exchange(states_.data()[page], kSet) != kMixed) return;
  const std::scoped_lock lock(mutex_);
  mixed_.erase(page);
}

Region::Doubts& Region::open_doubts(Word page) {
  const auto [entry, added] = mixed_.try_emplace(page);
  const Extent part = part_in(page);
  if (added && !is_set(page)) std::fill_n(&entry->second.unset[part.offset], part.size, 0xFF);
  return entry->second;
}

void Region::close_doubts(Word page) {
  const Extent part = part_in(page);
  const bool all_set =
      std::ranges::all_of(std::span(mixed_.at(page).unset).subspan(part.offset, part.size),
                          [](std::uint8_t mask) { return mask == 0; });
  states_.data()[page] = all_set ? kSet : kMixed;
  if (all_set) {
    mixed_.erase(page);
  } else {
    set_pages_ = std::min(set_pages_, page);
  }
}

void Region::count_set_pages() {
  if (starts_set_ && mixed_.empty()) set_pages_ = pages_;
  while (set_pages_ < pages_ && is_set(set_pages_)) ++set_pages_;
}

std::vector<Word> Region::mixed_pages() const {
  std::vector<Word> pages;
  pages.reserve(mixed_.size());
  for (const auto& [page, doubts] : mixed_) pages.push_back(page);
  std::ranges::sort(pages);
  return pages;
}

}  // namespace ptxgate::sim
