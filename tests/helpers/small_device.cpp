#include "helpers/small_device.hpp"

#include <numeric>

#include "sim/vector/width.hpp"

namespace ptxgate::test {

std::string SmallDevice::kernel_text(const std::string& body, const std::string& name) {
  return ".visible .entry " + name +
         "(.param .u64 first, .param .u64 second) { .reg .b32 t, b, i, r<10>; .reg .f32 f<10>;"
         " .reg .b64 x, y, xi, yi, d<10>; .reg .pred p<10>; ld.param.u64 x, [first]; ld.param.u64 "
         "y, [second];"
         " mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; mov.u32 i, %ntid.x; mad.lo.u32 i, i, b, t;"
         " mad.wide.u32 xi, i, 4, x; mad.wide.u32 yi, i, 4, y; " +
         body + " }\n";
}

sim::ModuleId SmallDevice::load_units(const Strings& texts) {
  std::vector<ptx::Module> units;
  units.reserve(texts.size());
  for (const auto& text : texts) units.push_back(ptx::parse_module(text));
  return load(std::move(units), false);
}

sim::KernelId SmallDevice::compile(const std::string& body, const std::string& before) {
  return kernel(load_units({before + kernel_text(body)}), "k");
}

sim::Word SmallDevice::run(sim::KernelId kernel, const LaunchShape& shape, sim::Word x, sim::Word y,
                           sim::Budget budget) {
  const auto bytes_of = [](const sim::Word& value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  return launch(kernel, {shape, {bytes_of(x), bytes_of(y)}, 0, budget}).instructions;
}

sim::Word SmallDevice::iota(std::uint32_t count, const std::string& name) {
  std::vector<std::uint32_t> values(count);
  std::iota(values.begin(), values.end(), 0U);
  const sim::Word address = allocate({sim::Word{4} * count, name});
  write(address, {reinterpret_cast<const char*>(values.data()), 4 * values.size()});
  return address;
}

std::vector<std::uint32_t> SmallDevice::words_at(sim::Word address, std::size_t count) {
  std::vector<std::uint32_t> values(count);
  read(address, {reinterpret_cast<char*>(values.data()), 4 * count});
  return values;
}

std::string SmallDevice::messages() const {
  std::string all;
  for (const auto& finding : findings())
    all += std::string(name_of(finding.verdict)) + ": " + finding.what() + "\n";
  for (const auto& warning : warnings()) all += std::string("warning: ") + warning.what() + "\n";
  return all;
}

std::string fault_of(const std::function<void()>& work) try {
  work();
  return {};
} catch (const sim::Finding& finding) {
  return std::string(name_of(finding.verdict)) + ": " + finding.what();
}

Strings for_each_vector_width(const std::function<std::string()>& work) {
  struct Restored {
    ~Restored() { sim::use_vectors(sim::widest_vectors()); }
  } const restored;
  Strings results;
  for (const auto width :
       {sim::VectorWidth::kLeast, sim::VectorWidth::kMedium, sim::VectorWidth::kWidest}) {
    if (width > sim::widest_vectors()) break;
    sim::use_vectors(width);
    results.push_back(work());
  }
  return results;
}

}  // namespace ptxgate::test
