#pragma once

#include <set>

#include "hunt/search/finding.hpp"

namespace ptxgate::hunt {

/// What a hunt has done so far.
struct Effort {
  double seconds = 0;
  std::map<Route, std::uint64_t> programs;
  std::map<Route, std::uint64_t> agreed;
  std::uint64_t refused = 0;

  std::uint64_t total() const;
  /// "1200 programs in 10 s, 120 a second"
  std::string describe() const;
};

/// The folder of `-o`. It is kept up to date, so that a hunt may be stopped at any moment.
class FoundFolder {
 public:
  /// Throws InputError if the folder has anything in it.
  static void require_empty(const fs::path& folder);

  explicit FoundFolder(const Ground& ground);

  /// Makes the suites and the summary those of these groups.
  void update(const std::vector<Group>& groups, const Effort& effort);

  /// Writes a program that is in no suite to a subfolder, and returns its file.
  fs::path set_aside(const std::string& subfolder, std::uint64_t number, const Program& program,
                     const std::string& reason) const;

  /// The folder of the suite that would hold it.
  fs::path suite_of(const Finding& finding) const;

 private:
  /// Writes the file unless it is there, and notes that it is still wanted.
  void keep(const fs::path& file, const std::function<void(const fs::path&)>& write);
  void write_suite(const std::vector<Group>& groups, const fs::path& suite);
  std::string summary(const std::vector<Group>& groups, const Effort& effort) const;
  std::string ptx_file(const Finding& finding) const;

  const Ground& ground_;
  fs::path root_;
  std::set<fs::path> written_;
  std::set<fs::path> wanted_;
};

}  // namespace ptxgate::hunt
