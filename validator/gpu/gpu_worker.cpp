#include "gpu/gpu_worker.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include "gpu/batch_runner.hpp"
#include "gpu/cell_runner.hpp"
#include "gpu/driver_costs.hpp"
#include "gpu/nvml.hpp"
#include "gpu/protocol_fields.hpp"
#include "support/worker.hpp"
#include "timing/series.hpp"

namespace ptxgate::gpu {
namespace {

/// Everything that needs the context.
class Session {
 public:
  Session(const Driver& driver, const Device& device, const std::string& pci_bus_id)
      : driver_(driver),
        device_(device),
        timer_(driver),
        card_(pci_bus_id),
        runner_(driver, device, timer_),
        batches_(driver) {}

  const std::optional<timing::TimerCheck>& timer_check() const { return timer_.check(); }

  Json answer(const Json& request) {
    if (request.contains("cell")) {
      CellReply reply = runner_.run(request.at("cell"));
      if (reply.timing.series) reply.timing.card = card_.state();
      return reply;
    }
    if (request.contains("load")) {
      for (const auto& each : request.at("load")) runner_.load_ahead(each);
      return true;
    }
    if (request.contains("load_batch")) return batches_.load(request.at("load_batch"));
    if (request.contains("launch_batch")) return batches_.launch(request.at("launch_batch"));
    announce_step("timing the driver");
    DriverRound round = measure_driver(driver_, timer_, device_.l2_bytes);
    round.card = card_.state();
    return round;
  }

 private:
  const Driver& driver_;
  Device device_;
  LaunchTimer timer_;
  CardMonitor card_;
  CellRunner runner_;
  BatchRunner batches_;
};

class GpuServer {
 public:
  Json answer(const Json& request) {
    if (session_) return session_->answer(request);
    announce_step("the driver's start");
    return start(request.at("device"));
  }

 private:
  /// A missing driver or GPU is reported as absent. One that is there but fails is an error.
  GpuDescription start(int index) {
    try {
      driver_ = std::make_unique<Driver>();
    } catch (const EnvironmentError& error) {
      const std::string missing =
          fmt::format("{}: cannot open shared object file: No such file", Driver::kLibraryName);
      if (!std::string_view(error.what()).starts_with(missing)) throw;
      return {.absent = "no NVIDIA driver is installed"};
    }
    const Stopwatch watch;
    const cuda::Status status = driver_->init.unchecked(0);
    const double init_ms = watch.milliseconds();
    if (status == cuda::kStubLibrary)
      return {.absent = "only the toolkit's stub of the driver is installed"};
    int count = 0;
    if (status != cuda::kNoDevice) {
      driver_->check(status, "cuInit");
      driver_->count_devices(&count);
    }
    if (count == 0) return {.absent = "the driver sees no GPU"};
    if (index >= count) {
      return {.absent = fmt::format("there is no device {}: the driver sees {}, numbered from 0",
                                    index, counted(static_cast<std::size_t>(count), "GPU")),
              .device_count = count};
    }
    GpuDescription description = open_device(index);
    description.device_count = count;
    description.record.driver_costs["initialisation"] = timing::summarise_rounds({init_ms});
    return description;
  }

  GpuDescription open_device(int index) {
    const Driver& driver = *driver_;
    int device = 0;
    driver.get_device(&device, index);
    const auto attribute = [&](cuda::DeviceAttribute which) {
      int value = 0;
      driver.get_device_attribute(&value, which, device);
      return value;
    };
    const Target target{(10 * attribute(cuda::kCapabilityMajor)) +
                        attribute(cuda::kCapabilityMinor)};
    std::array<char, 256> name{};
    driver.get_device_name(name.data(), name.size() - 1, device);
    int version = 0;
    driver.get_version(&version);
    cuda::Handle context = nullptr;
    const Stopwatch watch;
    driver.retain_context(&context, device);
    driver.set_context(context);
    const double context_ms = watch.milliseconds();
    std::array<char, 32> bus{};
    driver.get_pci_bus_id(bus.data(), bus.size() - 1, device);
    const Device facts{target, attribute(cuda::kMultiprocessors),
                       attribute(cuda::kThreadsPerMultiprocessor),
                       static_cast<std::size_t>(attribute(cuda::kL2Bytes))};
    const Session& session = session_.emplace(driver, facts, bus.data());
    return {
        .record = {.index = index,
                   .name = name.data(),
                   .target = target.name(),
                   .driver = driver.release(),
                   .cuda = fmt::format("{}.{}", version / 1000, version % 1000 / 10),
                   .driver_library = driver.library_file(),
                   .multiprocessors = facts.multiprocessors,
                   .cores_per_multiprocessor = cores_per_multiprocessor(target),
                   .timer = session.timer_check(),
                   .driver_costs = {{"context-creation", timing::summarise_rounds({context_ms})}}},
        .exclusive = attribute(cuda::kComputeMode) != 0};
  }

  std::unique_ptr<Driver> driver_;
  std::optional<Session> session_;
};

}  // namespace

void serve_gpu() {
  // Each run reads its buffers back, so malloc keeps freed memory and saves the page faults.
  constexpr int kLargestReused = 32U << 20U;
  mallopt(M_MMAP_THRESHOLD, kLargestReused);
  mallopt(M_TRIM_THRESHOLD, 8 * kLargestReused);
  GpuServer server;
  serve_requests([&](const Json& request) { return server.answer(request); });
}

}  // namespace ptxgate::gpu
