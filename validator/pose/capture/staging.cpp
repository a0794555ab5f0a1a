#include "pose/capture/staging.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "support/cbor.hpp"

namespace ptxgate::pose {
namespace {

/// The text of a struct that has no pointers.
template <class Plain>
std::string as_plain_bytes(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Plain>
Plain from_plain_bytes(std::string bytes) {
  Plain value;
  bytes.resize(sizeof value);
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  return value;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputRule, role, has_input, type, rtol, any_order, varies,
                                   is_from_machine)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot::Part, rule, bytes, ranges, before, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot::Memory, bytes, symbol, parts, pointers, pointers_after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot::Argument, bytes, pointers)

void to_json(Json& staged, const Snapshot::TextureUse& texture) {
  staged = Json::array({as_plain_bytes(texture.settings), texture.memories});
}

void from_json(const Json& staged, Snapshot::TextureUse& texture) {
  texture = {from_plain_bytes<Texture>(staged.at(0)), staged.at(1)};
}

void to_json(Json& staged, const Snapshot& snapshot) {
  staged = Json::array(
      {as_plain_bytes(snapshot.shape), snapshot.memories, snapshot.textures, snapshot.arguments});
}

void from_json(const Json& staged, Snapshot& snapshot) {
  snapshot = {from_plain_bytes<LaunchShape>(staged.at(0)), staged.at(1), staged.at(2),
              staged.at(3)};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StagedLaunch, symbol, number, code, units, stack_bytes, snapshot,
                                   problem, is_idle)

void stage_launch(const fs::path& folder, std::uint64_t sequence, const StagedLaunch& launch,
                  const Blobs& blobs, std::uint64_t most_bytes) {
  std::uint64_t added = 0;
  for (const auto& [name, bytes] : blobs) added += fs::exists(folder / name) ? 0 : bytes.size();
  if (added > 0) {
    for (const auto& file : fs::directory_iterator(folder)) {
      // Another process may be renaming it.
      std::error_code gone;
      const auto size = file.file_size(gone);
      if (!gone) added += size;
    }
    // Half of the room is kept for the first launches of kernels that are still to come.
    if (added > (launch.number == 1 ? most_bytes : most_bytes / 2))
      throw NotCapturable(past_capture_limit(most_bytes));
  }
  for (const auto& [name, bytes] : blobs) {
    if (!fs::exists(folder / name)) write_file(folder / name, bytes);
  }
  std::string bytes;
  Json::to_cbor(launch, bytes);
  write_file(folder / fmt::format("{:010}-{:010}.launch", getpid(), sequence), bytes);
}

std::vector<StagedLaunch> read_staged_launches(const fs::path& folder) {
  std::set<fs::path> files;
  for (const auto& file : fs::directory_iterator(folder)) {
    if (file.path().extension() == ".launch") files.insert(file);
  }
  std::vector<StagedLaunch> launches;
  launches.reserve(files.size());
  for (const auto& file : files) launches.push_back(parse_cbor(read_file(file)));
  return launches;
}

std::string read_staged_blob(const fs::path& folder, const Snapshot::Blob& blob) {
  return blob.empty() ? "" : read_file(folder / blob);
}

}  // namespace ptxgate::pose
