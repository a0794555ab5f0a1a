#pragma once

#include "runtime/core/context.hpp"

namespace ptxgate::runtime::abi {

/// cudaMemcpyKind.
enum class CopyKind : int { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice, kDefault };

/// CUmemorytype.
enum class MemoryType : int { kNone, kHost, kDevice, kArray, kUnified };

/// cudaPos and cudaExtent.
struct Triple {
  Word x;
  Word y;
  Word z;
};

/// cudaPitchedPtr.
struct PitchedPointer {
  Address start;
  Word pitch;
  Word width;
  Word height;
};

/// The fields that cudaMemcpy3DParms has once for each side.
struct CopySide {
  Handle array;
  Triple position;
  PitchedPointer pointer;
};

/// cudaMemcpy3DParms.
struct Copy3D {
  CopySide from;
  CopySide to;
  Triple size;
  CopyKind kind;
};
static_assert(sizeof(Copy3D) == 160);

/// cudaMemcpy3DPeerParms.
struct PeerCopy3D {
  CopySide from;
  int from_device;
  CopySide to;
  int to_device;
  Triple size;
};
static_assert(sizeof(PeerCopy3D) == 168);

/// CUDA_MEMCPY2D.
struct DriverCopy2D {
  struct Side {
    Word x;
    Word y;
    MemoryType type;
    Address host;
    Address device;
    Handle array;
    Word pitch;
  };

  Side from;
  Side to;
  Word width;
  Word height;
};
static_assert(sizeof(DriverCopy2D) == 128);

/// CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
struct DriverCopy3D {
  struct Side {
    Triple position;
    Word level;
    MemoryType type;
    Address host;
    Address device;
    Handle array;
    Handle context;  ///< Only in the peer form.
    Word pitch;
    Word height;
  };

  Side from;
  Side to;
  Triple size;
};
static_assert(sizeof(DriverCopy3D) == 200);

/// cudaMemsetParams and CUDA_MEMSET_NODE_PARAMS.
struct FillParameters {
  Address start;
  Word pitch;
  std::uint32_t value;
  unsigned element_bytes;
  Word width;
  Word height;
};
static_assert(sizeof(FillParameters) == 40);

}  // namespace ptxgate::runtime::abi
