#include "helpers/call_parts.hpp"

#include <fmt/format.h>

namespace ptxgate::test {
namespace {
constexpr const char* kPartsFolder = "fixtures/runtime/calls";
}

Strings call_families() {
  Strings families;
  for (const fs::path& file : fs::directory_iterator(kPartsFolder)) {
    if (file.extension() == ".cu") families.push_back(file.stem());
  }
  std::ranges::sort(families);
  return families;
}

fs::path record_of(const std::string& family) {
  return fs::path(kPartsFolder) / (family + ".txt");
}

fs::path build_call_parts(const Workspace& workspace) {
  std::string source;
  for (const std::string& family : call_families())
    source += fmt::format("#include \"{}.cu\"\n", family);
  workspace.tool("nvcc", {"-std=c++17", "-arch=sm_90", "-lineinfo", "--cudart=shared", "-w", "-I",
                          fs::absolute(kPartsFolder), workspace.write("parts.cu", source), "-o",
                          "parts", "-lcuda", "-lcublas"});
  return workspace.folder / "parts";
}

std::string describe_departures(const std::string& recorded, const std::string& printed) {
  constexpr int kMostShown = 10;
  Strings wanted = split(recorded, "\n");
  Strings seen = split(printed, "\n");
  wanted.resize(std::max(wanted.size(), seen.size()), "(nothing)");
  seen.resize(wanted.size(), "(nothing)");
  std::string heading;
  std::string departures;
  for (std::size_t line = 0, shown = 0; line < wanted.size() && shown < kMostShown; ++line) {
    if (wanted[line].starts_with("== ")) heading = wanted[line];
    if (wanted[line] == seen[line]) continue;
    departures +=
        fmt::format("{}\n  recorded: {}\n  printed:  {}\n", heading, wanted[line], seen[line]);
    ++shown;
  }
  return departures;
}

std::string PosedEnd::messages(pose::Entry::Kind kind) const {
  std::string lines;
  for (const pose::Entry& entry : entries) {
    if (entry.kind == kind) lines += entry.message + "\n";
  }
  return lines;
}

PosedEnd run_over_our_libraries(const Strings& words, const std::string& gpu, unsigned devices) {
  const ScratchFolder run;
  pose::write_settings(
      run.path(), {.gpu = gpu, .devices = devices, .ptxas = find_program("ptxas").value_or("")});
  const Command command{
      .words = words,
      .environment = {{pose::kRunVariable, run.path()},
                      {"LD_AUDIT", build_folder() / "lib/ptxgate/libptxgate_loader.so"}},
      .whole_output = true};
  PosedEnd posed{run_process(command, 600)};
  std::uint64_t offset = 0;
  posed.entries = pose::read_entries(run.path(), offset);
  return posed;
}

}  // namespace ptxgate::test
