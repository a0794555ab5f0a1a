#include "arch/multiprocessor.hpp"

#include <map>

namespace ptxgate::inline arch {

const Multiprocessor* multiprocessor_of(Target target) {
  static const std::map<int, Multiprocessor> kTable{
      {50, {48, 64, 2048, 32}},    {52, {48, 96, 2048, 32}},    {60, {48, 64, 2048, 32}},
      {61, {48, 96, 2048, 32}},    {70, {96, 96, 2048, 32}},    {72, {96, 96, 2048, 32}},
      {75, {64, 64, 1024, 16}},    {80, {163, 164, 2048, 32}},  {86, {99, 100, 1536, 16}},
      {87, {163, 164, 1536, 16}},  {89, {99, 100, 1536, 24}},   {90, {227, 228, 2048, 32}},
      {100, {227, 228, 2048, 32}}, {103, {227, 228, 2048, 32}}, {110, {227, 228, 1536, 24}},
      {120, {99, 100, 1536, 24}},  {121, {99, 100, 1536, 24}}};
  const auto found = kTable.find(current_capability(target.capability));
  return found == kTable.end() ? nullptr : &found->second;
}

}  // namespace ptxgate::inline arch
