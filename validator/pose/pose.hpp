#pragma once

#include <string>
#include <string_view>

#include "arch/products.hpp"

namespace ptxgate::pose {

/// The GPU that a program is told it has.
struct Pose {
  std::string name;  ///< For messages and reports: "RTX 5090", "H100 80GB HBM3", "future".
  Target target;     ///< It decides which images load.
  /// Never null. For `future` it is the product whose size and limits are borrowed.
  const Product* product = nullptr;
  int capability = 0;      ///< What the program reads: 120 for 12.0.
  std::string assumption;  ///< A clause that says which product was chosen, if one had to be.

  /// The capability whose launch limits apply.
  Target limits() const { return {product->capability}; }
};

/// Accepts what `parse_gpu` does, and a Pose's own name. Throws InputError, also for a GPU whose
/// size or limits are not known.
Pose pose_as(std::string_view gpu);

}  // namespace ptxgate::pose
