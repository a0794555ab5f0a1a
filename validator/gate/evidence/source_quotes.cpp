#include "gate/evidence/source_quotes.hpp"

#include <algorithm>

#include "image/relocatable.hpp"
#include "support/file.hpp"

namespace ptxgate::gate {
namespace {

std::string text_of_line(std::string_view text, std::uint32_t number) {
  constexpr std::size_t kLongest = 200;
  for (; number > 1 && !text.empty(); --number)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return number == 1 ? printable(trim(without_byte_order_mark(text.substr(0, text.find('\n'))))
                                     .substr(0, kLongest))
                     : "";
}

void quote(SourceLine& at, const Kernel& kernel, std::string_view ptx, const Strings& files) {
  if (at.file.empty()) {
    at = {kernel.source.filename(), at.line,
          image::needs_linking(ptx) ? "" : text_of_line(ptx, at.line)};
    return;
  }
  const auto is_it = [&](const fs::path& file) {
    return file.filename() == at.file && fs::is_regular_file(file);
  };
  // Of two files with one name, the wrong one must not be quoted.
  if (std::ranges::count_if(files, is_it) == 1)
    at.text = text_of_line(read_file(*std::ranges::find_if(files, is_it)), at.line);
}

}  // namespace

void quote_lines(Outcome& outcome, const Kernel& kernel, std::string_view ptx,
                 const Strings& files) {
  for (auto* at : {&outcome.source, &outcome.other_source}) {
    if (*at) quote(**at, kernel, ptx, files);
  }
  for (auto& other : outcome.further) quote_lines(other, kernel, ptx, files);
}

}  // namespace ptxgate::gate
