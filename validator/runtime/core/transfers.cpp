#include "runtime/core/transfers.hpp"

#include <fmt/format.h>

#include "runtime/core/blocks.hpp"
#include "runtime/core/findings.hpp"
#include "runtime/core/streams.hpp"
#include "sim/memory/addresses.hpp"

namespace ptxgate::runtime {
namespace {

/// What the host gets for a byte that was never set. A GPU often gives 0, which hides the fault.
constexpr char kPoison = '\xCD';

struct Shape {
  Word width;  ///< In bytes.
  Word rows;
  Word layers;

  bool is_empty() const { return width == 0 || rows == 0 || layers == 0; }
  bool is_dense(const Pitched& side) const {
    return (rows == 1 || side.row_pitch == width) &&
           (layers == 1 || side.layer_pitch == width * rows);
  }
  Extent span_of(const Pitched& side) const {
    return {side.start, ((layers - 1) * side.layer_pitch) + ((rows - 1) * side.row_pitch) + width};
  }

  /// Calls `visit` with the addresses on both sides and the size of each row, or of all at once.
  template <class Visit>
  void for_each_row(const Pitched& to, const Pitched& from, Visit visit) const {
    if (is_empty()) return;
    if (is_dense(to) && is_dense(from)) return visit(to.start, from.start, width * rows * layers);
    for (Word layer = 0; layer < layers; ++layer) {
      for (Word row = 0; row < rows; ++row) {
        visit(to.start + (layer * to.layer_pitch) + (row * to.row_pitch),
              from.start + (layer * from.layer_pitch) + (row * from.row_pitch), width);
      }
    }
  }
};

Shape shape_of(const Copy& copy) {
  return {copy.width, copy.rows, copy.layers};
}

Shape shape_of(const Fill& fill) {
  return {fill.width * fill.element_bytes, fill.rows, fill.layers};
}

bool is_pageable(Address address) {
  return address < sim::kFirstWindow && block_at(address) == nullptr;
}

/// Whether only the GPU can reach it, or it is managed.
bool is_devices(Address address) {
  const Block* block = block_at(address);
  return block == nullptr ? !is_pageable(address) : block->kind <= Block::Kind::kManaged;
}

void check_side(const Shape& shape, const Pitched& side, bool writes) {
  const char* const action = writes ? "writes" : "reads";
  const auto is_sane = [](Word count, Word pitch) {
    return count == 1 || pitch < sim::kFirstWindow / count;
  };
  require(side.start != 0 && is_sane(shape.rows, side.row_pitch) &&
          is_sane(shape.layers, side.layer_pitch) && shape.width < sim::kFirstWindow);
  const Extent bytes = shape.span_of(side);
  const Block* block = block_at(side.start);
  if (block != nullptr && block->kind == Block::Kind::kMapped &&
      (writes ? block->writers : block->readers) == 0)
    fail(Error::kInvalidValue,
         fmt::format("it {} '{}', which cuMemSetAccess has not allowed", action, block->name));
  if (is_pageable(side.start) || is_in_blocks(bytes)) return;
  if (block == nullptr)
    fail(Error::kInvalidValue,
         fmt::format("it {} memory that was freed or never allocated", action));
  fail(Error::kInvalidValue,
       fmt::format("it {} {} at offset {} of '{}', which has {}", action,
                   counted(bytes.size, "byte"), side.start - block->extent.offset, block->name,
                   counted(block->extent.size, "byte")));
}

/// How many of the bytes lie in the first one's block.
Word part_in_block(Address address, Word size) {
  const Block* block = block_at(address);
  return block == nullptr ? size : std::min(size, block->extent.end() - address);
}

void deliver(Address from, std::span<char> into) {
  const std::vector<Extent> unset = check_delivery({from, into.size()}, running_site());
  interpreter().read(from, into);
  for (const Extent run : unset)
    std::ranges::fill(into.subspan(run.offset - from, run.size), kPoison);
}

void copy_part(Address to, Address from, Word size) {
  const Block* target = block_at(to);
  const bool reaches_host = is_pageable(to) || (target != nullptr && target->is_on_host());
  if (is_pageable(from)) {
    if (reaches_host)
      return static_cast<void>(std::memmove(host_bytes(to), host_bytes(from), size));
    return interpreter().write(to, {host_bytes(from), size});
  }
  if (reaches_host) return deliver(from, {host_bytes(to), size});
  if (to != from) interpreter().copy(to, from, size);
}

void add_rows(std::vector<sim::Touch>& touches, const Shape& shape, const Pitched& side,
              bool writes) {
  if (is_pageable(side.start)) return;
  shape.for_each_row(side, side, [&](Address address, Address /*same*/, Word size) {
    touches.push_back({.bytes = {address, size}, .writes = writes});
  });
  sim::put_in_order(touches);
}

void stage(Copy& copy) {
  const Shape shape = shape_of(copy);
  auto staged = std::make_shared<std::string>(shape.width * shape.rows * shape.layers, '\0');
  const Pitched dense{reinterpret_cast<Address>(staged->data()), shape.width,
                      shape.width * shape.rows};
  shape.for_each_row(dense, copy.from, copy_part);
  copy.from = dense;
  copy.staged = std::move(staged);
}

}  // namespace

void check_copy(const Copy& copy) {
  if (shape_of(copy).is_empty()) return;
  check_side(shape_of(copy), copy.from, false);
  check_side(shape_of(copy), copy.to, true);
}

void check_fill(const Fill& fill) {
  if (shape_of(fill).is_empty()) return;
  if (is_pageable(fill.to.start)) fail(Error::kInvalidValue, "the GPU cannot reach that address");
  check_side(shape_of(fill), fill.to, true);
}

void submit_copy(Handle stream, Copy copy, bool is_async) {
  check_copy(copy);
  if (is_capturing(stream)) return submit(stream, std::move(copy));
  const bool to_device = is_devices(copy.to.start);
  const bool from_device = is_devices(copy.from.start);
  const auto is_managed = [](const Pitched& side) {
    const Block* block = block_at(side.start);
    return block != nullptr && block->kind == Block::Kind::kManaged;
  };
  const bool stays_on_device =
      to_device && from_device && !is_managed(copy.to) && !is_managed(copy.from);
  const bool waits =
      is_async ? is_pageable(copy.to.start) || (!to_device && !from_device) : !stays_on_device;
  if (!waits && is_pageable(copy.from.start) && !shape_of(copy).is_empty()) stage(copy);
  submit(stream, std::move(copy));
  if (waits) synchronise(stream);
}

void submit_fill(Handle stream, const Fill& fill, bool is_async) {
  check_fill(fill);
  const Block* block = block_at(fill.to.start);
  const bool waits = !is_async && block != nullptr && block->is_on_host();
  submit(stream, fill);
  if (waits) synchronise(stream);
}

sim::Footprint footprint_of(const Copy& copy) {
  sim::Footprint footprint;
  add_rows(footprint.reads, shape_of(copy), copy.from, false);
  add_rows(footprint.writes, shape_of(copy), copy.to, true);
  return footprint;
}

sim::Footprint footprint_of(const Fill& fill) {
  sim::Footprint footprint;
  add_rows(footprint.writes, shape_of(fill), fill.to, true);
  return footprint;
}

void perform(const Copy& copy) {
  shape_of(copy).for_each_row(copy.to, copy.from, [](Address to, Address from, Word size) {
    for (Word done = 0, part = 0; done < size; done += part) {
      part = part_in_block(from + done, part_in_block(to + done, size - done));
      copy_part(to + done, from + done, part);
    }
  });
}

void perform(const Fill& fill) {
  const std::span pattern(reinterpret_cast<const char*>(&fill.value), fill.element_bytes);
  shape_of(fill).for_each_row(fill.to, fill.to, [&](Address to, Address /*same*/, Word size) {
    for (Word done = 0, part = 0; done < size; done += part) {
      part = part_in_block(to + done, size - done);
      interpreter().fill(to + done, pattern, part);
    }
  });
}

void read_inputs(Address from, std::span<char> into) {
  for (Word done = 0, part = 0; done < into.size(); done += part) {
    part = part_in_block(from + done, into.size() - done);
    interpreter().read(from + done, into.subspan(done, part));
    const std::vector<Extent> unset = interpreter().unset_in({from + done, part});
    const Block* block = block_at(from + done);
    if (unset.empty() || block == nullptr) continue;
    report_finding(
        {Verdict::kUninitialized,
         fmt::format("{} reads byte {} of '{}', which was never set", running_site().action,
                     unset.front().offset - block->extent.offset, block->name)},
        "", {&running_site()});
  }
}

void write_outputs(Address to, std::span<const char> bytes) {
  for (Word done = 0, part = 0; done < bytes.size(); done += part) {
    part = part_in_block(to + done, bytes.size() - done);
    interpreter().write(to + done, bytes.subspan(done, part));
  }
}

}  // namespace ptxgate::runtime
