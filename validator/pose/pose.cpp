#include "pose/pose.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "arch/limits.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace ptxgate::pose {
namespace {

/// The next major version, which no table in a program can know.
int future_capability() {
  return (all_products().back().capability / 10 + 1) * 10;
}

std::string short_name(const Product& product) {
  return replace_all(std::string(product.name), "GeForce ", "");
}

/// A data-centre model with no edition means the SXM module, which is what clouds rent out.
const Product* usual_edition(const NamedGpu& gpu) {
  for (const Product* edition : editions_of(gpu.written)) {
    if (lower_case(short_name(*edition)) == lower_case(gpu.written)) return edition;
  }
  if (!gpu.has_larger_editions) return gpu.product;
  const auto modules = editions_of(gpu.written + " SXM");
  return modules.empty() ? gpu.product : modules.front();
}

}  // namespace

Pose pose_as(std::string_view gpu) {
  const NamedGpu named = parse_gpu(gpu);
  if (named.target.is_future()) {
    return {"future", named.target, parse_gpu("B200").product, future_capability(),
            fmt::format("future has capability {}.0, and the size and limits of a B200",
                        future_capability() / 10)};
  }
  const Product* product = named.written.empty() ? named.assumed_product() : usual_edition(named);
  if (product == nullptr || !limits_are_known(named.target)) {
    throw InputError(
        fmt::format("the size of '{}' is not known, so no program can be run as it; name a "
                    "similar product, a capability such as sm_120, or future",
                    trim(gpu)));
  }
  Pose pose{short_name(*product), named.target, product, product->capability};
  if (named.written.empty() || named.has_larger_editions) {
    pose.assumption = fmt::format("'{}' is taken to be {}, with {} SMs and {} GiB", trim(gpu),
                                  pose.name, product->multiprocessors, product->memory_gib);
  }
  return pose;
}

}  // namespace ptxgate::pose
