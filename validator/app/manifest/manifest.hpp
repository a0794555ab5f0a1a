#pragma once

#include "app/manifest/application.hpp"

namespace ptxgate::app {

/// The `[[app]]` tables of a ptxgate.toml, or of the one in a folder. A `command` takes the place
/// of the builds. Throws InputError.
std::vector<Application> read_applications(fs::path path, const Strings& command = {});

/// `words`, with the program's whole path first. A bare name is looked for in `folder`, if that is
/// not empty, and then on PATH. Throws InputError.
Strings locate_program(Strings words, const fs::path& folder);

/// A pose for each GPU, however many of the names mean it. Throws InputError.
std::vector<pose::Pose> parse_poses(const Strings& names);

/// Throws InputError.
JitMode parse_mode(std::string_view name);

}  // namespace ptxgate::app
