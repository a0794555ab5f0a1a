#pragma once

#include <vector>

#include "check/engine.hpp"
#include "check/memory_images.hpp"
#include "gpu/case_memory.hpp"
#include "gpu/gpu_textures.hpp"
#include "gpu/loaded_module.hpp"

namespace ptxgate::gpu {

/// A case's buffers on the GPU, and its launches. Throws CudaError.
class GpuEngine : public check::Engine {
 public:
  struct Region {
    std::string name;
    cuda::Address start = 0;
    std::size_t bytes = 0;
  };

  /// `variables` has, for each buffer and then each memory, the module's symbol that holds it or an
  /// empty string. What fits in `pinned` is read through it, which is several times faster.
  GpuEngine(const Driver& driver, const LoadedModule& module, const Case& tested,
            const Strings& variables, CaseMemory& memory, std::span<char> pinned = {});

  void write(std::size_t buffer, std::uint64_t offset, std::string_view bytes) override;
  void set(std::size_t buffer, std::uint64_t offset, std::uint64_t size, char byte) override;
  std::string_view read(std::size_t buffer, std::uint64_t offset, std::uint64_t size) override;
  void run() override;
  std::optional<Outcome> stray_write(const std::string& who) const override {
    return images_.stray_write(who);
  }

 protected:
  /// Restores the variables, and gives memories and arrays their content.
  void prepare_run() const;
  void queue_launches();
  /// Fetches the memories and arrays, once the launches have ended.
  void conclude_run() const;

  /// The memory that a run may both read and change, and so must be restored before the next one.
  /// Call it after a run. Nothing if a few plain copies would not do.
  std::optional<std::vector<Region>> changing_regions() const;

 private:
  Addresses place_all(CaseMemory& memory) const;
  void restore_variables() const;
  void queue_launch(std::size_t index);
  cuda::Address start_of(std::size_t buffer) const {
    return addresses_.buffers[buffer] - check::guard_bytes(case_.buffers[buffer]);
  }

  const Driver& driver_;
  const LoadedModule& module_;
  const Case& case_;
  Strings variables_;
  check::MemoryImages images_;
  Addresses addresses_;
  GpuTextures textures_;
  std::vector<std::string> arguments_;
  std::span<char> pinned_;
  std::string pageable_;
};

}  // namespace ptxgate::gpu
