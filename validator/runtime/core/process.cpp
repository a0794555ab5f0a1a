#include "runtime/core/process.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <set>
#include <tuple>

#include "runtime/core/call.hpp"
#include "support/error.hpp"

namespace ptxgate::runtime {
namespace {

constexpr int kDeepestStack = 24;
/// A loop of wrong calls must not fill the disk.
constexpr std::size_t kMostErrors = 1000;

struct Reported {
  std::mutex mutex;
  std::set<std::tuple<pose::Entry::Kind, std::string, std::string>> entries;
  std::size_t errors = 0;
};

const fs::path& run_folder() {
  static const fs::path kFolder = environment_variable(pose::kRunVariable);
  if (kFolder.empty()) throw EnvironmentError("this library works only under ptxgate app --as");
  return kFolder;
}

const link_map* object_at(const void* address) {
  Dl_info info;
  void* object = nullptr;
  dladdr1(address, &info, &object, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(object);
}

}  // namespace

// A program's destructors may call us after ours would have run. This takes the place of the C
// library's function within this library alone, so that none of our statics is ever destroyed.
[[gnu::used]] int keep_statics(void (*)(void*), void*, void*) __asm__("__cxa_atexit");
int keep_statics(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}

const pose::RunSettings& settings() {
  static const pose::RunSettings kSettings = pose::read_settings(run_folder());
  return kSettings;
}

const pose::Pose& posed_gpu() {
  static const pose::Pose kPose = pose::pose_as(settings().gpu);
  return kPose;
}

sim::Device& interpreter() {
  static sim::Device device(
      {.gpu = {.target = posed_gpu().limits(), .product = posed_gpu().product},
       .jobs = settings().jobs,
       .print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }});
  return device;
}

std::uint64_t& queued_launches() {
  static std::uint64_t& counter = pose::make_launch_counter(run_folder());
  return counter;
}

void report(pose::Entry entry) {
  using Kind = pose::Entry::Kind;
  auto& reported = lasting<Reported>();
  const std::scoped_lock lock(reported.mutex);
  const bool is_counted = entry.kind == Kind::kError || entry.kind == Kind::kWarning;
  if (is_counted && reported.errors == kMostErrors) return;
  const bool may_repeat = entry.number != 0 || entry.kind == Kind::kModule;
  if (!may_repeat && !reported.entries.emplace(entry.kind, entry.message, entry.kernel).second)
    return;
  reported.errors += is_counted ? 1 : 0;
  entry.process = getpid();
  pose::append_entry(run_folder(), entry);
}

std::string file_at(const void* address) {
  const link_map* object = object_at(address);
  if (object == nullptr) return {};
  return *object->l_name == '\0' ? own_executable() : fs::absolute(object->l_name);
}

pose::HostSite Site::resolved() const {
  static const link_map* const kOwn = object_at(&kDeepestStack);
  pose::HostSite site{action};
  for (const void* after : returns) {
    const char* const address = static_cast<const char*>(after) - 1;
    const link_map* object = object_at(address);
    if (object != nullptr && object != kOwn)
      site.frames.push_back({file_at(address), reinterpret_cast<Word>(address) - object->l_addr});
  }
  return site;
}

Site site_of(const char* action) {
  std::array<void*, kDeepestStack> returns;
  const int count = backtrace(returns.data(), kDeepestStack);
  return {action, std::vector<void*>(returns.begin(), returns.begin() + count)};
}

Site call_site() {
  return site_of(current_call().name);
}

std::recursive_mutex& the_lock() {
  return lasting<std::recursive_mutex>();
}

}  // namespace ptxgate::runtime
