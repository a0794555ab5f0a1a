#pragma once

#include <memory>
#include <span>

#include "result/outcome.hpp"
#include "suite/case.hpp"

namespace ptxgate::check {

/// The host's copy of a case's memories. One of them takes room only around its parts.
class MemoryImages {
 public:
  /// This many bytes are watched on each side of a part, also outside its memory. A memory is
  /// aligned to as many.
  static constexpr std::int64_t kMargin = 1024;

  struct Span {
    std::int64_t offset = 0;
    std::int64_t size = 0;
  };

  explicit MemoryImages(const Case& tested);

  char* start_of(std::size_t memory) const { return images_.at(memory).mapped.get() + kMargin; }
  /// The parts with their margins, in order. A variable has no margins.
  const std::vector<Span>& spans_of(std::size_t memory) const { return images_.at(memory).spans; }

  /// These take a whole part, or no bytes.
  void write(std::size_t buffer, std::string_view bytes) const;
  void set(std::size_t buffer, char byte) const;
  void read(std::size_t buffer, std::span<char> into) const;

  /// Fills the margins, and turns the offsets in the memories' `pointers` into addresses.
  void bind(const Addresses& addresses) const;
  /// Turns them back. After a run, `which` is `pointers_after`.
  void unbind(const Addresses& addresses, Pairs Memory::* which) const;

  std::optional<Outcome> stray_write(const std::string& who) const;

 private:
  struct Image {
    std::shared_ptr<char> mapped;
    std::vector<Span> spans;
    std::vector<Span> gaps;  ///< What the spans have besides the parts.
  };

  template <class Visit>
  void for_each_piece(std::size_t buffer, Visit visit) const;
  void move_pointers(const Addresses& addresses, Pairs Memory::* which, bool adds) const;

  const Case& case_;
  std::vector<Image> images_;
};

}  // namespace ptxgate::check
