// Advice for managed memory. It changes no result, but a program can read it back.

#include "pose/properties.hpp"
#include "runtime/calls/allocation.hpp"
#include "runtime/core/stream_state.hpp"

namespace ptxgate::runtime {
namespace {

using abi::Location;

constexpr Word kAdvicePage = 4096;
constexpr int kHostId = -1;
constexpr int kNoLocationId = -2;

/// cudaMemoryAdvise.
enum class AdviceKind : int {
  kReadMostly = 1,
  kNotReadMostly,
  kPreferred,
  kNotPreferred,
  kAccessedBy,
  kNotAccessedBy,
};

/// cudaMemRangeAttribute.
enum class RangeQuestion : int {
  kReadMostly = 1,
  kPreferred,
  kAccessedBy,
  kPrefetched,
  kPreferredType,
  kPreferredId,
  kPrefetchedType,
  kPrefetchedId,
};

struct PageAdvice {
  bool is_read_mostly = false;
  Location preferred;
  Location prefetched;
  std::set<unsigned> users;  ///< As unsigned numbers, so that the host comes last.
};

struct BlockAdvice {
  std::uint64_t id = 0;
  std::map<Address, PageAdvice> runs;  ///< Each lasts until the next one starts.
};

/// By a block's address, which a later block may have too.
struct AllAdvice : std::map<Address, BlockAdvice> {};

/// The runs that cover exactly the pages of these bytes.
auto advice_for(Address address, Word bytes) {
  const Block* block = block_at(address);
  require(block != nullptr && block->kind == Block::Kind::kManaged && bytes != 0 &&
          block->extent.holds(address, bytes));
  BlockAdvice& advice = lasting<AllAdvice>()[block->extent.offset];
  if (advice.id != block->id) advice = {block->id, {{0, {}}}};
  const auto split_at = [&](Address at) {
    return advice.runs.emplace(at, std::prev(advice.runs.upper_bound(at))->second).first;
  };
  const auto first = split_at(address / kAdvicePage * kAdvicePage);
  return std::ranges::subrange(first, split_at(sim::aligned_up(address + bytes, kAdvicePage)));
}

int id_of(Location location) {
  if (location.type == Location::Type::kNone) return kNoLocationId;
  return location.is_device() ? location.id : kHostId;
}

/// A device's number or a NUMA node's.
int place_number(Location location) {
  return location.type == Location::Type::kHostNode ? location.id : id_of(location);
}

Location location_of(int id) {
  return id == kHostId ? Location{Location::Type::kHost} : Location{Location::Type::kDevice, id};
}

Location checked_location(Location location, Error for_no_such_device) {
  check_location(location, for_no_such_device);
  if (location.type == Location::Type::kCurrentHostNode) return {Location::Type::kHostNode, 0};
  return location.type == Location::Type::kHost ? location_of(kHostId) : location;
}

void apply_advice(Address address, Word bytes, AdviceKind kind, Location location,
                  Error for_no_such_device) {
  using enum AdviceKind;
  require(kind >= kReadMostly && kind <= kNotAccessedBy && location.type != Location::Type::kNone);
  require_no_capture();
  if (kind == kPreferred || kind >= kAccessedBy)
    location = checked_location(location, for_no_such_device);
  for (auto& [start, page] : advice_for(address, bytes)) {
    if (kind <= kNotReadMostly) page.is_read_mostly = kind == kReadMostly;
    if (kind == kPreferred) page.preferred = location;
    if (kind == kNotPreferred) page.preferred = {};
    if (kind == kAccessedBy) page.users.insert(id_of(location));
    if (kind == kNotAccessedBy) page.users.erase(id_of(location));
  }
}

void advise(Address address, Word bytes, AdviceKind kind, Location location) {
  apply_advice(address, bytes, kind, location, Error::kInvalidValue);
}

void advise_by_id(Address address, Word bytes, AdviceKind kind, int id) {
  apply_advice(address, bytes, kind, location_of(id), Error::kInvalidDevice);
}

void prefetch(Address address, Word bytes, Location location, unsigned flags, Handle stream) {
  require(flags == 0);
  location = checked_location(location, Error::kInvalidDevice);
  if (pose::device_attribute(posed_gpu(), 0, pose::kHasConcurrentManagedAccess) == 0)
    fail(Error::kInvalidDevice,
         posed_gpu().name +
             " has no concurrent access to managed memory, and so cannot prefetch it");
  use_uncaptured_stream(stream);
  for (auto& [start, page] : advice_for(address, bytes)) page.prefetched = location;
  // It races with nothing, but on the legacy stream it orders the others.
  submit(stream, Task{[] {}});
}

void prefetch_by_id(Address address, Word bytes, int id, Handle stream) {
  prefetch(address, bytes, location_of(id), 0, stream);
}

/// What holds for all the pages.
PageAdvice common_advice(Address address, Word bytes) {
  const auto runs = advice_for(address, bytes);
  PageAdvice common = runs.front().second;
  for (const auto& run : runs) {
    const PageAdvice& page = run.second;
    common.is_read_mostly &= page.is_read_mostly;
    if (common.preferred != page.preferred) common.preferred = {};
    if (common.prefetched != page.prefetched) common.prefetched = {};
    std::erase_if(common.users, [&](int user) { return !page.users.contains(user); });
  }
  return common;
}

int answer_from(const PageAdvice& advice, RangeQuestion question) {
  using enum RangeQuestion;
  switch (question) {
    case kReadMostly: return advice.is_read_mostly ? 1 : 0;
    case kPreferred: return id_of(advice.preferred);
    case kPrefetched: return id_of(advice.prefetched);
    case kPreferredType: return static_cast<int>(advice.preferred.type);
    case kPrefetchedType: return static_cast<int>(advice.prefetched.type);
    case kPreferredId: return place_number(advice.preferred);
    case kPrefetchedId: return place_number(advice.prefetched);
    default: fail(Error::kInvalidValue);
  }
}

void get_range_attribute(int* into, Word room, RangeQuestion question, Address address,
                         Word bytes) {
  const PageAdvice advice = common_advice(address, bytes);
  require(into != nullptr && room != 0 && room % sizeof(int) == 0);
  if (question != RangeQuestion::kAccessedBy) {
    require(room == sizeof(int));
    *into = answer_from(advice, question);
    return;
  }
  std::vector<int> users(advice.users.begin(), advice.users.end());
  users.resize(room / sizeof(int), kNoLocationId);
  std::ranges::copy(users, into);
}

void get_range_attributes(int** into, const Word* rooms, const RangeQuestion* questions, Word count,
                          Address address, Word bytes) {
  require(into != nullptr && rooms != nullptr && questions != nullptr && count != 0);
  for (Word index = 0; index < count; ++index)
    get_range_attribute(into[index], rooms[index], questions[index], address, bytes);
}

}  // namespace

PTXGATE_CALLS(managed_advice){
    call<"cudaMemAdvise", advise_by_id>(12),
    call<"cudaMemAdvise_v2", advise>(12),
    call<"cudaMemAdvise", advise>(13),
    call<"cuMemAdvise", advise_by_id>(),
    call<"cuMemAdvise_v2", advise>(),
    call<"cudaMemPrefetchAsync", prefetch_by_id>(12),
    call<"cudaMemPrefetchAsync_v2", prefetch>(12),
    call<"cudaMemPrefetchAsync", prefetch>(13),
    call<"cuMemPrefetchAsync", prefetch_by_id>(),
    call<"cuMemPrefetchAsync_v2", prefetch>(),
    call<"cudaMemRangeGetAttribute", get_range_attribute>(),
    call<"cuMemRangeGetAttribute", get_range_attribute>(),
    call<"cudaMemRangeGetAttributes", get_range_attributes>(),
    call<"cuMemRangeGetAttributes", get_range_attributes>(),
};

}  // namespace ptxgate::runtime
