#include "runtime/core/stream_state.hpp"

namespace ptxgate::runtime {
namespace {

struct ContextStreams {
  std::shared_ptr<Stream> legacy;
  std::map<std::uint64_t, std::shared_ptr<Stream>> by_thread;
  /// Of all blocking streams, so that it outlasts a stream or a thread that has gone.
  Marker blocking_work;
  Marker awaited;  ///< What every stream follows.
};

std::shared_ptr<Stream> default_stream(bool is_per_thread) {
  auto& streams = current_context().own<ContextStreams>();
  auto& stream = is_per_thread ? streams.by_thread[thread_number()] : streams.legacy;
  if (!stream) {
    stream = make_stream();
    stream->is_legacy = !is_per_thread;
  }
  return stream;
}

/// What the stream follows without having been told to.
Marker implicit_work(const Stream& stream) {
  const auto& streams = stream.context->own<ContextStreams>();
  Marker marker = streams.awaited;
  if (stream.is_legacy) {
    marker.add(streams.blocking_work);
  } else if (stream.is_blocking && streams.legacy) {
    marker.add(streams.legacy->end);
  }
  return marker;
}

void capture_operation(Stream& stream, Operation operation) {
  if (auto* launch = std::get_if<Launch>(&operation)) {
    // In a graph it is the edges that allow an overlap.
    if (std::exchange(launch->overlaps, false)) {
      for (auto& [node, data, number] : stream.captured_end) {
        if (!std::holds_alternative<KernelNode>(find_node(node)->content)) continue;
        data = {.from_port = EdgeData::kProgrammatic, .type = EdgeData::kProgrammatic};
      }
    }
    capture_node(stream, KernelNode{.launch = std::move(*launch), .attributes = stream.attributes});
  } else if (auto* copy = std::get_if<Copy>(&operation)) {
    capture_node(stream, CopyNode{.copy = std::move(*copy)});
  } else if (const auto* fill = std::get_if<Fill>(&operation)) {
    capture_node(stream, *fill);
  } else if (auto* task = std::get_if<Task>(&operation)) {
    capture_node(stream, std::move(*task));
  } else {
    invalidate(*stream.capture, Error::kCaptureUnsupported);
  }
}

}  // namespace

std::shared_ptr<Stream> make_stream() {
  static std::uint64_t count = 0;
  return std::make_shared<Stream>(Stream{.context = &current_context(), .id = ++count});
}

std::shared_ptr<Stream> find_stream(Handle handle) {
  if (handle == 0) return default_stream(current_call().is_per_thread);
  if (handle <= kPerThreadStream) return default_stream(handle == kPerThreadStream);
  return find_handle<Stream>(handle);
}

std::shared_ptr<Stream> use_stream(Handle handle) {
  auto stream = find_stream(handle);
  if (stream->is_legacy) {
    const auto captures = captures_blocking(*stream->context);
    for (const auto& capture : captures) capture->is_invalidated = true;
    require(captures.empty(), Error::kCaptureImplicit);
  }
  require(!stream->capture || !stream->capture->is_invalidated, Error::kCaptureInvalidated);
  return stream;
}

std::shared_ptr<Stream> use_uncaptured_stream(Handle handle) {
  if (const auto capture = find_stream(handle)->capture) {
    invalidate(*capture, Error::kCaptureUnsupported);
  }
  return use_stream(handle);
}

Marker end_of(const Stream& stream) {
  Marker marker = implicit_work(stream);
  marker.add(stream.end);
  return marker;
}

Marker awaited_of(const Stream& stream) {
  return stream.is_legacy ? end_of(stream) : stream.end;
}

void extend(Stream& stream, const Marker& marker) {
  stream.end.add(marker);
  if (stream.is_blocking && !stream.is_legacy) {
    stream.context->own<ContextStreams>().blocking_work.add(marker);
  }
}

void extend(Context& context, const Marker& marker) {
  context.own<ContextStreams>().awaited.add(marker);
}

Marker schedule_fence(Marker after, Site site) {
  return schedule(Task{.run = [] {}}, std::move(after), std::move(site));
}

Marker schedule_record(Event& event, Marker after, Site site) {
  event.capture = nullptr;
  event.time = std::make_shared<std::uint64_t>();
  event.marker = schedule(Task{.run = [time = event.time] { *time = device_time(); }},
                          std::move(after), std::move(site));
  return event.marker;
}

void submit(Handle stream, Operation operation) {
  const auto target = use_stream(stream);
  const auto* launch = std::get_if<Launch>(&operation);
  if (launch != nullptr && target->context != &current_context()) {
    fail(Error::kInvalidHandle, "the stream belongs to another device or context");
  }
  const InContext scope(*target->context);
  if (target->capture) {
    capture_operation(*target, std::move(operation));
    return;
  }
  Marker after = implicit_work(*target);
  // A launch may overlap only the kernel before it in its own stream.
  if (launch != nullptr && launch->overlaps) after = schedule_fence(std::move(after));
  after.add(target->end);
  extend(*target, schedule(std::move(operation), std::move(after)));
}

void synchronise(Handle stream) {
  finish(awaited_of(*use_uncaptured_stream(stream)));
}

bool is_capturing(Handle stream) {
  return find_stream(stream)->capture != nullptr;
}

void invalidate_capture_of(Handle stream) {
  if (stream > kPerThreadStream && !try_handle<Stream>(stream)) return;
  if (const auto capture = find_stream(stream)->capture) capture->is_invalidated = true;
}

Context& context_of(Handle stream) {
  return *find_stream(stream)->context;
}

}  // namespace ptxgate::runtime
