#include "result/stored.hpp"

#include <fmt/format.h>

#include "result/fields.hpp"
#include "result/stored_cell.hpp"

namespace ptxgate::inline result {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KernelOnTarget, status, image, driver, body,
                                                registers, local_bytes, jit_error, unlinkable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AuditedKernel, symbol, member, images, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ServiceCounts, native, jit, missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FileOnTarget, native, jit, missing, driver,
                                                jit_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ContainerCounts, containers, cubins, ptx, overview)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AuditedFile, path, containers, cubins, ptx, overview, embedded,
                                   unreadable, lacks_device_link, targets, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Waiver, cells, verdict, reason, expires, place,
                                                state, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UncheckedKernel, kernel, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TargetReadiness, target, kernels, checked, failed,
                                                unchecked, gpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TargetLoad, kernel, toolkit, target, applies, from_nvrtc, image,
                                   ptx)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ToolkitRecord, version, path, nvrtc, host_compiler,
                                                bundle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stage, name, seconds, background)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimingChange, cell, part, old_ms, new_ms, trend, causes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunComparison, baseline, threshold_percent, environment, timings,
                                   conclusion)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Environment, ptxgate, started, seconds, seed,
                                                toolkits, gpus, no_gpu, timing, cold_l2, filters,
                                                stages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Results, command, environment, files, gated,
                                                warnings, waivers, problems, comparison, app, shard,
                                                readiness, loads)

namespace {

constexpr int kFormat = 1;
constexpr int kDeepestNesting = 32;

/// Copying a JSON value recurses. The parser's own callback could check the depth, but it takes
/// time in proportion to the square of an array's length.
void require_shallow(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > kDeepestNesting)
      throw InputError("it is nested too deeply");
  }
}

void drop_nulls(Json& value) {
  if (!value.is_structured()) return;
  for (auto member = value.begin(); member != value.end();) {
    drop_nulls(*member);
    member = member->is_null() ? value.erase(member) : std::next(member);
  }
}

}  // namespace

std::string to_stored(const Results& results) {
  Json document = results;
  document["format"] = kFormat;
  document["gate"] = judge_gate(results);
  if (results.shard) document["shard"]["cells"] = results.cells.size();
  for (const char* list : {"readiness", "loads"}) {
    if (document[list].empty()) document.erase(list);
  }
  Json& cells = document["cells"] = Json::array();
  for (const auto& cell : results.cells) cells.push_back(to_stored_cell(cell));
  drop_nulls(document);
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Results read_stored(const fs::path& path) {
  const std::string text = read_file(path);
  try {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
      throw InputError("it is UTF-16; save it as UTF-8");
    require_shallow(text);
    const Json document = Json::parse(text);
    if (document.at("format").get<int>() > kFormat) {
      throw InputError(
          fmt::format("it has format {}, and this ptxgate reads up to {}; upgrade ptxgate",
                      document["format"].dump(), kFormat));
    }
    Results results = document;
    const auto kind = results.command == "audit" ? Subject::Kind::kFile
                      : results.app              ? Subject::Kind::kApplication
                                                 : Subject::Kind::kKernel;
    for (const auto& cell : document.at("cells"))
      results.cells.push_back(from_stored_cell(cell, kind));
    // The first release gave a pass to a run in which every checked cell was waived.
    const bool was_lenient = document.at("gate") == Gate::kPass && results.problems.empty() &&
                             has_only_waived_cells(results);
    if (document.at("gate") != judge_gate(results) && !was_lenient)
      throw InputError("its gate does not follow from its cells");
    return results;
  } catch (const std::exception& error) {
    throw InputError(
        fmt::format("{}: cannot be read as a ptxgate result: {}", path.string(), error.what()));
  }
}

}  // namespace ptxgate::inline result
