#pragma once

#include <map>

#include "gpu/driver.hpp"
#include "suite/case.hpp"

namespace ptxgate::gpu {

/// A case's texture and surface objects. Their texels lie in the case's buffers and memories, and
/// an array holds a copy of them during a run. Throws CudaError.
class GpuTextures {
 public:
  /// Adds the handles to `addresses`.
  GpuTextures(const Driver& driver, const Case& tested, Addresses& addresses);

  void fill_arrays() const;
  /// Copies back those that a surface may have changed.
  void drain_arrays() const;
  bool has_surface() const;

 private:
  struct Array {
    cuda::Handle handle = nullptr;
    ArrayShape shape;
    bool is_written = false;
  };

  cuda::Handle array_of(const Texture& texture);
  cuda::Handle mipmap_of(const Texture& texture);
  std::uint64_t make_object(const Texture& texture);
  void copy(const Array& array, std::string& texels, bool to_array) const;

  const Driver& driver_;
  std::vector<Owned<cuda::Handle>> owned_;
  std::multimap<cuda::Address, Array> arrays_;  ///< By the address of their texels.
  std::vector<Owned<std::uint64_t>> objects_;
};

}  // namespace ptxgate::gpu
