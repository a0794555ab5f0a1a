#include "sim/memory/storage.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "sim/types.hpp"

namespace ptxgate::sim {
namespace {

constexpr std::size_t kLeastMapped = std::size_t{1} << 18U;
constexpr std::size_t kLeastSparse = std::size_t{1} << 26U;
constexpr std::size_t kHugePage = std::size_t{1} << 21U;
constexpr std::size_t kChunksKept = 8;

}  // namespace

ZeroedBytes::ZeroedBytes(std::size_t size) {
  // calloc would refuse more than the machine has, even if it is never touched.
  void* bytes = size < kLeastMapped ? std::calloc(size + 1, 1)
                                    : mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bytes == nullptr || bytes == MAP_FAILED) throw std::bad_alloc();
  // Where the system gives huge pages unasked, each touch would take 2 MiB.
  if (size >= kLeastSparse) madvise(bytes, size, MADV_NOHUGEPAGE);
  bytes_ = {static_cast<char*>(bytes), {size}};
}

void ZeroedBytes::Release::operator()(char* bytes) const {
  if (size < kLeastMapped) return std::free(bytes);
  munmap(bytes, size);
}

void* Arena::do_allocate(std::size_t size, std::size_t alignment) {
  for (used_ = aligned_up(used_, alignment);; ++current_, used_ = 0) {
    if (current_ == chunks_.size()) {
      const std::size_t wanted = aligned_up(size + 1, kHugePage);
      Chunk& chunk = chunks_.emplace_back(Chunk{ZeroedBytes(wanted + kHugePage), nullptr, wanted});
      const auto address = reinterpret_cast<Word>(chunk.bytes.data());
      chunk.start = chunk.bytes.data() + (aligned_up(address, kHugePage) - address);
      // Small pages cost more in faults than the checkers cost in work. Small launches keep them.
      if (current_ > 0) madvise(chunk.start, wanted, MADV_HUGEPAGE);
    }
    if (used_ + size <= chunks_[current_].size) break;
  }
  used_ += size;
  return chunks_[current_].start + (used_ - size);
}

void Arena::clear() {
  chunks_.resize(std::min(chunks_.size(), kChunksKept));
  current_ = used_ = 0;
}

}  // namespace ptxgate::sim
