#pragma once

#include "suite/case.hpp"
#include "support/setting.hpp"

// A kernel's `memory` and `textures`. Each function throws InputError.
namespace ptxgate::inline suite {

/// Adds them to a case that has no arguments yet.
void read_memories(const Setting& kernel, const Variables& variables, const fs::path& folder,
                   Case& into);

/// The buffer, memory or texture of that name, among those that have been read.
Pointee find_pointee(const Setting& name, const Case& tested);

/// Fails unless each level's texels lie inside their buffer or memory.
void require_texels(const Setting& table, const TextureObject& texture, const Case& tested);

}  // namespace ptxgate::inline suite
