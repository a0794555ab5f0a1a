#include "suite/manifest_memory.hpp"

#include <fmt/format.h>

#include <set>

#include "suite/manifest_buffer.hpp"
#include "suite/manifest_texture.hpp"
#include "suite/manifest_values.hpp"
#include "suite/npy.hpp"

namespace ptxgate::inline suite {
namespace {

constexpr std::uint64_t kLargestMemory = 1ULL << 40U;

class MemoryReader {
 public:
  MemoryReader(const Variables& variables, const fs::path& folder, Case& into)
      : variables_(variables), folder_(folder), case_(into) {}

  void add_memory(const Setting& table) {
    table.allow_only("name bytes symbol parts pointers pointers_after");
    Memory memory{.name = new_name(table),
                  .bytes = read_count(table.at("bytes"), variables_, 0, kLargestMemory)};
    if (const Setting* symbol = table.find("symbol")) memory.symbol = read_line(*symbol);
    case_.memories.push_back(std::move(memory));
    const Setting* parts = table.find("parts");
    if (parts == nullptr) return;
    std::vector<Pairs::Row> taken;
    for (const auto& part : parts->list()) add_part(part, taken);
    std::ranges::sort(taken);
    const auto overlap = std::ranges::adjacent_find(
        taken, [](const auto& one, const auto& next) { return one[0] + one[1] > next[0]; });
    if (overlap != taken.end())
      parts->fail(fmt::format("byte {} is given twice; move a part", (*std::next(overlap))[0]));
  }

  void add_texture(const Setting& table) {
    table.allow_only(std::string("name type texels offset ") + kTextureKeys);
    TextureObject texture{
        new_name(table),
        read_texture(table, read_choice<ElementType>(table.at("type")), variables_)};
    const Setting& texels = table.at("texels");
    for (const auto& name : texels.list()) texture.levels.push_back(find_pointee(name, case_));
    const std::size_t most =
        texture.settings.resource == Texture::Resource::kMipmap ? Texture::kMostLevels : 1;
    if (texture.levels.empty() || texture.levels.size() > most)
      texels.fail("name one memory or, for a mipmap, one for each level");
    texture.settings.levels = static_cast<std::uint32_t>(texture.levels.size());
    if (const Setting* offset = table.find("offset"))
      texture.settings.texels[0] = read_count(*offset, variables_, 0, kLargestMemory);
    require_texels(table, texture, case_);
    case_.textures.push_back(std::move(texture));
  }

  void add_pointers(const Setting& table, Memory& memory) const {
    if (const Setting* before = table.find("pointers"))
      memory.pointers = read_pointers(*before, memory);
    const Setting* after = table.find("pointers_after");
    memory.pointers_after = after == nullptr ? memory.pointers : read_pointers(*after, memory);
  }

 private:
  std::string new_name(const Setting& table, const std::string& owner = "") {
    const Setting& name = table.at("name");
    require_identifier(name, name.text());
    if (!names_.insert(owner + name.text()).second)
      name.fail("this name is used twice; change one");
    return owner + name.text();
  }

  /// From a .npy file, or from a list of pairs whose second items `read_second` understands.
  template <class Read>
  Pairs read_pairs(const Setting& setting, Read read_second) const {
    Pairs pairs;
    if (setting.kind != Setting::Kind::kList) {
      const fs::path file = read_path(setting, folder_, variables_);
      pairs.bytes = setting.locating([&] { return read_npy(file, ElementType::kU64); });
      if (pairs.bytes.size() % sizeof(Pairs::Row) != 0) setting.fail("the file must hold pairs");
    }
    for (const auto& pair : setting.items) {
      if (pair.kind != Setting::Kind::kList || pair.items.size() != 2)
        pair.fail("must be a list of pairs, or the name of a .npy file");
      pairs.add(
          {read_count(pair.items[0], variables_, 0, kLargestMemory), read_second(pair.items[1])});
    }
    return pairs;
  }

  void add_part(const Setting& table, std::vector<Pairs::Row>& taken) {
    const Memory& memory = case_.memories.back();
    Buffer part = read_buffer(table, new_name(table, memory.name + "."),
                              read_choice<ElementType>(table.at("type")), {"offset ranges", ""},
                              variables_, folder_);
    part.memory = case_.memories.size() - 1;
    const auto read_size = [&](const Setting& size) {
      return read_count(size, variables_, 0, kLargestMemory);
    };
    const Setting* offset = table.find("offset");
    if (const Setting* ranges = table.find("ranges")) {
      if (offset != nullptr) offset->fail("give 'offset' or 'ranges', not both");
      part.ranges = read_pairs(*ranges, read_size);
    } else {
      part.ranges.add({offset == nullptr ? 0 : read_size(*offset), part.bytes()});
    }
    std::uint64_t total = 0;
    for (std::size_t row = 0; row < part.ranges.size() && total <= memory.bytes; ++row) {
      const auto [start, size] = taken.emplace_back(part.ranges[row]);
      if (start > memory.bytes || size > memory.bytes - start)
        table.fail(fmt::format("'{}' reaches past the end of '{}', which has {}", part.name,
                               memory.name, counted(memory.bytes, "byte")));
      total += size;
    }
    if (total != part.bytes())
      table.fail(fmt::format("'{}' has {}, and its ranges must add up to that", part.name,
                             counted(part.bytes(), "byte")));
    case_.buffers.push_back(std::move(part));
  }

  Pairs read_pointers(const Setting& setting, const Memory& memory) const {
    Pairs pointers = read_pairs(setting, [&](const Setting& name) {
      const Pointee pointee = find_pointee(name, case_);
      return pointee.index + (pointee.kind == Pointee::Kind::kTexture ? case_.memories.size() : 0);
    });
    for (std::size_t row = 0; row < pointers.size(); ++row) {
      const auto [offset, number] = pointers[row];
      if (offset > memory.bytes || memory.bytes - offset < sizeof offset)
        setting.fail(fmt::format("a pointer at {} lies outside '{}'", offset, memory.name));
      if (number >= case_.memories.size() + case_.textures.size())
        setting.fail(fmt::format("there is no memory or texture with the number {}", number));
    }
    return pointers;
  }

  const Variables& variables_;
  const fs::path& folder_;
  Case& case_;
  std::set<std::string> names_;
};

}  // namespace

void read_memories(const Setting& kernel, const Variables& variables, const fs::path& folder,
                   Case& into) {
  const auto tables_of = [&](const char* key) {
    const Setting* list = kernel.find(key);
    return list == nullptr ? std::vector<Setting>() : list->list();
  };
  MemoryReader reader(variables, folder, into);
  const std::vector<Setting> memories = tables_of("memory");
  for (const auto& table : memories) reader.add_memory(table);
  for (const auto& table : tables_of("textures")) reader.add_texture(table);
  for (std::size_t index = 0; index < memories.size(); ++index)
    reader.add_pointers(memories[index], into.memories[index]);
}

Pointee find_pointee(const Setting& name, const Case& tested) {
  std::optional<Pointee> found;
  const auto search = [&](const auto& list, Pointee::Kind kind) {
    const auto place =
        std::ranges::find(list, name.text(), [](const auto& each) -> auto& { return each.name; });
    if (!found && place != list.end())
      found = Pointee{kind, static_cast<std::size_t>(place - list.begin())};
  };
  search(tested.textures, Pointee::Kind::kTexture);
  search(tested.memories, Pointee::Kind::kMemory);
  search(tested.buffers, Pointee::Kind::kBuffer);
  if (!found || (found->kind == Pointee::Kind::kBuffer && tested.buffers[found->index].memory))
    name.fail(fmt::format("'{}' is no memory, texture or earlier buffer", name.text()));
  return *found;
}

void require_texels(const Setting& table, const TextureObject& texture, const Case& tested) {
  for (unsigned level = 0; level < texture.levels.size(); ++level) {
    const auto [kind, index] = texture.levels[level];
    if (kind == Pointee::Kind::kTexture) table.fail("a texture cannot hold another's texels");
    const std::uint64_t held = kind == Pointee::Kind::kMemory ? tested.memories[index].bytes
                                                              : tested.buffers[index].bytes();
    const std::uint64_t needed =
        texture.settings.texels.at(level) + bytes_of_level(texture.settings, level);
    if (held < needed)
      table.fail(fmt::format("the texture '{}' needs {}, but its texels have {}", texture.name,
                             counted(needed, "byte"), held));
  }
}

}  // namespace ptxgate::inline suite
