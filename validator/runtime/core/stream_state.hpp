#pragma once

#include "runtime/core/graph.hpp"
#include "runtime/core/streams.hpp"

// What the calls for streams, events and graphs share. Other calls need only streams.hpp.
namespace ptxgate::runtime {

constexpr Handle kLegacyStream = 1;
constexpr Handle kPerThreadStream = 2;

struct StreamCapture;

struct Stream {
  Context* context = nullptr;
  std::uint64_t id = 0;
  bool is_legacy = false;
  bool is_blocking = true;  ///< It and the legacy stream wait for each other.
  AttributeValues attributes;
  Marker end;
  std::shared_ptr<StreamCapture> capture;  ///< Null unless it takes part in one.
  std::vector<Dependency> captured_end;    ///< What its next node will depend on.
  /// The same, as the program was last given it.
  std::vector<Handle> listed_nodes;
  std::vector<EdgeData> listed_edges;
};

struct Event {
  Context* context = nullptr;
  Handle handle = 0;
  bool is_timed = true;
  Marker marker;
  /// Null until it is recorded, and set when that record runs. Each record has its own.
  std::shared_ptr<std::uint64_t> time;
  std::shared_ptr<StreamCapture> capture;  ///< The one in which it was last recorded, if any.
  std::vector<Dependency> captured_end;
};

/// Has the numbers of cudaStreamCaptureMode.
enum class CaptureMode : std::uint8_t { kGlobal, kThreadLocal, kRelaxed };

struct StreamCapture {
  std::shared_ptr<Graph> graph;
  CaptureMode mode = CaptureMode::kGlobal;
  std::uint64_t id = 0;
  std::uint64_t thread = 0;
  /// The first is the one on which it began. Empty once it has ended.
  std::vector<std::shared_ptr<Stream>> streams;
  std::set<Handle> loose_ends;  ///< Nodes that no captured node depends on.
  bool owns_graph = true;
  bool is_invalidated = false;
};

/// A blocking stream of the current context, with no handle yet.
std::shared_ptr<Stream> make_stream();
/// Only checks the handle.
std::shared_ptr<Stream> find_stream(Handle handle);
/// For a call that queues or waits. It also fails where a capture forbids any use of the stream.
std::shared_ptr<Stream> use_stream(Handle handle);
/// The same, for a call that cannot be captured.
std::shared_ptr<Stream> use_uncaptured_stream(Handle handle);

/// All that the stream's next operation follows, by the rules of the legacy stream too.
Marker end_of(const Stream& stream);
/// All that a wait for the stream waits for. A blocking stream follows the legacy stream only once
/// it is given more work.
Marker awaited_of(const Stream& stream);
/// Makes its later work follow these operations.
void extend(Stream& stream, const Marker& marker);
/// Makes all later work of a context follow them.
void extend(Context& context, const Marker& marker);
/// An operation that does nothing. No launch overlaps the kernels that are behind it.
Marker schedule_fence(Marker after, Site site = call_site());
/// Returns the marker that the event then has.
Marker schedule_record(Event& event, Marker after, Site site = call_site());

/// Unlike a thread's id, it is never used again.
std::uint64_t thread_number();
CaptureMode& thread_capture_mode();
/// Those that have not ended.
std::vector<std::shared_ptr<StreamCapture>> open_captures();
void open_capture(const std::shared_ptr<StreamCapture>& capture);
/// Its streams go back to running their work.
void close_capture(StreamCapture& capture);
/// The captures that a use of this context's legacy stream would have to wait for.
std::vector<std::shared_ptr<StreamCapture>> captures_blocking(const Context& context);
[[noreturn]] void invalidate(StreamCapture& capture, Error error);
/// For a launch that failed. It takes any handle, and does nothing unless that is capturing.
void invalidate_capture_of(Handle stream);
Node& capture_node(Stream& stream, NodeContent content);
/// Adds those that are new to what a capturing stream's next node will depend on.
void join_captured(Stream& stream, const std::vector<Dependency>& nodes);

}  // namespace ptxgate::runtime
