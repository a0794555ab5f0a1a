#include "hunt/write/bug_report.hpp"

#include <fmt/format.h>

#include <set>

#include "hunt/write/wording.hpp"
#include "suite/element.hpp"

namespace ptxgate::hunt {
namespace {

constexpr std::string_view kReportStart = R"report(//
//   nvcc @NAME@.cpp -lcuda -o @NAME@ && ./@NAME@
//
// This compiles the PTX below with the ptxas on PATH and with the driver's JIT, each without and
// then with optimisation. It exits with 1 if any of the four fails or gives a wrong value.
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

const char* const kPtx = R"ptx(
@PTX@)ptx";

struct Value {
  size_t index;
  uint64_t bits;
};

// The 64-bit words of the input that the kernel may read and that are not 0.
extern const std::vector<Value> kInput;
// A word of the output, with the value that the PTX ISA defines for it.
const Value kExpected = {@INDEX@, @EXPECTED@ULL};
uint32_t values[] = {@VALUES@};

void check(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  std::printf("%s fails with error %d\n", call, static_cast<int>(status));
  std::exit(1);
}
#define CHECK(call) check(call, #call)

bool is_right(const std::string& image, uintptr_t level) {
  CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
  void* setting = reinterpret_cast<void*>(level);
  CUmodule module;
  CUfunction kernel;
  CHECK(cuModuleLoadDataEx(&module, image.c_str(), 1, &option, &setting));
  CHECK(cuModuleGetFunction(&kernel, module, "@NAME@"));
  std::vector<uint64_t> input(@INPUT_WORDS@), output(@OUTPUT_WORDS@);
  for (const Value& value : kInput) input[value.index] = value.bits;
  CUdeviceptr in, out;
  CHECK(cuMemAlloc(&in, 8 * input.size()));
  CHECK(cuMemAlloc(&out, 8 * output.size()));
  CHECK(cuMemcpyHtoD(in, input.data(), 8 * input.size()));
  CHECK(cuMemcpyHtoD(out, output.data(), 8 * output.size()));
  void* arguments[] = {&in, &out, values};
  CHECK(cuLaunchKernel(kernel, @BLOCKS@, 1, 1, @THREADS@, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(cuMemcpyDtoH(output.data(), out, 8 * output.size()));
  const unsigned long long got = output[kExpected.index], expected = kExpected.bits;
  std::printf("%#llx, expected %#llx: %s\n", got, expected, got == expected ? "right" : "WRONG");
  return got == expected;
}

int main() {
  std::setbuf(stdout, nullptr);
  std::ofstream("@NAME@.ptx") << kPtx;
  std::string cubins[2];
  bool right = std::system("ptxas --version") == 0;
  for (int optimise = 0; optimise < 2; ++optimise) {
    const std::string command = std::string("ptxas -arch=@ARCH@ ") + (optimise ? "-O3" : "-O0") +
                                " @NAME@.ptx -o @NAME@.cubin";
    if (std::system(command.c_str()) == 0) {
      std::ifstream cubin("@NAME@.cubin", std::ios::binary);
      cubins[optimise].assign(std::istreambuf_iterator<char>(cubin), {});
    } else {
      std::printf("%s fails\n", command.c_str());
      right = false;
    }
  }
  CUdevice device;
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  int version = 0;
  CHECK(cuDriverGetVersion(&version));
  std::printf("The driver is for CUDA %d.%d.\n", version / 1000, version % 1000 / 10);
  for (int optimise = 0; optimise < 2; ++optimise) {
    if (!cubins[optimise].empty()) {
      std::printf("ptxas -O%d: ", 3 * optimise);
      right &= is_right(cubins[optimise], 4 * optimise);
    }
    std::printf("JIT at level %d: ", 4 * optimise);
    right &= is_right(kPtx, 4 * optimise);
  }
  return right ? 0 : 1;
}

const std::vector<Value> kInput = {)report";

/// A word of the output is that of one thread, and depends only on the inputs of its block. The
/// totals depend on all of them, and so may a fault.
std::string input_words(const Finding& finding, const Input& input) {
  constexpr std::size_t kInALine = 4;
  std::set<std::size_t> columns;
  const std::string_view text = finding.kernel.text;
  constexpr std::string_view kLoad = "[%in+";
  for (auto at = text.find(kLoad); at != std::string_view::npos; at = text.find(kLoad, at)) {
    at += kLoad.size();
    const auto offset = parse_integer<std::size_t>(text.substr(at, text.find(']', at) - at));
    columns.insert(offset.value_or(0) / kColumnBytes);
  }
  std::size_t first = 0;
  std::size_t count = kThreads;
  if (finding.wrong && finding.wrong->offset >= kFirstOutputColumn * kColumnBytes) {
    first = finding.wrong->offset % kColumnBytes / sizeof(Word) / kBlockThreads * kBlockThreads;
    count = kBlockThreads;
  }
  std::string words;
  std::size_t listed = 0;
  for (const std::size_t column : columns) {
    for (std::size_t thread = first; thread < first + count; ++thread) {
      const std::size_t index = (column * kThreads) + thread;
      if (const auto bits = element_at<Word>(input.table, index); bits != 0)
        words +=
            fmt::format("{}{{{}, {:#x}}},", listed++ % kInALine == 0 ? "\n    " : " ", index, bits);
    }
  }
  return words;
}

}  // namespace

std::string bug_report(const Finding& finding, const Ground& ground) {
  const Input& input = ground.input();
  const std::size_t index = finding.wrong ? finding.wrong->offset / sizeof(Word) : 0;
  Strings values;
  for (const std::uint32_t value : input.values) values.push_back(fmt::format("{:#x}", value));
  std::string text(kReportStart);
  for (const auto& [name, value] : std::map<std::string, std::string>{
           {"NAME", finding.name},
           {"PTX", module_heading(ground.forms().level()) + finding.kernel.text},
           {"ARCH", ground.target().name()},
           {"INDEX", std::to_string(index)},
           {"EXPECTED", fmt::format("{:#x}", element_at<Word>(finding.expected, index))},
           {"VALUES", join(values, ", ")},
           {"INPUT_WORDS", std::to_string(input.table.size() / sizeof(Word))},
           {"OUTPUT_WORDS", std::to_string(finding.expected.size() / sizeof(Word))},
           {"BLOCKS", std::to_string(kBlocks)},
           {"THREADS", std::to_string(kBlockThreads)}})
    text = replace_all(std::move(text), "@" + name + "@", value);
  return heading_of(finding, ground) + text +
         (finding.symptom() == Symptom::kCrash ? "" : input_words(finding, input)) + "\n};\n";
}

}  // namespace ptxgate::hunt
