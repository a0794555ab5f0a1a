#include "runtime/core/job.hpp"

#include "runtime/core/findings.hpp"
#include "runtime/core/kernel_job.hpp"
#include "runtime/core/modules.hpp"
#include "runtime/core/transfers.hpp"

namespace ptxgate::runtime {
namespace {

// The device's clock counts these. They are of the order of a real GPU's.
constexpr Word kNanosecondsOfAJob = 2000;
constexpr Word kBytesInANanosecond = 32;

Job* job_that_runs = nullptr;

/// The footprint of anything but a kernel is known beforehand.
sim::Footprint planned_footprint(const Operation& operation) {
  if (const auto* copy = std::get_if<Copy>(&operation)) return footprint_of(*copy);
  if (const auto* fill = std::get_if<Fill>(&operation)) return footprint_of(*fill);
  sim::Footprint footprint;
  if (const auto* task = std::get_if<Task>(&operation)) {
    for (const Extent bytes : task->reads) footprint.reads.push_back({bytes});
    for (const Extent bytes : task->writes)
      footprint.writes.push_back({.bytes = bytes, .writes = true});
    sim::put_in_order(footprint.reads);
    sim::put_in_order(footprint.writes);
  }
  return footprint;
}

void perform_job(Job& job) {
  if (const auto* task = std::get_if<Task>(&job.operation)) {
    if (task->run) task->run();
    check_access(job);
  } else if (sticky_error() == Error::kSuccess) {
    if (const auto* copy = std::get_if<Copy>(&job.operation)) perform(*copy);
    if (const auto* fill = std::get_if<Fill>(&job.operation)) perform(*fill);
  }
}

}  // namespace

std::string Job::kernel() const {
  const auto* launch = std::get_if<Launch>(&operation);
  return launch == nullptr ? "" : launch->function->symbol;
}

const Site& running_site() {
  static const Site kNowhere{"a call"};
  return job_that_runs == nullptr ? kNowhere : job_that_runs->site;
}

void note_use(Extent bytes, bool writes) {
  sim::Footprint& footprint = job_that_runs->footprint;
  (writes ? footprint.writes : footprint.reads).push_back({.bytes = bytes, .writes = writes});
  if (const Block* block = block_at(bytes.offset))
    footprint.allocations[block->extent.offset] |= writes;
}

void find_host_bytes(Job& job) {
  const auto add = [&](Extent bytes, bool writes) {
    const Block* block = block_at(bytes.offset);
    if (block != nullptr && block->is_on_host()) job.host_bytes.emplace_back(bytes, writes);
  };
  if (const auto* launch = std::get_if<Launch>(&job.operation)) {
    for (const Extent bytes : blocks_given_to(*launch)) add(bytes, true);
    return;
  }
  job.footprint = planned_footprint(job.operation);
  if (const auto* task = std::get_if<Task>(&job.operation);
      task != nullptr && !task->writes.empty()) {
    if (const Block* block = block_at(task->writes.front().offset)) job.written_block = block->name;
  }
  for (const sim::Touch& read : job.footprint.reads) add(read.bytes, false);
  for (const sim::Touch& write : job.footprint.writes) add(write.bytes, true);
}

std::uint64_t run_job(Job& job, Company company) {
  const InContext in_its_context(*job.context);
  job_that_runs = &job;
  Word nanoseconds = kNanosecondsOfAJob;
  for (const sim::Touch& write : job.footprint.writes)
    nanoseconds += write.bytes.size / kBytesInANanosecond;
  try {
    if (std::holds_alternative<Launch>(job.operation)) {
      if (sticky_error() == Error::kSuccess) nanoseconds += run_kernel(job, company);
    } else {
      perform_job(job);
    }
  } catch (const sim::Finding& finding) {
    if (finding.verdict == Verdict::kSkipped) throw;
    report_finding(finding, "", {&job.site});
    if (finding.verdict == Verdict::kOutOfBounds) set_sticky_error(Error::kIllegalAddress);
  } catch (const Failure& failure) {
    report_finding({Verdict::kLaunchError, std::string(job.site.action) +
                                               " failed in its stream: " + failure.refusal.cause},
                   "", {&job.site});
    set_sticky_error(failure.refusal.error);
  }
  if (std::holds_alternative<Task>(job.operation)) {
    sim::put_in_order(job.footprint.reads);
    sim::put_in_order(job.footprint.writes);
  }
  job_that_runs = nullptr;
  return nanoseconds;
}

}  // namespace ptxgate::runtime
