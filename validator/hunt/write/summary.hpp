#pragma once

#include <map>

#include "hunt/search/finding.hpp"

namespace ptxgate::hunt {

/// What a hunt has done so far.
struct Effort {
  double seconds = 0;
  std::map<Route, std::uint64_t> programs;
  std::map<Route, std::uint64_t> agreed;
  std::uint64_t refused = 0;
  std::uint64_t unconfirmed = 0;  ///< Programs and modules that failed, and led to no finding.
  bool is_complete = false;       ///< The hunt ran to its end.

  std::uint64_t total() const;
  /// "1200 programs in 10 s, 120 a second"
  std::string describe() const;
  /// What keeps the hunt from being the whole truth, for each subfolder of `root` that shows it.
  Strings gaps(const fs::path& root) const;
};

/// The text of summary.md.
std::string hunt_summary(const std::vector<Group>& groups, const Effort& effort,
                         const Ground& ground);

}  // namespace ptxgate::hunt
