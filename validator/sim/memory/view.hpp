#pragma once

#include <set>
#include <unordered_map>

#include "sim/memory/area.hpp"
#include "sim/memory/memory.hpp"

namespace ptxgate::sim {

/// Addresses that can be reached through one area with no further look.
struct Window {
  Extent extent;
  Area* area = nullptr;
  std::uint32_t start = 0;  ///< The offset in the area of the first address.
};

/// Thrown when a region is written after it was read with no record of the readers.
struct UnwatchedWrite {
  const Region* region;
};

/// Global memory as one core sees it during one launch.
///
/// A private view writes to copies of pages, so that several can run at once and be thrown away.
/// A direct view writes in place, but keeps the old bytes so that it can be undone. Neither keeps a
/// record of the reads of a region that it takes to be only read.
class View {
 public:
  struct Policy {
    bool is_private = false;
    bool watches_all = false;
    std::set<const Region*> watched;
  };

  View(Arena& arena, const Policy& policy) : arena_(arena), policy_(policy), pages_(&arena) {}

  /// The address must lie in the region.
  Window open(Region& region, Word address, bool writes);
  /// Lets a written page that had no unset bits take some.
  void add_masks(Area& area);

  /// Throws UnwatchedWrite if the other view wrote a region that this one read unwatched.
  void check_unwatched(const View& other) const;
  /// Whether this view wrote a byte that another touched. Every view must be asked before any
  /// commits.
  bool collides(std::span<const View* const> all);
  /// Views that do not collide may do this at once. `finish` must then be called on one thread.
  void commit();
  void finish();
  void undo();

  /// Calls `visit` with each region that was used, and whether it was written.
  template <class Visit>
  void for_each_region(Visit visit) const {
    for (const Region* region : read_unwatched_) visit(*region, false);
    for (const auto& [address, page] : pages_) {
      if (page.before == nullptr && policy_.watches_all) visit(*page.region, false);
    }
    for (const Region* region : policy_.watched) visit(*region, false);
    for (const Region* region : written_) visit(*region, true);
  }
  /// After `commit`: each page, and its bytes as the launch found them if it was written.
  template <class Visit>
  void for_each_page(Visit visit) const {
    for (const auto& [address, page] : pages_) visit(page, page.found);
  }

 private:
  struct Page : Area {
    char* before = nullptr;       ///< Set at the first write: the bytes as the launch found them.
    const char* found = nullptr;  ///< The same, but it outlasts a commit. Only if `watches_all`.
    bool has_other_writers = false;
  };

  Page& page_at(Region& region, Word address);
  void make_writable(Page& page);
  bool is_watched(const Region& region) const;

  Arena& arena_;
  const Policy& policy_;
  std::pmr::unordered_map<Word, Page> pages_;  ///< By the first address that is in the region.
  std::map<Word, Area> unwatched_;
  std::set<const Region*> read_unwatched_;
  std::set<Region*, std::less<>> written_;
  std::vector<Page*> written_pages_;
};

}  // namespace ptxgate::sim
