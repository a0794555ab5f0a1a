#include "app/run/contained_run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <set>
#include <thread>

#include "support/error.hpp"
#include "support/interrupt.hpp"

namespace ptxgate::app {
namespace {

void add_usage(AppUsage& total, const rusage& usage) {
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
  };
  total.user_seconds += seconds(usage.ru_utime);
  total.system_seconds += seconds(usage.ru_stime);
  total.peak_bytes = std::max(total.peak_bytes, static_cast<std::uint64_t>(usage.ru_maxrss) << 10U);
}

std::set<pid_t> own_children() {
  std::set<pid_t> children;
  siginfo_t any{};
  if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) != 0) return children;
  const std::string self = std::to_string(getpid());
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const auto pid = parse_integer<pid_t>(entry->path().filename().string());
    if (!pid) continue;
    std::string line;
    std::getline(std::ifstream(entry->path() / "stat"), line, '\0');
    const Strings fields = split(line.substr(line.rfind(')') + 1), " ");
    if (fields.size() > 1 && fields[1] == self) children.insert(*pid);
  }
  return children;
}

/// While this lives, a descendant whose parent ends becomes our child, whatever its session.
class Orphanage {
 public:
  explicit Orphanage(ContainedEnd& end) : end_(end), strangers_(own_children()) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }
  Orphanage(const Orphanage&) = delete;
  Orphanage& operator=(const Orphanage&) = delete;

  ~Orphanage() {
    // Killing our children makes their children ours, so repeat until none is left.
    while (end_orphans()) {
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0);
  }

 private:
  bool end_orphans() {
    std::set<pid_t> orphans = own_children();
    std::erase_if(orphans,
                  [&](pid_t pid) { return strangers_.contains(pid) || kill(pid, SIGKILL) != 0; });
    for (const pid_t pid : orphans) {
      rusage usage{};
      int status = 0;
      if (wait4(pid, &status, 0, &usage) != pid) continue;
      add_usage(end_.usage, usage);
      if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) end_.killed.insert(pid);
    }
    return !orphans.empty();
  }

  ContainedEnd& end_;
  std::set<pid_t> strangers_;  ///< A shell that ran `exec ptxgate` may have left us children.
};

/// Copies what the program prints to a file, up to a limit.
class OutputCopier {
 public:
  OutputCopier(const fs::path& path, std::size_t limit)
      : file_(path, std::ios::binary), room_(limit) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw EnvironmentError(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
    source_ = Descriptor(ends[0]);
    program_end_ = Descriptor(ends[1]);
    fcntl(source_.get(), F_SETFL, O_NONBLOCK);
  }

  Descriptor take_program_end() { return std::move(program_end_); }
  /// -1 once every writer has closed it.
  int source() const { return source_.get(); }
  bool flooded() const { return flooded_; }

  /// Returns whether there was anything to copy.
  bool carry() {
    std::array<char, 1U << 16U> chunk;  // NOLINT(*-member-init): read fills it
    const ssize_t size = read(source_.get(), chunk.data(), chunk.size());
    if (size == 0) source_ = Descriptor();
    if (size <= 0) return false;
    const std::size_t kept = std::min(room_, static_cast<std::size_t>(size));
    flooded_ = kept < static_cast<std::size_t>(size);
    room_ -= kept;
    if (!file_.write(chunk.data(), static_cast<std::streamsize>(kept)).flush()) {
      throw EnvironmentError(
          fmt::format("cannot keep the program's output: {}", std::strerror(errno)));
    }
    return true;
  }

  /// A filter such as tee may still be writing when the program has gone.
  void carry_the_rest() {
    constexpr double kPatience = 1;
    const auto deadline = deadline_after(kPatience);
    while (source_ && !flooded_ && Clock::now() < deadline) {
      throw_if_interrupted();
      if (!carry() && source_) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

 private:
  std::ofstream file_;
  std::size_t room_;
  Descriptor source_, program_end_;
  bool flooded_ = false;
};

}  // namespace

ContainedEnd run_contained(const Command& command, const fs::path& input, const fs::path& output,
                           RunLimits limits) {
  const Descriptor typed(input.empty() ? -1 : open(input.c_str(), O_RDONLY | O_CLOEXEC));
  if (!typed && !input.empty())
    throw EnvironmentError(fmt::format("cannot read {}: {}", input.string(), std::strerror(errno)));
  OutputCopier copier(output, limits.output_bytes);
  ContainedEnd result;
  {
    const Orphanage orphanage(result);
    const Stopwatch watch;
    const auto deadline = deadline_after(limits.seconds);
    Process process(command, Process::Streams{typed.get(), copier.take_program_end().get()});
    auto event = Process::Event::kReadable;
    while (event == Process::Event::kReadable && !copier.flooded()) {
      event = Clock::now() > deadline ? Process::Event::kDeadline
                                      : process.wait(deadline, copier.source());
      if (event == Process::Event::kReadable) copier.carry();
    }
    result.usage.real_seconds = watch.seconds();
    if (event == Process::Event::kExited) copier.carry_the_rest();
    result.end = process.finish(event == Process::Event::kDeadline);
  }
  add_usage(result.usage, result.end.usage);
  result.flooded = copier.flooded();
  return result;
}

}  // namespace ptxgate::app
