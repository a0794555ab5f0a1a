#include "runtime/core/host_watch.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace ptxgate::runtime {
namespace {

/// Each touch splits a mapping, and Linux allows a process about 65,000 of those.
constexpr std::size_t kMostTouches = 16384;
/// In a larger block, a page that the work uses only in part may be the target of a `read`.
constexpr Word kSmallBlock = Word{64} << 10U;
constexpr unsigned kRegisteredReadOnly = 8;
constexpr char kOpen = PROT_READ | PROT_WRITE;

struct Watched {
  Extent pages;
  std::string protections;  ///< One for each page.
  bool has_closed_pages = false;
};

struct Watch {
  std::mutex mutex;
  std::map<Address, Watched> blocks;  ///< By their first page.
  std::vector<Address> closed;
  std::vector<HostTouch> touches;
  std::atomic<std::uint64_t> last_job = 0;
  struct sigaction program_handler{};
  const Word page = sysconf(_SC_PAGESIZE);

  Word down(Address address) const { return address / page * page; }
  Word up(Address address) const { return sim::aligned_up(address, page); }

  /// Registered memory shares its first and last pages with whatever lies beside it.
  Extent pages_of(const Block& block) const {
    const Address first = up(block.extent.offset);
    const Address end =
        block.kind == Block::Kind::kRegistered ? down(block.extent.end()) : up(block.extent.end());
    return {first, std::max(end, first) - first};
  }
};

void open_pages(Watched& watched) {
  if (!std::exchange(watched.has_closed_pages, false)) return;
  mprotect(host_bytes(watched.pages.offset), watched.pages.size, kOpen);
  std::ranges::fill(watched.protections, kOpen);
}

/// Returns false if the address is none of ours. A write to a closed page faults twice, and so
/// counts as a read first.
bool note_touch(Address address) {
  auto& watch = lasting<Watch>();
  const std::scoped_lock lock(watch.mutex);
  const auto next = watch.blocks.upper_bound(address);
  if (next == watch.blocks.begin()) return false;
  Watched& watched = std::prev(next)->second;
  if (!watched.pages.holds(address, 1)) return false;
  char& protection = watched.protections[(address - watched.pages.offset) / watch.page];
  if (protection != kOpen) {
    const bool writes = protection == PROT_READ;
    watch.touches.push_back({address, writes, watch.last_job, std::this_thread::get_id(),
                             site_of(writes ? "written by the host" : "read by the host")});
  }
  protection = protection == PROT_NONE ? char{PROT_READ} : kOpen;
  if (mprotect(host_bytes(watch.down(address)), watch.page, protection) != 0 ||
      watch.touches.size() >= kMostTouches)
    open_pages(watched);
  return true;
}

void on_fault(int signal, siginfo_t* info, void* machine) {
  const int saved_errno = errno;
  const bool is_ours =
      info->si_code == SEGV_ACCERR && note_touch(reinterpret_cast<Address>(info->si_addr));
  errno = saved_errno;
  if (is_ours) return;
  const struct sigaction& theirs = lasting<Watch>().program_handler;
  if ((theirs.sa_flags & SA_SIGINFO) != 0) return theirs.sa_sigaction(signal, info, machine);
  if (theirs.sa_handler != SIG_DFL && theirs.sa_handler != SIG_IGN)
    return theirs.sa_handler(signal);
  sigaction(signal, &theirs, nullptr);
  raise(signal);
}

/// Test frameworks install a handler of their own for each test, so this is checked each time.
void install_handler(Watch& watch) {
  struct sigaction ours{};
  ours.sa_sigaction = on_fault;
  ours.sa_flags = SA_SIGINFO | SA_NODEFER;
  struct sigaction found{};
  sigaction(SIGSEGV, &ours, &found);
  if (found.sa_sigaction != on_fault) watch.program_handler = found;
}

}  // namespace

void watch(Extent bytes, bool work_writes) {
  const Block* block = block_at(bytes.offset);
  if (block == nullptr || !block->is_on_host() || !settings().watches_host) return;
  if (block->kind == Block::Kind::kRegistered && (block->flags & kRegisteredReadOnly) != 0) return;
  auto& watch = lasting<Watch>();
  const Extent all = watch.pages_of(*block);
  const bool is_small = block->extent.size <= kSmallBlock || bytes.size < watch.page;
  const Address first =
      std::max(all.offset, is_small ? watch.down(bytes.offset) : watch.up(bytes.offset));
  const Address end =
      std::min(all.end(), is_small || bytes.end() == block->extent.end() ? watch.up(bytes.end())
                                                                         : watch.down(bytes.end()));
  if (first >= end) return;
  static std::once_flag reported;
  std::call_once(reported, [] { report({.kind = pose::Entry::Kind::kWatched}); });
  const std::scoped_lock lock(watch.mutex);
  Watched& watched = watch.blocks[all.offset];
  if (watched.protections.empty()) watched = {all, std::string(all.size / watch.page, kOpen)};
  install_handler(watch);
  if (!std::exchange(watched.has_closed_pages, true)) watch.closed.push_back(all.offset);
  const char wanted = work_writes ? PROT_NONE : PROT_READ;
  const auto is_too_open = [&](char protection) { return protection > wanted; };
  const auto pages = std::span(watched.protections)
                         .subspan((first - all.offset) / watch.page, (end - first) / watch.page);
  for (auto run = pages.begin();
       (run = std::find_if(run, pages.end(), is_too_open)) != pages.end();) {
    const auto run_end = std::find_if_not(run, pages.end(), is_too_open);
    mprotect(host_bytes(first + ((run - pages.begin()) * watch.page)), (run_end - run) * watch.page,
             wanted);
    std::fill(run, run_end, wanted);
  }
}

void stop_watching() {
  auto& watch = lasting<Watch>();
  const std::scoped_lock lock(watch.mutex);
  for (const Address first : std::exchange(watch.closed, {})) {
    if (const auto found = watch.blocks.find(first); found != watch.blocks.end())
      open_pages(found->second);
  }
}

void forget_watch(const Block& block) {
  auto& watch = lasting<Watch>();
  const std::scoped_lock lock(watch.mutex);
  const Extent pages = watch.pages_of(block);
  if (pages.size == 0) return;
  if (auto forgotten = watch.blocks.extract(pages.offset)) open_pages(forgotten.mapped());
}

void set_last_job(std::uint64_t number) {
  lasting<Watch>().last_job = number;
}

bool has_host_touches() {
  auto& watch = lasting<Watch>();
  const std::scoped_lock lock(watch.mutex);
  return !watch.touches.empty();
}

std::vector<HostTouch> take_host_touches() {
  auto& watch = lasting<Watch>();
  const std::scoped_lock lock(watch.mutex);
  return std::exchange(watch.touches, {});
}

}  // namespace ptxgate::runtime
