#pragma once

#include <map>
#include <optional>
#include <string>

#include "image/loadable.hpp"
#include "ptx/slicer.hpp"
#include "support/parallel.hpp"

namespace ptxgate::toolkit {

/// A fatbin, a cubin or PTX. Each of its images is unpacked and read at most once, so that finding
/// a kernel in it costs the same however many others it holds. Any thread may call.
class LoadableCode {
 public:
  struct Module {
    image::ModuleInfo info;
    std::string ptx;  ///< Empty for a cubin.
    std::string ptx_digest;
    std::multimap<std::string, std::size_t> kernels_by_source_name;

    /// Null unless `symbol`, which may be another compilation's, means exactly one kernel.
    const image::KernelInfo* find_kernel(const std::string& symbol) const;
  };

  /// Throws CorruptImage.
  explicit LoadableCode(std::string bytes);
  LoadableCode(const LoadableCode&) = delete;
  LoadableCode& operator=(const LoadableCode&) = delete;

  const std::string& bytes() const { return bytes_; }
  const std::string& digest() const { return digest_; }
  const image::Container& container() const { return container_; }

  /// Each of these takes one of the container's images. They throw CorruptImage.
  const Module& module(const image::Image& image);
  /// The image's PTX without the kernels that these do not need.
  std::string ptx_of_kernels(const image::Image& image, const Strings& symbols);
  /// The image's PTX or, for a cubin, the PTX that -lineinfo has left in it. May be empty.
  const std::string& ptx_behind(const image::Image& image);
  /// The architecture of that PTX, or else the image's own.
  Architecture level_of(const image::Image& image);
  /// A container of that image alone.
  const std::string& alone(const image::Image& image);

 private:
  std::string bytes_;
  std::string digest_;
  image::Container container_;
  Memo<const image::Image*, Module> modules_;
  Memo<const image::Image*, ptx::PtxSlicer> slicers_;
  Memo<const image::Image*, std::string> containers_;
  Memo<const image::Image*, std::string> embedded_;
};

}  // namespace ptxgate::toolkit
