#include "runtime/core/blocks.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include "pose/properties.hpp"
#include "runtime/core/host_watch.hpp"

namespace ptxgate::runtime {
namespace {

struct Blocks {
  std::map<Address, Block> by_address;
  std::map<int, Word> used;                    ///< By device.
  std::map<std::string, std::uint64_t> named;  ///< How many each call has made.
  std::uint64_t made = 0;
};

bool has_own_pages(const Block& block) {
  return block.kind == Block::Kind::kManaged || block.kind == Block::Kind::kPinned;
}

/// A managed allocation may be larger than any memory, and takes some only where it is touched.
char* map_pages(Word bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, Error::kOutOfMemory);
  return static_cast<char*>(pages);
}

/// "cudaMalloc #3".
std::string default_name() {
  std::string_view call = current_call().name;
  take_suffix(call, "_v2");
  return fmt::format("{} #{}", call, ++lasting<Blocks>().named[std::string(call)]);
}

std::string in_units(Word bytes) {
  const bool is_large = bytes >= Word{1} << 30U;
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / (1U << (is_large ? 30U : 20U)),
                     is_large ? "GiB" : "MiB");
}

void require_room(int device, Word bytes) {
  const Word left = pose::free_memory(posed_gpu()) - used_memory(device);
  if (bytes <= left) return;
  fail(Error::kOutOfMemory,
       fmt::format("on {} the program asked for {}; {} of its {} GiB were free", posed_gpu().name,
                   in_units(bytes), in_units(left), posed_gpu().product->memory_gib));
}

}  // namespace

Block& add_block(Block wanted, char* bytes) {
  auto& blocks = lasting<Blocks>();
  if (wanted.context == nullptr && wanted.kind != Block::Kind::kMapped &&
      wanted.kind != Block::Kind::kPooled)
    wanted.context = &current_context();
  if (wanted.context != nullptr) wanted.device = wanted.context->device;
  require_room(wanted.device, wanted.charged);
  if (wanted.name.empty()) wanted.name = default_name();
  if (has_own_pages(wanted))
    wanted.extent.offset = reinterpret_cast<Address>(map_pages(wanted.extent.size));
  if (wanted.is_on_host()) bytes = host_bytes(wanted.extent.offset);
  // The interpreter has already placed a module's variables.
  if (wanted.kind != Block::Kind::kVariable) {
    wanted.extent.offset = interpreter().allocate(
        {wanted.extent.size, wanted.name, wanted.is_on_host(), wanted.extent.offset, bytes});
  }
  blocks.used[wanted.device] += wanted.charged;
  wanted.id = ++blocks.made;
  const Address address = wanted.extent.offset;
  return blocks.by_address[address] = std::move(wanted);
}

void remove_block(const Block& block) {
  auto& blocks = lasting<Blocks>();
  const auto removed = blocks.by_address.extract(block.extent.offset);
  blocks.used[block.device] -= block.charged;
  if (block.is_on_host()) forget_watch(block);
  if (block.is_present && block.kind != Block::Kind::kVariable)
    interpreter().free(block.extent.offset);
  if (has_own_pages(block)) munmap(host_bytes(block.extent.offset), block.extent.size);
}

void set_present(Block& block, bool is_present) {
  if (std::exchange(block.is_present, is_present) == is_present) return;
  if (!is_present) return interpreter().free(block.extent.offset);
  interpreter().allocate({block.extent.size, block.name, false, block.extent.offset});
}

Block* block_at(Address address) {
  auto& blocks = lasting<Blocks>().by_address;
  const auto next = blocks.upper_bound(address);
  if (next == blocks.begin()) return nullptr;
  Block& block = std::prev(next)->second;
  return block.extent.holds(address, 1) ? &block : nullptr;
}

bool is_in_blocks(Extent bytes) {
  const Block* block = block_at(bytes.offset);
  if (block == nullptr || block->extent.holds(bytes.offset, bytes.size)) return block != nullptr;
  while (block != nullptr && block->kind == Block::Kind::kMapped) {
    if (block->extent.end() - bytes.offset >= bytes.size) return true;
    block = block_at(block->extent.end());
  }
  return false;
}

void charge_memory(int device, std::int64_t change) {
  if (change > 0) require_room(device, change);
  lasting<Blocks>().used[device] += change;
}

Word used_memory(int device) {
  return lasting<Blocks>().used[device];
}

void remove_blocks_of(const Context& context) {
  std::vector<Address> owned;
  for (const auto& [address, block] : lasting<Blocks>().by_address) {
    if (block.context == &context) owned.push_back(address);
  }
  // One block's detail may take others with it.
  for (const Address address : owned) {
    if (const Block* block = block_at(address)) remove_block(*block);
  }
}

}  // namespace ptxgate::runtime
