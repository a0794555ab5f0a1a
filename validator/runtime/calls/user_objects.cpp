#include <climits>
#include <thread>

#include "runtime/core/graph.hpp"

namespace ptxgate::runtime {

/// It goes when the program, all graphs and all unfinished launches have let go of it.
struct UserObject {
  HostNode destructor;

  /// The driver also runs it on a thread of its own, so it may take a lock that the caller holds.
  ~UserObject() { std::thread(destructor.function, destructor.data).detach(); }
};

namespace {

/// The program can still name an object whose references it has all given to a graph.
struct UserObjectName {
  std::weak_ptr<UserObject> object;
  std::shared_ptr<UserObject> held;
  std::uint64_t references = 0;
};

UserObjectName& find_user_object(Handle handle, unsigned count) {
  UserObjectName& name = *find_handle<UserObjectName>(handle, Error::kInvalidValue);
  require(!name.object.expired() && count != 0 && count <= INT_MAX);
  return name;
}

void create_user_object(Handle* handle, void* data, void (*destroy)(void*), unsigned count,
                        unsigned flags) {
  constexpr unsigned kNoDestructorSync = 1;
  require(handle != nullptr && destroy != nullptr && count != 0 && count <= INT_MAX &&
          flags == kNoDestructorSync);
  const auto object = std::make_shared<UserObject>();
  object->destructor = {destroy, data};
  *handle = add_handle(std::make_shared<UserObjectName>(object, object, count), nullptr);
}

void retain_user_object(Handle handle, unsigned count) {
  UserObjectName& name = find_user_object(handle, count);
  name.held = name.object.lock();
  name.references += count;
}

void release_user_object(Handle handle, unsigned count) {
  UserObjectName& name = find_user_object(handle, count);
  require(count <= name.references);
  name.references -= count;
  if (name.references == 0) name.held = nullptr;
}

void retain_in_graph(Handle graph_handle, Handle handle, unsigned count, unsigned moves) {
  const auto graph = find_graph(graph_handle);
  const auto object = find_user_object(handle, count).object.lock();
  require(moves <= 1);
  if (moves != 0) release_user_object(handle, count);
  graph->user_objects[object] += count;
}

void release_in_graph(Handle graph, Handle handle, unsigned count) {
  auto& objects = find_graph(graph)->user_objects;
  const auto held = objects.find(find_user_object(handle, count).object.lock());
  require(held != objects.end() && count <= held->second);
  held->second -= count;
  if (held->second == 0) objects.erase(held);
}

}  // namespace

PTXGATE_CALLS(user_objects){
    call<"cudaUserObjectCreate", create_user_object>(),
    call<"cuUserObjectCreate", create_user_object>(),
    call<"cudaUserObjectRetain", retain_user_object>(),
    call<"cuUserObjectRetain", retain_user_object>(),
    call<"cudaUserObjectRelease", release_user_object>(),
    call<"cuUserObjectRelease", release_user_object>(),
    call<"cudaGraphRetainUserObject", retain_in_graph>(),
    call<"cuGraphRetainUserObject", retain_in_graph>(),
    call<"cudaGraphReleaseUserObject", release_in_graph>(),
    call<"cuGraphReleaseUserObject", release_in_graph>(),
};

}  // namespace ptxgate::runtime
