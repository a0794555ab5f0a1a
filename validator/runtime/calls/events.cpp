#include "runtime/core/stream_state.hpp"

namespace ptxgate::runtime {
namespace {

/// For a record or a wait: in a capture it becomes a node, and reaches outside the graph.
constexpr unsigned kExternalEvent = 1;

void create_event_with_flags(Handle* handle, unsigned flags) {
  constexpr unsigned kNoTiming = 2;
  constexpr unsigned kInterprocess = 4;
  constexpr unsigned kAllFlags = 7;
  const bool is_timed = (flags & kNoTiming) == 0;
  require(handle != nullptr && flags <= kAllFlags && (!is_timed || (flags & kInterprocess) == 0));
  const auto event =
      std::make_shared<Event>(Event{.context = &current_context(), .is_timed = is_timed});
  *handle = event->handle = add_handle(event, event->context);
}

void create_event(Handle* handle) {
  create_event_with_flags(handle, 0);
}

void destroy_event(Handle handle) {
  remove_handle(find_handle<Event>(handle)->handle);
}

void record_event_with_flags(Handle handle, Handle stream_handle, unsigned flags) {
  require(flags <= kExternalEvent);
  const auto event = find_handle<Event>(handle);
  const auto stream = use_stream(stream_handle);
  if (event->context != stream->context) {
    fail(Error::kInvalidHandle, "the event and the stream belong to different devices or contexts");
  }
  if (!stream->capture) {
    require(flags != kExternalEvent, Error::kIllegalState);
    const InContext scope(*stream->context);
    extend(*stream, schedule_record(*event, end_of(*stream)));
  } else if (flags == kExternalEvent) {
    capture_node(*stream, RecordNode{event});
  } else {
    event->capture = stream->capture;
    event->captured_end = stream->captured_end;
  }
}

void record_event(Handle event, Handle stream) {
  record_event_with_flags(event, stream, 0);
}

/// The stream becomes part of the event's capture.
void wait_for_captured_event(const std::shared_ptr<Stream>& stream, const Event& event) {
  StreamCapture& capture = *event.capture;
  if (capture.streams.empty() || capture.is_invalidated) {
    if (stream->capture) stream->capture->is_invalidated = true;
    fail(Error::kInvalidValue, "the event was recorded in a capture that is over");
  }
  if (stream->is_legacy) invalidate(capture, Error::kCaptureImplicit);
  if (!stream->capture) {
    stream->capture = event.capture;
    capture.streams.push_back(stream);
  } else if (stream->capture != event.capture) {
    stream->capture->is_invalidated = true;
    invalidate(capture, Error::kCaptureMerge);
  }
  join_captured(*stream, event.captured_end);
}

void wait_for_event(Handle stream_handle, Handle handle, unsigned flags) {
  require(flags <= kExternalEvent);
  const auto event = find_handle<Event>(handle);
  const auto stream = use_stream(stream_handle);
  if (flags == kExternalEvent) {
    require(stream->capture != nullptr, Error::kIllegalState);
    capture_node(*stream, WaitNode{event});
  } else if (event->capture) {
    wait_for_captured_event(stream, *event);
  } else if (!stream->capture) {
    // In the legacy stream it orders the blocking streams, as any other operation does.
    extend(*stream, awaited_of(*stream));
    extend(*stream, event->marker);
  } else if (event->time) {
    invalidate(*stream->capture, Error::kCaptureIsolation);
  }
}

/// For the host, which cannot wait for a point in a graph.
std::shared_ptr<Event> find_uncaptured_event(Handle handle) {
  auto event = find_handle<Event>(handle);
  if (event->capture) {
    require(!event->capture->streams.empty());
    invalidate(*event->capture, Error::kCapturedEvent);
  }
  return event;
}

void query_event(Handle handle) {
  const auto event = find_uncaptured_event(handle);
  require_no_capture();
  require(poll(event->marker), Error::kNotReady);
}

void synchronise_event(Handle handle) {
  // Another thread may record the event again while a host function runs.
  const Marker marker = find_uncaptured_event(handle)->marker;
  require_no_capture();
  finish(marker);
}

void get_elapsed_time(float* milliseconds, Handle start_handle, Handle end_handle) {
  require(milliseconds != nullptr);
  const Event start = *find_handle<Event>(start_handle);
  const Event end = *find_handle<Event>(end_handle);
  for (const auto& capture : {start.capture, end.capture}) {
    if (capture) fail(capture->streams.empty() ? Error::kInvalidValue : Error::kCapturedEvent);
  }
  require(start.is_timed && end.is_timed && start.time && end.time && start.context == end.context,
          Error::kInvalidHandle);
  Marker both = start.marker;
  both.add(end.marker);
  require(poll(both), Error::kNotReady);
  *milliseconds = static_cast<float>(static_cast<std::int64_t>(*end.time - *start.time)) / 1e6F;
}

Context& context_without_capture(Handle handle) {
  Context& context = handle == 0 ? current_context() : find_context(handle);
  require_no_capture_in(context);
  return context;
}

void record_context_event(Handle context_handle, Handle handle) {
  const auto event = find_handle<Event>(handle);
  Context& context = context_without_capture(context_handle);
  require(event->context == &context, Error::kInvalidHandle);
  const InContext scope(context);
  schedule_record(*event, work_of(context));
}

void make_context_wait(Handle context, Handle handle) {
  const auto event = find_handle<Event>(handle);
  if (event->capture) invalidate(*event->capture, Error::kCaptureUnsupported);
  extend(context_without_capture(context), event->marker);
}

}  // namespace

PTXGATE_CALLS(events){
    call<"cudaEventCreate", create_event>(),
    call<"cudaEventCreateWithFlags", create_event_with_flags>(),
    call<"cuEventCreate", create_event_with_flags>(),
    call<"cudaEventDestroy", destroy_event>(),
    call<"cuEventDestroy_v2", destroy_event>(),
    call<"cudaEventRecord", record_event>(),
    call<"cuEventRecord", record_event>(),
    call<"cudaEventRecordWithFlags", record_event_with_flags>(),
    call<"cuEventRecordWithFlags", record_event_with_flags>(),
    call<"cudaStreamWaitEvent", wait_for_event>(),
    call<"cuStreamWaitEvent", wait_for_event>(),
    call<"cudaEventQuery", query_event>(),
    call<"cuEventQuery", query_event>(),
    call<"cudaEventSynchronize", synchronise_event>(),
    call<"cuEventSynchronize", synchronise_event>(),
    call<"cudaEventElapsedTime", get_elapsed_time>(),
    call<"cuEventElapsedTime", get_elapsed_time>(),
    call<"cudaEventElapsedTime_v2", get_elapsed_time>(12),
    call<"cuEventElapsedTime_v2", get_elapsed_time>(),
    call<"cuCtxRecordEvent", record_context_event>(),
    call<"cuCtxWaitEvent", make_context_wait>(),
};

}  // namespace ptxgate::runtime
