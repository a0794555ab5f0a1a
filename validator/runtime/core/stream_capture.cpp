#include "runtime/core/stream_state.hpp"

namespace ptxgate::runtime {
namespace {

/// A capture's streams keep it alive, and it keeps them, until it is closed.
struct OpenCaptures {
  std::vector<std::shared_ptr<StreamCapture>> all;
};

/// A part of a context, so that a reset ends the captures that began in it.
struct ContextCaptures {
  std::vector<std::weak_ptr<StreamCapture>> begun;

  ~ContextCaptures() {
    for (const auto& entry : begun) {
      if (const auto capture = entry.lock()) close_capture(*capture);
    }
  }
};

bool forbids_unsafe_calls(const StreamCapture& capture) {
  if (thread_capture_mode() == CaptureMode::kRelaxed) return false;
  if (capture.thread == thread_number()) return capture.mode != CaptureMode::kRelaxed;
  return capture.mode == CaptureMode::kGlobal && thread_capture_mode() == CaptureMode::kGlobal;
}

template <class Predicate>
void refuse_under_captures(Predicate is_in_the_way) {
  bool is_refused = false;
  for (const auto& capture : open_captures()) {
    if (is_in_the_way(*capture)) is_refused = capture->is_invalidated = true;
  }
  require(!is_refused, Error::kCaptureUnsupported);
}

}  // namespace

std::uint64_t thread_number() {
  static std::uint64_t count = 0;
  thread_local const std::uint64_t kNumber = ++count;
  return kNumber;
}

CaptureMode& thread_capture_mode() {
  thread_local CaptureMode mode = CaptureMode::kGlobal;
  return mode;
}

std::vector<std::shared_ptr<StreamCapture>> open_captures() {
  return lasting<OpenCaptures>().all;
}

void open_capture(const std::shared_ptr<StreamCapture>& capture) {
  lasting<OpenCaptures>().all.push_back(capture);
  auto& begun = capture->streams.front()->context->own<ContextCaptures>().begun;
  std::erase_if(begun, [](const auto& entry) { return entry.expired(); });
  begun.push_back(capture);
}

void close_capture(StreamCapture& capture) {
  for (const auto& stream : std::exchange(capture.streams, {})) {
    stream->capture = nullptr;
    stream->captured_end.clear();
  }
  std::erase_if(lasting<OpenCaptures>().all,
                [&](const auto& open) { return open.get() == &capture; });
}

std::vector<std::shared_ptr<StreamCapture>> captures_blocking(const Context& context) {
  auto captures = open_captures();
  std::erase_if(captures, [&](const auto& capture) {
    return std::ranges::none_of(capture->streams, [&](const auto& stream) {
      return stream->is_blocking && stream->context == &context;
    });
  });
  return captures;
}

void invalidate(StreamCapture& capture, Error error) {
  capture.is_invalidated = true;
  fail(error);
}

Node& capture_node(Stream& stream, NodeContent content) {
  const InContext scope(*stream.context);
  Node& node = add_node(*stream.capture->graph, std::move(content), stream.captured_end);
  for (const Dependency& before : node.dependencies) stream.capture->loose_ends.erase(before.node);
  stream.capture->loose_ends.insert(node.handle);
  stream.captured_end = {{.node = node.handle}};
  return node;
}

void join_captured(Stream& stream, const std::vector<Dependency>& nodes) {
  for (const Dependency& node : nodes) {
    if (!has_node(stream.captured_end, node.node)) stream.captured_end.push_back(node);
  }
}

void require_no_capture() {
  refuse_under_captures(forbids_unsafe_calls);
}

void require_no_capture_in(const Context& context) {
  refuse_under_captures([&](const StreamCapture& capture) {
    return std::ranges::any_of(capture.streams,
                               [&](const auto& stream) { return stream->context == &context; });
  });
}

}  // namespace ptxgate::runtime
