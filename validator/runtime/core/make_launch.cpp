#include <fmt/format.h>

#include "runtime/core/library.hpp"

namespace ptxgate::runtime {
namespace {

enum ExtraKey : std::uintptr_t { kEndOfExtras, kParameterBuffer, kParameterBufferSize };

std::string_view buffer_in(void** extra) {
  const char* bytes = nullptr;
  std::size_t size = 0;
  for (; reinterpret_cast<std::uintptr_t>(extra[0]) != kEndOfExtras; extra += 2) {
    const auto key = reinterpret_cast<std::uintptr_t>(extra[0]);
    require(key == kParameterBuffer || key == kParameterBufferSize);
    if (key == kParameterBuffer) bytes = static_cast<const char*>(extra[1]);
    if (key == kParameterBufferSize) size = *given(static_cast<std::size_t*>(extra[1]));
  }
  return {bytes, bytes == nullptr ? 0 : size};
}

Strings arguments_of(const Function& function, void** parameters, void** extra) {
  const auto& sizes = function.parameter_sizes;
  require(parameters == nullptr || extra == nullptr);
  require(sizes.empty() || parameters != nullptr || extra != nullptr);
  const std::string_view buffer = extra == nullptr ? "" : buffer_in(extra);
  const auto& offsets = function.module->parameter_offsets.at(function.symbol);
  Strings arguments;
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (parameters == nullptr)
      require(Extent{0, buffer.size()}.holds(offsets.at(index), sizes[index]));
    arguments.emplace_back(parameters == nullptr
                               ? &buffer[offsets[index]]
                               : static_cast<const char*>(given(parameters[index])),
                           sizes[index]);
  }
  return arguments;
}

void report_first_launch(const Function& function) {
  const pose::Code& code = code_of(*function.module->library);
  report({.kind = pose::Entry::Kind::kLaunched,
          .message = code.describe(),
          .kernel = function.symbol,
          .sites = {call_site().resolved()},
          .sources = function.module->sources});
  // A kernel that only warms the GPU up takes no parameters.
  if (code.kernels.at(function.symbol).body == image::KernelInfo::Body::kEmpty &&
      !function.parameter_sizes.empty()) {
    report(
        {.kind = pose::Entry::Kind::kWarning,
         .message = fmt::format("its body is empty in the {} that this GPU loads", code.describe()),
         .verdict = Verdict::kUnwritten,
         .kernel = function.symbol});
  }
  const int capability = posed_gpu().capability;
  if (code.ptx_version == capability) return;
  report({.kind = pose::Entry::Kind::kClue,
          .message = fmt::format(
              "kernels were compiled with __CUDA_ARCH__ {}0, while the host reads capability {}.{}",
              code.ptx_version, capability / 10, capability % 10)});
}

}  // namespace

Launch make_launch(std::shared_ptr<Function> function, const LaunchShape& shape, void** parameters,
                   void** extra) {
  const LaunchShape whole = pose::completed(function->state, shape);
  if (auto refusal = pose::refuse_launch(posed_gpu(), function->state, whole)) {
    if (refusal->error == Error::kInvalidConfiguration &&
        (current_call().api == Api::kDriver || lasting<Registry>().runtime_major > 12))
      refusal->error = Error::kInvalidValue;
    throw Failure{*refusal};
  }
  if (!function->decoded) {
    decoded_kernel(*function);
    report_first_launch(*function);
  }
  Strings arguments = arguments_of(*function, parameters, extra);
  return {std::move(function), whole, std::move(arguments)};
}

}  // namespace ptxgate::runtime
