#pragma once

#include <string>
#include <string_view>

namespace ptxgate::ptx {

/// Splits PTX into words, strings and single punctuation marks, without comments.
/// A word keeps its dots: "ld.global.u32", ".entry", "9.0".
class PtxTokens {
 public:
  explicit PtxTokens(std::string_view text);

  /// The next token; empty at the end.
  std::string_view next();

  /// Goes past the brace that closes `depth` open ones, much faster than token by token.
  /// False if the text ends first.
  bool skip_blocks(int depth);

 private:
  void skip_past(std::string_view end);

  std::string_view rest_;
};

/// Takes the inside of a string. The compiler writes each byte outside ASCII as three octal digits.
std::string unescaped(std::string_view text);

/// Equal for two texts that differ only in layout, comments, and the `.version` and `.target` that
/// say which drivers and GPUs may take them.
std::string digest_of_meaning(std::string_view ptx);

/// Whether nvcc or NVRTC wrote this text. They name their back end, NVVM, in a comment.
bool is_from_nvvm(std::string_view ptx);

}  // namespace ptxgate::ptx
