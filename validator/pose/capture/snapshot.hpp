#pragma once

#include "arch/texture.hpp"
#include "pose/capture/observed_launch.hpp"
#include "pose/capture/output_rule.hpp"

namespace ptxgate::pose {

/// A memory starts at such an address, so that its content stays as aligned as it was.
constexpr std::uint64_t kKeptAlignment = 512;

/// One launch, in the terms of a manifest's `memory`, `textures` and `args`. It holds no address.
struct Snapshot {
  using Blob = std::string;  ///< The digest of some bytes; empty for none.
  using Pair = std::array<std::uint64_t, 2>;

  struct Part {
    OutputRule rule;
    std::uint64_t bytes = 0;
    Blob ranges;  ///< Pairs of an offset and a size.
    Blob before;
    Blob after;
  };

  struct Memory {
    std::uint64_t bytes = 0;
    std::string symbol;
    std::vector<Part> parts;
    /// Pairs of an offset and a memory's number. Textures count on from the last memory.
    Blob pointers;
    Blob pointers_after;
  };

  struct TextureUse {
    Texture settings;  ///< Its `texels` are offsets.
    std::vector<std::size_t> memories;
  };

  struct Argument {
    std::string bytes;
    std::vector<Pair> pointers;
  };

  LaunchShape shape;
  std::vector<Memory> memories;
  std::vector<TextureUse> textures;
  std::vector<Argument> arguments;

  bool has_output() const;
};

/// Bytes by their digest.
using Blobs = std::map<Snapshot::Blob, std::string>;

Snapshot::Blob add_blob(Blobs& blobs, std::string bytes);

/// Decides what to store of a launch. Throws NotCapturable, also if that is more than `most_bytes`.
Snapshot take_snapshot(const ObservedLaunch& launch, const ProgramMemory& memory,
                       std::uint64_t most_bytes, Blobs& blobs);

/// The reason that it gives then.
std::string past_capture_limit(std::uint64_t most_bytes);

}  // namespace ptxgate::pose
