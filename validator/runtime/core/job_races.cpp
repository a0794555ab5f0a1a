#include <fmt/format.h>

#include "runtime/core/findings.hpp"
#include "runtime/core/job.hpp"
#include "support/symbols.hpp"

namespace ptxgate::runtime {
namespace {

using sim::Touch;

/// The worst pair of touches of the same bytes by two parties that nothing orders.
struct Clash {
  std::optional<std::pair<Touch, Touch>> pair;
  /// One waits for a flag that the other sets, which may order the rest.
  bool has_handshake = false;

  /// Writing again what the other has written does no harm.
  static bool is_harmless(const Touch& later, const Touch& earlier) {
    return later.writes && earlier.writes && !later.changes;
  }

  void add(const Touch& later, const Touch& earlier) {
    if (later.is_strong && earlier.is_strong) {
      has_handshake |= later.writes != earlier.writes;
    } else if (!pair || (is_harmless(pair->first, pair->second) && !is_harmless(later, earlier))) {
      pair = {later, earlier};
    }
  }

  void add(const std::vector<Touch>& later, const std::vector<Touch>& earlier) {
    if (later.empty() || earlier.empty()) return;
    const Address start = earlier.front().bytes.offset;
    for (const Touch& one : touches_in(later, {start, earlier.back().bytes.end() - start})) {
      for (const Touch& other : touches_in(earlier, one.bytes)) add(one, other);
    }
  }
};

/// "`scale` at scale.cu:12", "cudaMemcpyAsync".
std::string party(const Job& job, const Touch& touch) {
  if (std::holds_alternative<HostCall>(job.operation)) return "a host function";
  if (touch.op == nullptr) return job.site.action;
  const SourceLine line = sim::line_of(*touch.op);
  return fmt::format("`{}`{}", qualified_name(job.kernel()),
                     line.file.empty() ? "" : " at " + line.place());
}

const char* verb(const Touch& touch) {
  return touch.writes ? "writes" : "reads";
}

std::string byte_name(const Touch& one, const Touch& other) {
  const Address address = std::max(one.bytes.offset, other.bytes.offset);
  const Block* block = block_at(address);
  if (block == nullptr) return "memory that has since been freed";
  return fmt::format("byte {} of '{}'", address - block->extent.offset, block->name);
}

void report_clash(const Clash& clash, std::string message, const std::string& kernel,
                  const std::vector<const Site*>& sites) {
  if (!clash.pair) return;
  const auto& [later, earlier] = *clash.pair;
  const bool is_harmless = Clash::is_harmless(later, earlier);
  if (is_harmless) message += "; both write the same value";
  if (clash.has_handshake) message += "; a flag that they share may order them";
  std::vector<SourceLine> lines;
  for (const Touch& touch : {later, earlier}) {
    if (touch.op != nullptr) lines.push_back(sim::line_of(*touch.op));
  }
  report_finding({Verdict::kRace, message, lines}, kernel, sites,
                 is_harmless || clash.has_handshake);
}

}  // namespace

void check_races(const Job& job, const Job& earlier) {
  Clash clash;
  clash.add(job.footprint.reads, earlier.footprint.writes);
  clash.add(job.footprint.writes, earlier.footprint.reads);
  clash.add(job.footprint.writes, earlier.footprint.writes);
  if (!clash.pair) return;
  const auto& [own, other] = *clash.pair;
  const bool frees = !job.written_block.empty() && block_at(own.bytes.offset) == nullptr;
  const std::string deed = frees ? "frees '" + job.written_block + "'"
                                 : fmt::format("{} {}", verb(own), byte_name(own, other));
  report_clash(clash,
               fmt::format("{} {}, which {} {}, and no stream, event or graph edge orders the two",
                           party(job, own), deed, party(earlier, other), verb(other)),
               job.kernel().empty() ? earlier.kernel() : job.kernel(), {&job.site, &earlier.site});
}

void check_races(const Job& job, std::span<const HostTouch> touches) {
  Clash clash;
  const HostTouch* culprit = nullptr;
  for (const HostTouch& host : touches) {
    if (host.last_job < job.number) continue;
    // Whether the host's access is volatile or atomic cannot be seen, so it is trusted to be.
    const Touch touch{.bytes = {host.address, 1}, .writes = host.writes, .is_strong = true};
    // A write was first seen as a read.
    if (clash.pair && culprit != nullptr && culprit->address == host.address) clash.pair.reset();
    const bool had_pair = clash.pair.has_value();
    for (const Touch& write : touches_in(job.footprint.writes, touch.bytes))
      clash.add(touch, write);
    for (const Touch& read : touches_in(job.footprint.reads, touch.bytes)) {
      if (host.writes) clash.add(touch, read);
    }
    if (!had_pair && clash.pair) culprit = &host;
  }
  if (!clash.pair) return;
  const auto& [host, own] = *clash.pair;
  report_clash(clash,
               fmt::format("the host {} {}, which {} {}, before it has waited for that", verb(host),
                           byte_name(host, own), party(job, own), verb(own)),
               job.kernel(), {&culprit->site, &job.site});
}

}  // namespace ptxgate::runtime
