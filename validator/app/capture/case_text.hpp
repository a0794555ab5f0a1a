#pragma once

#include <map>
#include <set>

#include "pose/capture/staging.hpp"

namespace ptxgate::app {

/// Files under the names that they have in a capture, until it is known which of them it keeps.
class CaptureFiles {
 public:
  /// The size of each, by name.
  using Sizes = std::map<std::string, std::uint64_t>;

  /// Returns its name, and adds that to `used`.
  std::string add(std::string_view bytes, std::string_view extension, Sizes& used) const;
  const fs::path& folder() const { return folder_.path(); }

 private:
  ScratchFolder folder_;
};

/// A launch as the keys of a [[kernel.case]] table. Two launches that do the same have equal text.
struct CaseText {
  std::string text;
  CaptureFiles::Sizes files;
  std::set<std::string> remarks;  ///< Clauses on outputs that are compared loosely.
};

/// `run` is the folder in which the launch was staged.
CaseText write_case(const pose::Snapshot& launch, std::uint64_t stack_bytes, const fs::path& run,
                    const CaptureFiles& files);

std::string toml_quoted(std::string_view text);

}  // namespace ptxgate::app
