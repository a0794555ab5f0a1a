#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/file.hpp"
#include "support/source_line.hpp"
#include "support/text.hpp"
#include "support/verdict.hpp"

// What passes between ptxgate and the libraries that it puts into a program. Both come from one
// build and nothing here is kept, so the format has no version.
namespace ptxgate::pose {

/// Names the folder that holds a run's settings and its record.
constexpr const char* kRunVariable = "PTXGATE_RUN";

struct RunSettings {
  std::string gpu;  ///< For `pose_as`.
  unsigned devices = 1;
  unsigned jobs = 1;                ///< The most cores for one launch.
  std::string ptxas;                ///< It counts the registers of PTX. Empty if there is none.
  std::string capture;              ///< The folder for captured launches; empty for none.
  std::uint64_t capture_bytes = 0;  ///< The limit of all that is captured.
  /// Whether pages are closed to see the host's races. Some programs cannot live with that.
  bool watches_host = true;
};

void write_settings(const fs::path& folder, const RunSettings& settings);
RunSettings read_settings(const fs::path& folder);

/// An address in the program's code.
struct Frame {
  std::string file;           ///< The program or a library.
  std::uint64_t address = 0;  ///< As that file's symbols give it. It lies within the instruction.

  bool operator==(const Frame&) const = default;
};

/// Where the host did something.
struct HostSite {
  std::string action;         ///< "launched", "cudaMemcpyAsync", "read by the host".
  std::vector<Frame> frames;  ///< The innermost first, without those of our libraries.
};

/// One thing that happened. It is written at once, so a crash loses nothing.
struct Entry {
  enum class Kind {
    kStarted,    ///< A process made its first call.
    kModule,     ///< `kernels` were registered or loaded. `message` names the file that has them.
    kLaunched,   ///< The first launch of `kernel`. `message` says which code it runs.
    kRan,        ///< The first launch of `kernel` that ran to its end.
    kProgress,   ///< At most one a second: `number` launches have run, and `kernel` is running.
    kFinding,    ///< The cell fails with `verdict`.
    kWarning,    ///< A fault that does no harm.
    kError,      ///< A call returned an error. `message` gives the call, the error and the cause.
    kFailed,     ///< A launch failed, likewise. It fails the cell unless it is `kRead` later.
    kRead,       ///< The program was given the error of the `kFailed` with the same `number`.
    kNotJudged,  ///< It needs what is not modelled, and was ended. `message` has the cure.
    kClue,       ///< No fault by itself, but worth saying if the run fails.
    kRemark,     ///< For the report: "cuBLAS was ptxgate's stand-in, so NVIDIA's was not tested".
    kWatched,    ///< A process has closed pages of the host's memory.
  };

  Kind kind = Kind::kStarted;
  std::string message;
  Verdict verdict = Verdict::kNotRun;  ///< Of a finding, an error or a failed launch.
  std::string kernel;                  ///< A symbol; empty if no kernel is concerned.
  std::vector<SourceLine> lines;       ///< In device code. They have no text yet.
  std::vector<HostSite> sites;
  Strings kernels;
  Strings sources;  ///< With `kLaunched`: the paths of the files that its lines can name.
  std::uint64_t number = 0;
  std::int64_t process = 0;
};

constexpr auto names_of(Entry::Kind) {
  return std::array{"started",    "module",  "launched", "ran",    "progress",
                    "finding",    "warning", "error",    "failed", "read",
                    "not-judged", "clue",    "remark",   "watched"};
}

/// Any number of processes may append at once. Throws EnvironmentError.
void append_entry(const fs::path& folder, const Entry& entry);

/// The whole entries from byte `offset` on, in order. Moves `offset` past them.
std::vector<Entry> read_entries(const fs::path& folder, std::uint64_t& offset);

/// A counter for this process's launches that are queued and have not run. It outlives the process,
/// however that ends. Throws EnvironmentError.
std::uint64_t& make_launch_counter(const fs::path& folder);
/// The sum of those counters.
std::uint64_t launches_never_run(const fs::path& folder);

}  // namespace ptxgate::pose
