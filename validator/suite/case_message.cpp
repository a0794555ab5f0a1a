#include "suite/case_message.hpp"

#include "support/json.hpp"

namespace ptxgate::inline arch {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchShape, grid, block, cluster, dynamic_shared, cooperative)

}  // namespace ptxgate::inline arch

namespace ptxgate::inline suite {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fill, kind, first, second, mean, deviation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, ulp, rtol, atol)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Buffer, name, type, role, count, fill, file, expect, symbol,
                                   tolerance, any_order, length)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Argument::Pointer, offset, buffer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Argument, name, kind, type, bytes, pointers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, shape, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Budget, kernel_ms, jit_ms)

void to_json(Json& message, const Case& sent) {
  message = {{"name", sent.name},           {"buffers", sent.buffers},
             {"arguments", sent.arguments}, {"launches", sent.launches},
             {"budget", sent.budget},       {"block_size", sent.block_size}};
  if (sent.stack_bytes != kDefaultStackBytes) message["stack_bytes"] = sent.stack_bytes;
}

void from_json(const Json& message, Case& received) {
  message.at("name").get_to(received.name);
  message.at("buffers").get_to(received.buffers);
  message.at("arguments").get_to(received.arguments);
  message.at("launches").get_to(received.launches);
  message.at("budget").get_to(received.budget);
  message.at("block_size").get_to(received.block_size);
  received.stack_bytes = message.value("stack_bytes", kDefaultStackBytes);
}

}  // namespace ptxgate::inline suite
