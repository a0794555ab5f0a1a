#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <vector>

namespace ptxgate::sim {

/// Bytes that start as zeros. A large number of them takes memory only where it is written.
class ZeroedBytes {
 public:
  ZeroedBytes() = default;
  /// Throws std::bad_alloc.
  explicit ZeroedBytes(std::size_t size);

  char* data() const { return bytes_.get(); }

 private:
  struct Release {
    std::size_t size;
    void operator()(char* bytes) const;
  };

  std::unique_ptr<char, Release> bytes_{nullptr, {0}};
};

/// The working memory of one core for one launch. It is all taken back at once.
class Arena final : public std::pmr::memory_resource {
 public:
  template <class Value>
  Value* take(std::size_t count) {
    return static_cast<Value*>(do_allocate(count * sizeof(Value), 64));
  }

  /// Keeps a little for the next launch, and returns the rest to the system.
  void clear();

 private:
  struct Chunk {
    ZeroedBytes bytes;
    char* start;
    std::size_t size;
  };

  void* do_allocate(std::size_t size, std::size_t alignment) override;
  void do_deallocate(void* /*bytes*/, std::size_t /*size*/, std::size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::vector<Chunk> chunks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;
};

}  // namespace ptxgate::sim
