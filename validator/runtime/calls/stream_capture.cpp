#include "runtime/calls/graphs.hpp"
#include "runtime/core/stream_state.hpp"

namespace ptxgate::runtime {
namespace {

/// cudaStreamCaptureStatus.
enum class CaptureStatus : int { kNone, kActive, kInvalidated };

CaptureMode capture_mode_from(int mode) {
  require(mode >= 0 && mode <= static_cast<int>(CaptureMode::kRelaxed));
  return static_cast<CaptureMode>(mode);
}

/// With no graph, it makes one.
void start_capture(Handle handle, int mode, const std::shared_ptr<Graph>& graph,
                   std::vector<Dependency> dependencies) {
  static std::uint64_t count = 0;
  const CaptureMode checked_mode = capture_mode_from(mode);
  const auto stream = find_stream(handle);
  if (stream->is_legacy) fail(Error::kCaptureUnsupported, "the legacy stream cannot be captured");
  require(!stream->capture, Error::kIllegalState);
  stream->capture = std::make_shared<StreamCapture>(StreamCapture{
      .graph = graph ? graph : create_graph(),
      .mode = checked_mode,
      .id = ++count,
      .thread = thread_number(),
      .streams = {stream},
      .owns_graph = !graph,
  });
  stream->captured_end = std::move(dependencies);
  open_capture(stream->capture);
}

void begin_capture(Handle stream, int mode) {
  start_capture(stream, mode, nullptr, {});
}

void begin_capture_to_graph(Handle stream, Handle graph_handle, const Handle* nodes,
                            const EdgeData* edges, std::size_t count, int mode) {
  const auto graph = find_graph(graph_handle);
  start_capture(stream, mode, graph, dependencies_from(*graph, nodes, edges, count));
}

Error capture_outcome(const StreamCapture& capture, const Stream& origin) {
  if (capture.mode != CaptureMode::kRelaxed && capture.thread != thread_number()) {
    return Error::kCaptureWrongThread;
  }
  if (capture.is_invalidated) return Error::kCaptureInvalidated;
  const auto is_joined = [&](Handle node) { return has_node(origin.captured_end, node); };
  return std::ranges::all_of(capture.loose_ends, is_joined) ? Error::kSuccess
                                                            : Error::kCaptureUnjoined;
}

void end_capture(Handle handle, Handle* graph) {
  const auto stream = find_stream(handle);
  const auto capture = stream->capture;
  if (graph != nullptr) *graph = 0;
  require(capture != nullptr, Error::kIllegalState);
  if (capture->streams.front() != stream) invalidate(*capture, Error::kCaptureUnmatched);
  const Error outcome = capture_outcome(*capture, *stream);
  close_capture(*capture);
  if (capture->owns_graph && (outcome != Error::kSuccess || graph == nullptr)) {
    destroy_graph(*capture->graph);
  }
  require(outcome == Error::kSuccess, outcome);
  if (graph != nullptr) *graph = capture->graph->handle;
}

void get_capture_status(Handle handle, CaptureStatus* status) {
  require(status != nullptr);
  const auto stream = find_stream(handle);
  require(!stream->is_legacy || captures_blocking(*stream->context).empty(),
          Error::kCaptureImplicit);
  *status = CaptureStatus::kNone;
  if (!stream->capture) return;
  *status = stream->capture->is_invalidated ? CaptureStatus::kInvalidated : CaptureStatus::kActive;
}

void get_capture_info(Handle handle, CaptureStatus* status, std::uint64_t* id, Handle* graph,
                      const Handle** nodes, const EdgeData** edges, std::size_t* count) {
  require(edges == nullptr || nodes != nullptr);
  get_capture_status(handle, status);
  if (*status != CaptureStatus::kActive) return;
  Stream& stream = *find_stream(handle);
  stream.listed_nodes.clear();
  stream.listed_edges.clear();
  for (const auto& [node, edge, number] : stream.captured_end) {
    require(nodes == nullptr || edges != nullptr || edge == EdgeData{}, Error::kLossyQuery);
    stream.listed_nodes.push_back(node);
    stream.listed_edges.push_back(edge);
  }
  if (id != nullptr) *id = stream.capture->id;
  if (graph != nullptr) *graph = stream.capture->graph->handle;
  if (nodes != nullptr) *nodes = stream.listed_nodes.data();
  if (edges != nullptr) *edges = stream.listed_edges.data();
  if (count != nullptr) *count = stream.listed_nodes.size();
}

void get_plain_capture_info(Handle stream, CaptureStatus* status, std::uint64_t* id, Handle* graph,
                            const Handle** nodes, std::size_t* count) {
  get_capture_info(stream, status, id, graph, nodes, nullptr, count);
}

void update_capture(Handle handle, const Handle* nodes, const EdgeData* edges, std::size_t count,
                    unsigned replaces) {
  require(replaces <= 1);
  const auto stream = use_stream(handle);
  require(stream->capture != nullptr, Error::kIllegalState);
  const auto dependencies = dependencies_from(*stream->capture->graph, nodes, edges, count);
  if (replaces != 0) {
    // What the program takes out need not be joined.
    for (const Dependency& old : std::exchange(stream->captured_end, {})) {
      stream->capture->loose_ends.erase(old.node);
    }
  }
  join_captured(*stream, dependencies);
}

void update_plain_capture(Handle stream, const Handle* nodes, std::size_t count, unsigned flags) {
  update_capture(stream, nodes, nullptr, count, flags);
}

void exchange_capture_mode(int* mode) {
  *mode = static_cast<int>(std::exchange(thread_capture_mode(), capture_mode_from(*given(mode))));
}

}  // namespace

PTXGATE_CALLS(stream_capture){
    call<"cudaStreamBeginCapture", begin_capture>(),
    call<"cuStreamBeginCapture_v2", begin_capture>(),
    call<"cudaStreamBeginCaptureToGraph", begin_capture_to_graph>(),
    call<"cuStreamBeginCaptureToGraph", begin_capture_to_graph>(),
    call<"cudaStreamEndCapture", end_capture>(),
    call<"cuStreamEndCapture", end_capture>(),
    call<"cudaStreamIsCapturing", get_capture_status>(),
    call<"cuStreamIsCapturing", get_capture_status>(),
    call<"cudaStreamGetCaptureInfo", get_capture_info>(13),
    call<"cudaStreamGetCaptureInfo_v3", get_capture_info>(12),
    call<"cuStreamGetCaptureInfo_v3", get_capture_info>(),
    call<"cudaStreamGetCaptureInfo_v2", get_plain_capture_info>(12),
    call<"cuStreamGetCaptureInfo_v2", get_plain_capture_info>(),
    call<"cudaStreamUpdateCaptureDependencies", update_capture>(13),
    call<"cudaStreamUpdateCaptureDependencies_v2", update_capture>(12),
    call<"cuStreamUpdateCaptureDependencies_v2", update_capture>(),
    call<"cudaStreamUpdateCaptureDependencies", update_plain_capture>(12),
    call<"cuStreamUpdateCaptureDependencies", update_plain_capture>(),
    call<"cudaThreadExchangeStreamCaptureMode", exchange_capture_mode, Needs::kDriver>(),
    call<"cuThreadExchangeStreamCaptureMode", exchange_capture_mode, Needs::kDriver>(),
};

}  // namespace ptxgate::runtime
