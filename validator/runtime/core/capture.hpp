#pragma once

#include "runtime/core/operation.hpp"

// `app --capture`: hands launches to pose/capture, which decides what to store.
namespace ptxgate::runtime {

struct Module;

/// Call it once a module's variables have their initial values.
void note_loaded_for_capture(const Module& module);

/// Call it once before each launch runs. If it is true, trace the launch's `uses` and what it
/// overwrites.
bool wants_capture(const Launch& launch);

/// Call it at once when such a launch has run to its end.
void capture_launch(const Launch& launch, const Context& context, const sim::Footprint& footprint);

}  // namespace ptxgate::runtime
