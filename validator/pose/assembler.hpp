#pragma once

#include "pose/pose.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

// ptxas and nvlink stand in for the driver's JIT. These throw EnvironmentError if the toolkit
// cannot do that for this GPU.
namespace ptxgate::pose {

struct Assembly {
  std::string cubin;  ///< Empty if the code is wrong.
  std::string log;
};

Assembly assemble(const fs::path& ptxas, const Pose& gpu, std::string_view ptx,
                  Strings options = {});

/// Takes relocatable cubins, and whole host objects or archives by their extension.
Assembly link(const fs::path& ptxas, const Pose& gpu,
              const std::vector<std::pair<std::string, std::string>>& extensions_and_bytes);

}  // namespace ptxgate::pose
