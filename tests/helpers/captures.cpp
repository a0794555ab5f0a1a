#include "helpers/captures.hpp"

#include "suite/manifest.hpp"
#include "suite/npy.hpp"

namespace ptxgate::test {

fs::path program_to_capture(const Strings& files, const Strings& options) {
  static const Workspace kBuilds;
  fs::path program = kBuilds.folder / fs::path(files.front()).stem();
  if (fs::exists(program)) return program;
  Strings words = options;
  words.insert(words.end(), {"-lineinfo", "--cudart=shared", "-o", program});
  for (const auto& file : files) words.push_back(fs::absolute("fixtures/capture") / file);
  kBuilds.tool("nvcc", words);
  return program;
}

fs::path relocatable_program() {
  return program_to_capture({"caller.cu", "callee.cu"},
                            {"-rdc=true", "-gencode=arch=compute_80,code=compute_80",
                             "-gencode=arch=compute_90,code=sm_90"});
}

Run CaptureWorkspace::capture(const Strings& command, const Strings& options) const {
  Strings words{"app", "--capture", suite};
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  return ptxgate(words);
}

void CaptureWorkspace::plant_wrong_expectation(const std::string& kernel, std::size_t count) const {
  std::string text = manifest();
  if (text.starts_with("capture"))
    write_file(suite / "ptxgate.toml", text.erase(0, text.find('\n')));
  const Suite kernels = read_suites({suite});
  const auto found = std::ranges::find(kernels, kernel, &Kernel::name);
  BOOST_TEST_REQUIRE((found != kernels.end()), kernel);
  const Buffer& output = *std::ranges::find_if(
      found->cases.front().buffers,
      [](const Buffer& buffer) { return buffer.is_output() && buffer.type != ElementType::kU8; });
  std::string elements = read_npy(output.expect, output.type);
  for (std::size_t index = 1; index <= count; ++index)
    elements.at((index * size_of(output.type)) - 1) ^= 0x40;
  // Another launch may have the same file as its input.
  write_npy(suite / (kernel + ".npy"), output.type, elements);
  const std::string key = "expect = \"data/" + fs::path(output.expect).filename().string();
  text.replace(text.find(key, text.find("name = \"" + kernel + "\"")), key.size(),
               "expect = \"" + kernel + ".npy");
  write_file(suite / "ptxgate.toml", text);
}

}  // namespace ptxgate::test
