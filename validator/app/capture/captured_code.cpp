#include "app/capture/captured_code.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "image/cubin.hpp"
#include "image/relocatable.hpp"
#include "ptx/tokens.hpp"
#include "support/hash.hpp"

namespace ptxgate::app {

namespace {

std::string without_line_information(std::string_view ptx) {
  std::string kept;
  for (const auto& line : split(ptx, "\n")) {
    const std::string_view start = trim(line);
    if (start.starts_with(".section")) break;
    const std::string_view word = start.substr(0, start.find_first_of(" \t"));
    if (word != ".loc" && word != ".file") kept += line + "\n";
  }
  return kept;
}

}  // namespace

CapturedCode::CapturedCode(const pose::StagedLaunch& launch, const fs::path& run,
                           const CaptureFiles& files)
    : linked_(pose::read_staged_blob(run, launch.code)) {
  const auto add_file = [&](std::string_view bytes) {
    if (bytes.starts_with(image::kContainerMagic)) return files.add(bytes, ".fatbin", files_);
    return image::is_cubin(bytes) ? files.add(bytes, ".cubin", files_)
                                  : files.add(up_to_nul(bytes), ".ptx", files_);
  };
  text_ = "binary = " + toml_quoted(add_file(linked_)) + "\n";
  Strings names;
  for (const auto& unit : launch.units)
    names.push_back(add_file(units_.emplace_back(pose::read_staged_blob(run, unit))));
  if (!names.empty()) text_ += fmt::format("units = {}\n", names);
}

toolkit::LoadableCode& CapturedCode::loadable(const std::string& kernel) {
  toolkit::LoadableCode*& code = by_kernel_[units_.empty() ? "" : kernel];
  if (code == nullptr) {
    const std::string bytes = image::with_relocatable_ptx(linked_, units_, {kernel});
    code = &by_digest_.try_emplace(digest(bytes), bytes).first->second;
  }
  return *code;
}

std::set<int> CapturedCode::capabilities(const std::string& kernel) {
  std::set<int> all;
  for (const auto& image : loadable(kernel).container().images)
    all.insert(image.kind.architecture.capability);
  return all;
}

std::set<int> CapturedCode::levels(const std::string& kernel) {
  toolkit::LoadableCode& code = loadable(kernel);
  std::set<int> all;
  for (const auto& image : code.container().images) all.insert(code.level_of(image).capability);
  return all;
}

std::optional<int> CapturedCode::level_for(const std::string& kernel, Target gpu) {
  toolkit::LoadableCode& code = loadable(kernel);
  const image::Image* image = select_image(code.container(), gpu, JitMode::kOff);
  return image == nullptr ? std::nullopt : std::optional(code.level_of(*image).capability);
}

std::set<int> CapturedCode::levels_like(const std::string& kernel, const std::set<int>& known) {
  if (known == levels(kernel)) return known;
  toolkit::LoadableCode& code = loadable(kernel);
  std::map<std::string, std::set<int>> by_meaning;
  for (const auto& image : code.container().images) {
    const std::string& text = code.ptx_behind(image);
    if (text.empty() || image::needs_linking(text)) continue;
    const ptx::PtxSlicer& slicer = slicers_.try_emplace(&text, text).first->second;
    by_meaning[ptx::digest_of_meaning(without_line_information(slicer.slice({kernel})))].insert(
        code.level_of(image).capability);
  }
  std::set<int> alike = known;
  for (const auto& [meaning, some] : by_meaning) {
    if (std::ranges::find_first_of(some, known) != some.end())
      alike.insert(some.begin(), some.end());
  }
  return alike;
}

}  // namespace ptxgate::app
