#pragma once

#include <map>
#include <optional>
#include <stdexcept>

#include "pose/capture/byte_set.hpp"
#include "ptx/module.hpp"

// What a capture is made from. Whatever ran the launch supplies it.
namespace ptxgate::pose {

struct Allocated {
  enum class Kind { kPlain, kArray, kTexture, kVariable };

  Kind kind = Kind::kPlain;  ///< A texture's bytes are a `Texture`, and its address is its handle.
  ByteRun bytes;
  std::string symbol;         ///< Of a variable of the kernel's own module. Others count as plain.
  bool is_as_loaded = false;  ///< Such a variable has its initial value.
};

/// The program's memory just after the launch.
class ProgramMemory {
 public:
  virtual ~ProgramMemory() = default;

  virtual std::optional<Allocated> allocation_at(std::uint64_t address) const = 0;
  virtual std::optional<Allocated> variable(const std::string& symbol) const = 0;
  virtual bool is_function(std::uint64_t address) const = 0;
  /// These two take bytes of one allocation.
  virtual void read(std::uint64_t address, std::span<char> into) const = 0;
  virtual std::vector<ByteRun> unset_in(ByteRun bytes) const = 0;
};

/// The global memory that the instructions in one line of the PTX used.
struct LineAccess {
  std::uint32_t line = 0;
  bool reads = false;
  bool writes = false;
  std::vector<ByteRun> bytes;
};

struct ObservedLaunch {
  std::string symbol;
  std::span<const ptx::Module> units;
  bool has_other_levels = false;  ///< Its fatbin has code for more than one architecture.
  bool has_large_heap = false;
  LaunchShape shape;
  Strings arguments;
  std::vector<LineAccess> accesses;
  /// What the written bytes, and perhaps their neighbours, held before. By address.
  const std::map<std::uint64_t, std::string>* overwritten = nullptr;
};

/// Its message completes "it was not captured, because ...".
struct NotCapturable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace ptxgate::pose
