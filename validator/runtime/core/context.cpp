#include "runtime/core/context.hpp"

#include <pthread.h>

#include <deque>
#include <unordered_map>

#include "runtime/core/blocks.hpp"
#include "runtime/core/work.hpp"

namespace ptxgate::runtime {
namespace {

/// It is no address in any process, so that a handle is never taken for a kernel's host stub.
constexpr Handle kFirstHandle = Handle{0x5054} << 48U;

struct Handled {
  std::shared_ptr<void> object;
  std::type_index type;
  const Context* owner;
};

struct Driver {
  bool is_initialised = false;
  bool was_forked = false;
  Error sticky_error = Error::kSuccess;
  std::deque<Context> contexts;  ///< The primary ones first.
  std::unordered_map<Handle, Handled> objects;
  Handle last_handle = kFirstHandle;

  Handle new_handle() { return last_handle += alignof(std::max_align_t); }
};

Context& new_context(int device) {
  auto& driver = lasting<Driver>();
  return driver.contexts.emplace_back(Context{.handle = driver.new_handle(), .device = device});
}

/// As with the real driver, the child of a process that has used the GPU cannot.
void after_fork() {
  std::construct_at(&the_lock());
  lasting<Driver>().was_forked = true;
}

}  // namespace

void initialise() {
  auto& driver = lasting<Driver>();
  if (driver.was_forked)
    fail(Error::kNotInitialized, "the process was forked from one that had already used CUDA");
  if (std::exchange(driver.is_initialised, true)) return;
  pthread_atfork(nullptr, nullptr, after_fork);
  for (unsigned device = 0; device < settings().devices; ++device)
    new_context(static_cast<int>(device)).is_primary = true;
}

bool is_initialised() {
  return lasting<Driver>().is_initialised && !lasting<Driver>().was_forked;
}

void require_device(int device) {
  require(device >= 0 && static_cast<unsigned>(device) < settings().devices, Error::kInvalidDevice);
}

Context& primary_context(int device) {
  initialise();
  require_device(device);
  return lasting<Driver>().contexts[device];
}

Context& create_context(int device, unsigned flags) {
  require_device(device);
  Context& context = new_context(device);
  context.flags = flags;
  context.is_active = true;
  return context;
}

Context& find_context(Handle handle) {
  auto& contexts = lasting<Driver>().contexts;
  const auto found = std::ranges::find(contexts, handle, &Context::handle);
  require(found != contexts.end(), Error::kInvalidContext);
  require(found->is_active || found->is_primary, Error::kContextDestroyed);
  return *found;
}

void reset_context(Context& context) {
  auto& driver = lasting<Driver>();
  run_until(work_of(context));
  std::vector<Handle> owned;
  for (const auto& [handle, handled] : driver.objects) {
    if (handled.owner == &context) owned.push_back(handle);
  }
  std::ranges::for_each(owned, remove_handle);
  std::exchange(context.parts, {});
  remove_blocks_of(context);
  for (Context& other : driver.contexts) other.peers.erase(&context);
  // A reset does not bring back a process that has had a fault.
  if (driver.sticky_error != Error::kSuccess) driver.sticky_error = Error::kDevicesUnavailable;
  context.peers.clear();
  context.limits.clear();
  context.is_active = context.is_held_by_runtime = false;
}

std::vector<Context*>& context_stack() {
  return of_this_thread<std::vector<Context*>>();
}

Context& current_context() {
  auto& stack = context_stack();
  const bool is_driver = current_call().api == Api::kDriver;
  if (stack.empty()) {
    require(!is_driver, Error::kInvalidContext);
    stack.push_back(&primary_context(0));
  }
  Context& context = *stack.back();
  if (context.is_primary && !is_driver) context.is_active = context.is_held_by_runtime = true;
  require(context.is_active, Error::kContextDestroyed);
  return context;
}

void set_sticky_error(Error error) {
  if (sticky_error() == Error::kSuccess) lasting<Driver>().sticky_error = error;
}

Error sticky_error() {
  return lasting<Driver>().sticky_error;
}

void check_sticky_error() {
  require(sticky_error() == Error::kSuccess, sticky_error());
}

Handle add_object(std::shared_ptr<void> object, std::type_index type, const Context* owner) {
  auto& driver = lasting<Driver>();
  return driver.objects.emplace(driver.new_handle(), Handled{std::move(object), type, owner})
      .first->first;
}

std::shared_ptr<void> find_object(Handle handle, std::type_index type) {
  const auto& objects = lasting<Driver>().objects;
  const auto found = objects.find(handle);
  return found != objects.end() && found->second.type == type ? found->second.object : nullptr;
}

void remove_handle(Handle handle) {
  // Its object dies once the table is whole again, as it may remove handles of its own.
  lasting<Driver>().objects.extract(handle);
}

}  // namespace ptxgate::runtime
