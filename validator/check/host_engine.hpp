#pragma once

#include <functional>
#include <span>
#include <vector>

#include "check/engine.hpp"
#include "check/memory_images.hpp"

namespace ptxgate::check {

/// Buffers in this process's memory, and a function to run over them.
class HostEngine : public Engine {
 public:
  /// Gets a pointer to each argument, as a kernel launch does.
  using Function = std::function<void(void** arguments)>;

  HostEngine(const Case& tested, Function function);

  void write(std::size_t buffer, std::uint64_t offset, std::string_view bytes) override;
  void set(std::size_t buffer, std::uint64_t offset, std::uint64_t size, char byte) override;
  std::string_view read(std::size_t buffer, std::uint64_t offset, std::uint64_t size) override;
  void run() override;
  std::optional<Outcome> stray_write(const std::string& who) const override {
    return images_.stray_write(who);
  }

 protected:
  MemoryImages& images() { return images_; }

  /// A buffer's elements, without its guard zones. Not for a part of a memory.
  std::span<char> content_of(std::size_t buffer) {
    return {start_of(buffer) + guard_bytes(case_.buffers[buffer]), case_.buffers[buffer].bytes()};
  }

 private:
  /// Aligned as device memory is.
  struct alignas(256) Block {
    std::array<char, 256> bytes;
  };

  char* start_of(std::size_t buffer) { return reinterpret_cast<char*>(memory_.at(buffer).data()); }

  const Case& case_;
  Function function_;
  std::vector<std::vector<Block>> memory_;
  MemoryImages images_;
  std::string part_;  ///< The part of a memory that was last read.
};

}  // namespace ptxgate::check
