#include "app/capture/capture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/capture/captured_kernel.hpp"
#include "suite/capture_seal.hpp"
#include "support/error.hpp"

namespace ptxgate::app {
namespace {

constexpr const char* kCaptureManifest = "ptxgate.toml";
constexpr const char* kCaptureData = "data";

bool is_captured_file(const fs::directory_entry& file) {
  return !file.is_symlink() && file.is_regular_file() &&
         is_captured_file_name((kCaptureData / file.path().filename()).string());
}

/// Only a capture's own files are ever replaced, so others may lie beside a whole capture.
void require_free_or_captured(const fs::path& folder) {
  const auto refuse = [&](const std::string& problem) {
    throw InputError(
        fmt::format("--capture: {} {}; name a new or empty folder, or an earlier capture",
                    folder.string(), problem));
  };
  if (folder.empty()) refuse("is an empty name");
  if (!fs::exists(fs::symlink_status(folder))) return;
  if (!fs::is_directory(folder)) refuse("is not a folder");
  const fs::path manifest = folder / kCaptureManifest;
  const fs::path data = folder / kCaptureData;
  if (fs::is_symlink(manifest) || fs::is_symlink(data) ||
      (fs::exists(data) && !fs::is_directory(data)))
    refuse("holds something other than a capture");
  if (fs::is_regular_file(manifest) && is_sealed(MappedFile(manifest).bytes())) return;
  // An interrupted capture has data, and no manifest yet.
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path() != data ||
        !std::ranges::all_of(fs::directory_iterator(data), is_captured_file))
      refuse(
          fmt::format("holds {}, which is no part of a capture", entry.path().filename().string()));
  }
}

/// Drops the cases that would take the capture past its limit. Each kernel's first goes before any
/// second. Returns the files of the others.
CaptureFiles::Sizes fit_into_limit(std::vector<CapturedKernel>& kernels, std::uint64_t limit) {
  constexpr std::uint64_t kLargestManifest = 15U << 20U;
  constexpr std::uint64_t kHeadingBytes = 1024;
  CaptureFiles::Sizes kept;
  std::uint64_t file_bytes = 0;
  std::uint64_t text_bytes = kHeadingBytes * (kernels.size() + 1);
  for (std::size_t rank = 0; rank < pose::kLaunchesOfAKernel; ++rank) {
    for (auto& kernel : kernels) {
      std::erase_if(kernel.cases, [&](const CapturedCase& launch) {
        if (launch.rank != rank) return false;
        CaptureFiles::Sizes added = launch.files;
        added.insert(kernel.code->files().begin(), kernel.code->files().end());
        std::uint64_t files = file_bytes;
        for (const auto& [name, size] : added) files += kept.contains(name) ? 0 : size;
        const std::uint64_t text = text_bytes + kHeadingBytes + launch.text.size() +
                                   kernel.symbol.size() + kernel.code->text().size();
        if (files + text > limit || text > kLargestManifest) {
          kernel
              .problems[text > kLargestManifest ? "the manifest would be too long"
                                                : pose::past_capture_limit(limit)]
              .insert(launch.number);
          return true;
        }
        kept.merge(added);
        std::tie(file_bytes, text_bytes) = std::pair(files, text);
        return false;
      });
    }
  }
  return kept;
}

void describe_capture(const CapturedKernel& kernel, CaptureSummary& summary) {
  for (const auto& [problem, launches] : kernel.problems) {
    summary.left_out.push_back(
        kernel.cases.empty() ? fmt::format("{} was not captured, because {}", kernel.name, problem)
                             : fmt::format("launch {} of {} was not captured, because {}",
                                           fmt::join(launches, " and "), kernel.name, problem));
  }
  if (kernel.cases.empty() && kernel.problems.empty())
    summary.left_out.push_back(
        fmt::format("{} was not captured, because {}", kernel.name, kernel.why_idle));
  for (const auto& [first, second] : kernel.unreconciled) {
    summary.left_out.push_back(fmt::format(
        "{} wrote other output as {} than as {}, from the same arguments and inputs. Their code "
        "differs too much to share one expected output, so each is checked only against its own; "
        "make sure that both are right",
        kernel.name, second, first));
  }
  std::set<std::string> remarks;
  for (const auto& launch : kernel.cases)
    remarks.insert(launch.remarks.begin(), launch.remarks.end());
  for (const auto& remark : remarks)
    summary.remarks.push_back(fmt::format("in the capture of {}, {}", kernel.name, remark));
  summary.kernels += kernel.cases.empty() ? 0 : 1;
  summary.launches += kernel.cases.size();
}

/// The manifest comes after its files, so the folder always holds the old capture or the new one.
void replace_capture(const fs::path& folder, const std::string& manifest, const fs::path& from,
                     const CaptureFiles::Sizes& files) {
  for (const auto& [name, size] : files) {
    if (fs::is_symlink(folder / name)) fs::remove(folder / name);
    write_file(folder / name, MappedFile(from / name).bytes());
  }
  write_file(folder / kCaptureManifest, manifest);
  for (const auto& file : fs::directory_iterator(folder / kCaptureData)) {
    if (is_captured_file(file) && !files.contains((kCaptureData / file.path().filename()).string()))
      fs::remove(file);
  }
}

}  // namespace

Capture::Capture(fs::path folder, std::uint64_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes) {
  try {
    require_free_or_captured(folder_);
  } catch (const fs::filesystem_error& error) {
    throw InputError(
        fmt::format("--capture: cannot read {}: {}", folder_.string(), error.code().message()));
  }
  require_writable(folder_ / kCaptureManifest);
}

fs::path Capture::begin_run(const pose::Pose& gpu) {
  fs::path folder = staging_ / std::to_string(runs_.size());
  fs::create_directory(folder);
  runs_.push_back({gpu, folder});
  return folder;
}

void Capture::note_passed(const fs::path& run) {
  for (Run& each : runs_) each.passed |= each.folder == run;
}

CaptureSummary Capture::write_suite() const {
  const CaptureFiles files;
  CapturedKernels kernels(runs_, files);
  const CaptureFiles::Sizes kept = fit_into_limit(kernels.all(), limit_bytes_);
  CaptureSummary summary;
  std::string tables;
  Strings from_failed_runs;
  for (const auto& kernel : kernels.all()) {
    describe_capture(kernel, summary);
    if (kernel.cases.empty()) continue;
    tables += write_kernel(kernel, runs_);
    if (!kernel.cases.front().runs.front()->passed) from_failed_runs.push_back(kernel.name);
  }
  if (summary.kernels == 0) return summary;

  Strings warnings = summary.left_out;
  if (!from_failed_runs.empty())
    warnings.push_back(
        "the program failed when it was captured, so the expected output of these kernels may be "
        "wrong: " +
        join(from_failed_runs, ", "));
  std::string text =
      "# Written by ptxgate app --capture. Remove the line above before you edit this file.\n";
  for (auto& warning : warnings) warning = "  " + toml_quoted(warning) + ",\n";
  if (!warnings.empty()) text += "warnings = [\n" + join(warnings, "") + "]\n";
  text = sealed(text + "\n[build]\nvariants = [\"shipped\", \"ptx-*\"]\nuntested = [\"*\"]\n" +
                tables);
  // The program may have written into the folder.
  if (fs::exists(folder_ / kCaptureManifest) || fs::exists(folder_ / kCaptureData))
    require_free_or_captured(folder_);
  replace_capture(folder_, text, files.folder(), kept);
  summary.bytes = text.size();
  for (const auto& [name, size] : kept) summary.bytes += size;
  return summary;
}

}  // namespace ptxgate::app
