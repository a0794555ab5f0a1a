#pragma once

#include <optional>
#include <string>

#include "check/saving.hpp"
#include "result/results.hpp"
#include "suite/case.hpp"

// What the supervisor and a GPU worker say to each other.
namespace ptxgate::gpu {

struct GpuDescription {
  std::string absent;  ///< Why there is no GPU. If it is set, only `device_count` is valid.
  GpuRecord record;
  int device_count = 0;
  bool exclusive = false;  ///< Only one process at a time can have a context.
};

/// One round of timing the driver.
struct DriverRound {
  std::map<std::string, double> costs_ms;
  std::optional<double> copy_gb_per_s;
  std::optional<CardState> card;
  std::string problem;  ///< Why the round was cut short.
};

struct CellRequest {
  std::string owner;  ///< The worker keeps modules loaded until this changes.
  std::string image_file;
  bool optimise = true;    ///< If not, the JIT runs at level 0.
  Strings kernels;         ///< A symbol for each launch.
  Strings variables;       ///< All of the module's.
  Strings buffer_symbols;  ///< For each buffer and memory, its variable or an empty string.
  Case tested;
  std::string data_folder;
  std::string save_folder;  ///< For the buffers of a wrong result; empty for none.
  bool keep_case = false;   ///< This worker's next cell has the same case.
  unsigned cold_loads = 1;
  bool thorough = false;
  bool cold_l2 = false;
  double timeout = 0;  ///< Seconds for each step.
};

/// What the driver showed of the image that it took.
struct Observation {
  bool compiled = false;
  int ptx_version = 0;     ///< The virtual architecture.
  int binary_version = 0;  ///< The real one.
  std::string jit_log;
};

struct CellReply {
  Outcome outcome;
  std::optional<Observation> observed;  ///< Absent if the module did not load.
  Timing timing;
  std::optional<Resources> resources;
  check::Saved saved;
  bool repeatable = false;
  bool worker_spoiled = false;  ///< After a CUDA error the context may be unusable.
};

}  // namespace ptxgate::gpu
