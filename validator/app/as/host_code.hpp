#pragma once

#include <map>
#include <memory>
#include <set>

#include "pose/record.hpp"

struct Dwfl;

namespace ptxgate::app {

/// Names places in a program's host code, from the symbols and the debug information of its files.
class HostCode {
 public:
  /// "solve (main.cu:31)", or empty: the innermost function that is the user's own. Without
  /// debug information its caller takes the place of the line. `kernels` holds symbols: each is
  /// also the name of a stub on the host.
  std::string describe(const std::vector<pose::Frame>& frames,
                       const std::set<std::string>& kernels);

 private:
  struct Call {
    std::string symbol;  ///< Empty if the file is stripped.
    std::string file;    ///< Of the source, without its folders. Empty if it is not known.
    int line = 0;
  };

  /// The innermost first. There are several if functions were inlined.
  std::vector<Call> calls_at(const pose::Frame& frame);

  std::map<std::string, std::shared_ptr<Dwfl>> files_;
};

}  // namespace ptxgate::app
