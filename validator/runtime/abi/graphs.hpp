#pragma once

#include "runtime/abi/copies.hpp"
#include "runtime/core/graph.hpp"

namespace ptxgate::runtime::abi {

static_assert(sizeof(EdgeData) == 8 && sizeof(AttributeValue) == 64 && sizeof(HostNode) == 16);

/// cudaGraphNodeType.
enum class NodeType : int {
  kKernel,
  kCopy,
  kFill,
  kHost,
  kChild,
  kEmpty,
  kWait,
  kRecord,
  kSemaphoreSignal,
  kSemaphoreWait,
  kAllocation,
  kFree,
  kMemoryBatch,
  kConditional,
};

/// cudaKernelNodeParams, and the first form of CUDA_KERNEL_NODE_PARAMS.
struct KernelNodeParameters {
  const void* function;
  Dimensions grid;
  Dimensions block;
  std::uint32_t dynamic_shared;
  void** arguments;
  void** extra;
};
static_assert(sizeof(KernelNodeParameters) == 56);

/// CUDA_KERNEL_NODE_PARAMS.
struct DriverKernelNodeParameters {
  KernelNodeParameters common;
  const void* kernel;  ///< It and the context count only if there is no function.
  Handle context;
};
static_assert(sizeof(DriverKernelNodeParameters) == 72);

/// cudaMemAllocNodeParams and CUDA_MEM_ALLOC_NODE_PARAMS.
struct AllocationNodeParameters {
  struct Access {
    int location_type;
    int device;
    int flags;
  };

  int type;
  int handle_types;
  int location_type;
  int device;
  std::array<Word, 9> other_pool_properties;
  const Access* access;
  std::size_t access_count;
  Word bytes;
  Address address;
};
static_assert(sizeof(AllocationNodeParameters) == 120);

/// cudaGraphNodeParams and CUgraphNodeParams.
struct NodeParameters {
  struct Copying {
    int flags;
    int reserved;
    Handle context;  ///< Only the driver has it.
    union {
      Copy3D runtime;
      DriverCopy3D driver;
    };
  };

  struct Filling {
    FillParameters common;
    Handle context;  ///< Only the driver has it.
  };

  struct Child {
    Handle graph;
    int is_moved;
  };

  NodeType type;
  std::array<int, 3> reserved;
  union {
    std::array<Word, 29> room;
    DriverKernelNodeParameters kernel;
    Copying copy;
    Filling fill;
    HostNode host;
    Child child;
    Handle event;
    AllocationNodeParameters allocation;
    Address freed;
  };
  Word reserved_end;
};
static_assert(sizeof(NodeParameters) == 256);

/// cudaGraphInstantiateParams.
struct InstantiateParameters {
  enum class Result : int { kSuccess, kError, kInvalidStructure };

  std::uint64_t flags;
  Handle upload_stream;
  Handle error_node;
  Result result;
};
static_assert(sizeof(InstantiateParameters) == 32);

/// cudaGraphExecUpdateResultInfo.
struct UpdateOutcome {
  enum class Result : int {
    kSuccess = 0,

    kTopologyChanged = 2,
    kTypeChanged = 3,
    kParametersChanged = 5,

    kAttributesChanged = 8,
  };

  Result result;
  Handle node;
  Handle from_node;
};
static_assert(sizeof(UpdateOutcome) == 24);

}  // namespace ptxgate::runtime::abi
