// Compiled once for each of NVIDIA's libraries, with its names in PTXGATE_NAMES.

#include "exports.hpp"

using Entry = void (*)();

// The dynamic linker asks the resolver where a name leads, so a shim needs no signatures.
#define PTXGATE_NAME(name, since)                                 \
  extern "C" Entry resolve_##name() {                             \
    if (void* modelled = ptxgate_find_call(#name, PTXGATE_MAJOR)) \
      return reinterpret_cast<Entry>(modelled);                   \
    return [] { ptxgate_refuse_call(#name); };                    \
  }                                                               \
  extern "C" [[gnu::ifunc("resolve_" #name)]] void name();

#include PTXGATE_NAMES
