#include "result/stored_cell.hpp"

#include "result/fields.hpp"

namespace ptxgate::inline result {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DefectSighting, summary, compiler, state)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Observed, path, timing, resources, instructions,
                                                idle_case, modelled, blame, known_defect)

namespace {

Json unless_empty(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

CellKey read_key(const Json& stored, Subject::Kind kind) {
  CellKey key{.subject = {kind, stored.value("kernel", ""), stored.value("option_set", "")},
              .case_name = stored.at("case"),
              .jit = stored.value("jit", JitMode::kOff),
              .evidence = stored.value("evidence", Evidence::kStatic),
              .toolkit = stored.value("toolkit", ""),
              .driver = stored.value("driver", ""),
              .device = stored.value("device", std::optional<int>()),
              .block_size = stored.value("block_size", std::optional<std::uint32_t>()),
              .gpu = stored.value("gpu", "")};
  const std::string variant = stored.value("variant", "");
  // A program's build may have any name, even that of a variant.
  if (kind != Subject::Kind::kApplication || key.evidence == Evidence::kStatic)
    key.variant = Variant::named(variant);
  if (!key.variant) key.build = variant;
  if (variant == Subject::driver().name && key.label() == variant) key.subject = Subject::driver();
  if (const std::string target = stored.value("target", "");
      !target.empty() && target != key.target_name())
    key.target = parse_target(target);
  return key;
}

Excuse read_excuse(const std::string& reason, const Cell& cell) {
  if (reason == Excuse::old_failure().reason) return Excuse::old_failure();
  return {cell.shows_known_defect() ? Excuse::Source::kKnownDefect : Excuse::Source::kWaiver,
          reason};
}

}  // namespace

Json to_stored_cell(const Cell& cell) {
  const CellKey& key = cell.key;
  const KernelFacts& kernel = cell.kernel();
  Json stored = static_cast<const Outcome&>(cell);
  stored.update(Json(static_cast<const Observed&>(kernel)));
  stored["name"] = cell.name;
  stored["kernel"] = key.subject.name;
  stored["option_set"] = unless_empty(key.subject.option_set);
  stored["case"] = key.case_name;
  stored["variant"] = key.variant_name();
  stored["jit"] = key.jit;
  stored["evidence"] = key.evidence;
  stored["target"] = key.target_name();
  stored["gpu"] = unless_empty(key.gpu);
  stored["toolkit"] = key.toolkit;
  stored["driver"] = unless_empty(key.driver);
  stored["device"] = key.device;
  stored["block_size"] = key.block_size;
  stored["waived"] = cell.waived();
  stored["waiver_reason"] = unless_empty(cell.excuse.value_or(Excuse{}).reason);
  stored["change"] = cell.change;
  stored["reproduce"] = unless_empty(cell.reproduce);
  stored["saved"] = unless_empty(cell.saved);
  stored["seconds"] = cell.seconds;
  stored["kernel_count"] = cell.audit().kernel_count;
  stored["waiver_pattern"] = unless_empty(cell.audit().waiver_pattern);
  if (kernel.against_interpreter) stored["checked_against"] = "interpreter";
  if (cell.is_modelled()) stored["modelled"] = true;
  if (kernel.compiled_ahead) stored["compiled_ahead"] = true;
  if (kernel.is_canary) stored["canary"] = true;
  if (const AppRun* run = cell.app()) {
    stored["app"] = *run;
    if (!run->blamed.empty()) stored["blame"] = run->blamed.front().blame;
  }
  return stored;
}

Cell from_stored_cell(const Json& stored, Subject::Kind kind) {
  Cell cell{stored.get<Outcome>(), stored.value("name", ""), read_key(stored, kind)};
  if (kind == Subject::Kind::kKernel) {
    cell.payload = KernelFacts{stored.get<Observed>(), !stored.value("checked_against", "").empty(),
                               stored.value("compiled_ahead", false),
                               stored.value("canary", stored.contains("known_defect"))};
  } else if (kind == Subject::Kind::kFile) {
    cell.payload = AuditFacts{
        cell.name.substr(0, cell.name.rfind("/" + cell.key.case_name + "/" + cell.key.path_name())),
        stored.value("kernel_count", std::optional<std::size_t>()),
        stored.value("waiver_pattern", "")};
  } else if (stored.contains("app")) {
    cell.payload = stored["app"].get<AppRun>();
  }
  if (stored.value("waived", false))
    cell.excuse = read_excuse(stored.value("waiver_reason", ""), cell);
  cell.change = stored.value("change", std::optional<Change>());
  cell.reproduce = stored.value("reproduce", "");
  cell.saved = stored.value("saved", "");
  cell.seconds = stored.value("seconds", 0.0);
  return cell;
}

}  // namespace ptxgate::inline result
