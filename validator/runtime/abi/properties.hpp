#pragma once

#include <array>
#include <cstdint>

namespace ptxgate::runtime::abi {

/// How cudaDeviceProp starts.
struct PropertiesHead {
  std::array<char, 256> name;
  std::array<std::uint8_t, 16> uuid;
  std::array<char, 12> windows_ids;
  std::uint64_t total_memory;
};
static_assert(sizeof(PropertiesHead) == 296);

/// Each later field of cudaDeviceProp holds one attribute, and is aligned to its size.
struct PropertyField {
  int attribute = 0;
  unsigned bytes = 4;
  int major = 0;  ///< The only runtime that has it; 0 for both.
};

// clang-format off
constexpr PropertyField kPropertyFields[]{
    // From sharedMemPerBlock.
    {8, 8}, {12}, {10}, {11, 8}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {13, 4, 12}, {9, 8}, {75}, {76},
    {14, 8}, {51, 8}, {15, 4, 12}, {16}, {17, 4, 12}, {18}, {19}, {20, 4, 12},
    // From maxTexture1D.
    {21}, {77}, {69, 4, 12}, {22}, {23}, {73}, {74}, {70}, {71}, {72}, {45}, {46}, {24}, {25}, {26},
    {47}, {48}, {49}, {52}, {42}, {43}, {27}, {28}, {29}, {53}, {54},
    // From maxSurface1D.
    {55}, {56}, {57}, {58}, {59}, {60}, {61}, {62}, {63}, {64}, {65}, {66}, {67}, {68}, {30, 8},
    // From concurrentKernels.
    {31}, {32}, {33}, {34}, {50}, {35}, {40}, {41}, {36, 4, 12}, {37}, {38}, {108}, {39}, {78},
    {79}, {80}, {81, 8}, {82}, {83}, {84}, {85}, {86}, {87, 4, 12}, {88}, {89}, {90}, {91}, {95},
    {96, 4, 12}, {97, 8}, {100}, {101}, {106}, {109}, {111, 8},
    // From hostRegisterSupported.
    {99}, {112}, {113}, {114}, {115}, {116}, {117}, {118}, {119}, {121}, {125}, {120}, {129},
    {130, 4, 13}, {131, 4, 13}, {133, 4, 13}, {134, 4, 13}, {139, 4, 13}, {140, 4, 13},
    {143, 4, 13}};
// clang-format on

constexpr std::size_t kPropertiesBytes12 = 1032;
constexpr std::size_t kPropertiesBytes13 = 1008;

/// The attributes that make up CUdevprop.
constexpr std::array kOldPropertyFields{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};

}  // namespace ptxgate::runtime::abi
