#pragma once

#include <deque>
#include <string>
#include <vector>

#include "image/elf.hpp"

namespace ptxgate::image {

struct LineRow {
  std::uint64_t address = 0;  ///< From the start of the function's code.
  std::string_view file;
  std::uint32_t line = 0;
  /// For inlined code, the number of the row that calls it. Rows count from 1.
  std::uint64_t caller = 0;
};

/// The rows of one function, in order of address.
struct LineSequence {
  std::uint64_t symbol = 0;
  std::vector<LineRow> rows;
};

struct LineTable {
  std::vector<LineSequence> sequences;
  std::deque<std::string> files;
};

/// Reads a cubin's section of DWARF line programs, with ptxas's extension for inlining. The table
/// is empty if there is no such section. Throws CorruptImage.
LineTable read_line_table(const ElfFile& cubin, std::string_view section);

}  // namespace ptxgate::image
