#include "pose/assembler.hpp"

#include <fmt/format.h>

#include "image/cubin.hpp"
#include "image/ptx_skimmer.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace ptxgate::pose {
namespace {

constexpr double kToolSeconds = 600;

Assembly run_tool(const fs::path& tool, Strings words, const ScratchFolder& folder) {
  words.insert(words.begin(), {tool, "-o", "out.cubin"});
  const ProcessEnd end =
      run_process({words, folder.path(), {{"LD_AUDIT", {}}, {"LD_DEBUG", {}}, {"LD_PRELOAD", {}}}},
                  kToolSeconds);
  if (end.timed_out || end.signalled())
    throw EnvironmentError(tool.filename().string() + " " + end.describe());
  // A program that ignores SIGCHLD hides the status from us, so the file decides.
  const bool has_cubin = fs::exists(folder / "out.cubin") && end.status == 0;
  return {has_cubin ? read_file(folder / "out.cubin") : "", std::string(trim(end.output))};
}

/// No ptxas knows `future`, so the newest architecture that is known stands in for it.
Architecture architecture_for(const Pose& gpu, Architecture level) {
  const int capability = gpu.limits().capability;
  if (level.scope == Architecture::Scope::kChip || level.capability > capability) return level;
  return {capability, level.scope};
}

void require_tool(const fs::path& ptxas, const Pose& gpu) {
  if (!ptxas.empty()) return;
  throw EnvironmentError(
      fmt::format("{} would compile PTX, and only ptxas can tell what comes of that; put a CUDA "
                  "toolkit on PATH",
                  gpu.name));
}

}  // namespace

Assembly assemble(const fs::path& ptxas, const Pose& gpu, std::string_view ptx, Strings options) {
  require_tool(ptxas, gpu);
  const ImageKind kind = image::ptx_kind(ptx);
  const Architecture architecture = architecture_for(gpu, kind.architecture);
  options.insert(options.end(), {"-arch=" + architecture.sm(), "in.ptx"});
  const auto run_on = [&](std::string_view text) {
    const ScratchFolder folder;
    write_file(folder / "in.ptx", text);
    return run_tool(ptxas, options, folder);
  };
  Assembly assembly = run_on(ptx);
  if (!assembly.cubin.empty()) return assembly;
  const Assembly empty = run_on(fmt::format(".version {}.{}\n.target {}\n.address_size 64\n",
                                            kind.isa / 10, kind.isa % 10, kind.architecture.sm()));
  if (!empty.cubin.empty()) return assembly;
  throw EnvironmentError(fmt::format(
      "{} cannot compile {} PTX for {}, so put a toolkit that can first on PATH: {}",
      ptxas.string(), kind.name(), architecture.sm(), empty.log.substr(0, empty.log.find('\n'))));
}

Assembly link(const fs::path& ptxas, const Pose& gpu,
              const std::vector<std::pair<std::string, std::string>>& extensions_and_bytes) {
  require_tool(ptxas, gpu);
  if (gpu.target.is_future()) throw EnvironmentError("no linker can make machine code for future");
  const ScratchFolder folder;
  Architecture architecture{gpu.capability};
  Strings words;
  for (const auto& [extension, bytes] : extensions_and_bytes) {
    write_file(folder / words.emplace_back(fmt::format("{}.{}", words.size(), extension)), bytes);
    if (image::is_cubin(bytes))
      architecture.scope =
          std::max(architecture.scope, image::cubin_kind(bytes).architecture.scope);
  }
  words.push_back("-arch=" + architecture.sm());
  return run_tool(ptxas.parent_path() / "nvlink", words, folder);
}

}  // namespace ptxgate::pose
