#pragma once

#include <string>
#include <string_view>

#include "support/file.hpp"
#include "support/setting.hpp"

// The manifest of a capture starts with a line that gives its format and the checksum of the rest.
// Each of its other files is named after its own checksum.
namespace ptxgate::inline suite {

/// Puts that line before a manifest.
std::string sealed(const std::string& manifest);

/// Whether the text starts with that line, right or wrong.
bool is_sealed(std::string_view manifest);

/// The path, from the capture's folder, of a file with this content: "data/CHECKSUM.npy".
std::string captured_file_name(std::string_view content, std::string_view extension);
bool is_captured_file_name(std::string_view name);

/// The lines that start a case. `gpus` made the launch: "H100 (sm_90) and L4 (sm_89)".
std::string captured_case_heading(std::uint64_t launch, std::string_view gpus,
                                  std::string_view name);

/// The `gpus` of a case in a manifest's text. Empty if it has no such heading.
std::string gpus_of_captured_case(std::string_view manifest, std::string_view kernel,
                                  std::string_view name);

/// Reads any manifest. Throws InputError, also for a capture that is damaged or of a newer format.
Setting read_manifest_file(const fs::path& path);

}  // namespace ptxgate::inline suite
