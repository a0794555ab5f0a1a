#pragma once

#include "pose/error.hpp"

namespace ptxgate::pose {

/// What one API calls an error. Programs print these and compare them, so they are NVIDIA's words.
struct ErrorWords {
  const char* name = nullptr;  ///< Null if the API has no such error.
  const char* description = nullptr;
};

ErrorWords runtime_words(Error error);
ErrorWords driver_words(Error error);

/// The name in the API that the program used, or else in the other one.
const char* name_in_messages(Error error, bool is_driver);

}  // namespace ptxgate::pose
