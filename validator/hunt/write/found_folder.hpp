#pragma once

#include <map>

#include "hunt/write/summary.hpp"

namespace ptxgate::hunt {

/// The folder of `-o`. It is kept up to date, so that a hunt may be stopped at any moment.
class FoundFolder {
 public:
  /// Throws InputError if the folder has anything in it.
  static void require_empty(const fs::path& folder);

  explicit FoundFolder(const Ground& ground);

  /// Makes the suites and the summary those of these groups.
  void update(const std::vector<Group>& groups, const Effort& effort);

  /// These write PTX that is in no suite to a subfolder, and return its file.
  fs::path set_aside(const std::string& subfolder, std::uint64_t number, const Program& program,
                     const std::string& reason) const;
  fs::path set_aside(const fs::path& name, const std::string& ptx, const std::string& reason) const;

  /// The folder of the suite that would hold it.
  fs::path suite_of(const Finding& finding) const;

 private:
  /// Writes the file unless it was written for this finding, and notes that it is still wanted.
  void keep(const fs::path& file, const Finding* of,
            const std::function<void(const fs::path&)>& write);
  void write_suite(const std::vector<Group>& groups, const fs::path& suite);
  std::string ptx_file(const Finding& finding) const;

  const Ground& ground_;
  fs::path root_;
  std::map<fs::path, const Finding*> written_;
  std::map<fs::path, const Finding*> wanted_;
};

}  // namespace ptxgate::hunt
