// Matrix products. Every type is widened to double, and a result is rounded once.

#include "runtime/blas/product.hpp"

#include <fmt/format.h>

// With fixed cache sizes, sums are made in the same order on every host.
#define EIGEN_NO_CPUID
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>
#include <complex>
#include <cstring>

#include "runtime/core/blocks.hpp"
#include "runtime/core/transfers.hpp"

namespace ptxgate::runtime::blas {
namespace {

using Number = std::complex<double>;
using Index = std::int64_t;

/// Calls `action` with a value of the type of one part of an element.
template <class Action>
auto with_part_of(Type type, Action action) {
  switch (type) {
    case Type::kF16: return action(Eigen::half());
    case Type::kBf16: return action(Eigen::bfloat16());
    case Type::kI8:
    case Type::kComplexI8: return action(std::int8_t());
    case Type::kI32: return action(std::int32_t());
    case Type::kF64:
    case Type::kComplexF64: return action(double());
    default: return action(float());
  }
}

int parts_of(Type type) {
  return type == Type::kComplexF32 || type == Type::kComplexF64 || type == Type::kComplexI8 ? 2 : 1;
}

/// The real parts, and for a complex type the imaginary ones.
using Planes = std::vector<Eigen::MatrixXd>;

Planes decode(const char* bytes, Type type, Index rows, Index columns) {
  Planes planes(parts_of(type), Eigen::MatrixXd(rows, columns));
  with_part_of(type, [&](auto part) {
    for (Index index = 0; index < rows * columns; ++index) {
      for (Eigen::MatrixXd& plane : planes) {
        std::memcpy(static_cast<void*>(&part), std::exchange(bytes, bytes + sizeof part),
                    sizeof part);
        plane(index) = static_cast<double>(part);
      }
    }
  });
  return planes;
}

std::string encode(const Planes& planes, Type type) {
  std::string bytes;
  with_part_of(type, [&]<class Part>(Part part) {
    for (Index index = 0; index < planes[0].size(); ++index) {
      for (const Eigen::MatrixXd& plane : planes) {
        if constexpr (std::is_integral_v<Part>) {
          part = static_cast<Part>(std::llrint(plane(index)));
        } else {
          part = static_cast<Part>(plane(index));
        }
        bytes.append(reinterpret_cast<const char*>(&part), sizeof part);
      }
    }
  });
  return bytes;
}

Number number_at(const char* bytes, Type type) {
  const Planes planes = decode(bytes, type, 1, 1);
  return {planes[0](0), planes.size() > 1 ? planes[1](0) : 0};
}

struct OutsideMemory : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Calls `action` with the address, the offset in a packed copy and the size of each unbroken run.
void for_each_run(const char* name, const Operand& matrix, Index rows, Index columns,
                  const std::function<void(Address, Word, Word)>& action) {
  const Word size = size_of(matrix.type);
  const Word reach = ((columns - 1) * matrix.leading + rows) * size;
  if (!is_in_blocks({matrix.start, reach})) {
    const Block* block = block_at(matrix.start);
    throw OutsideMemory(block == nullptr
                            ? fmt::format("{} is not in the GPU's memory", name)
                            : fmt::format("{} takes {} bytes, which goes past the end of {}", name,
                                          reach, block->name));
  }
  if (matrix.leading == rows) return action(matrix.start, 0, reach);
  for (Index column = 0; column < columns; ++column)
    action(matrix.start + column * matrix.leading * size, column * rows * size, rows * size);
}

std::string read_packed(const char* name, const Operand& matrix, Index rows, Index columns) {
  std::string bytes;
  for_each_run(name, matrix, rows, columns, [&](Address address, Word offset, Word size) {
    bytes.resize(offset + size);
    read_inputs(address, {bytes.data() + offset, size});
  });
  return bytes;
}

/// The sizes are those after any transposition.
Planes load(const char* name, const Operand& matrix, Index rows, Index columns) {
  if (matrix.transpose != Transpose::kNo) std::swap(rows, columns);
  Planes planes =
      decode(read_packed(name, matrix, rows, columns).data(), matrix.type, rows, columns);
  if (matrix.transpose == Transpose::kNo) return planes;
  for (Eigen::MatrixXd& plane : planes) plane.transposeInPlace();
  if (matrix.transpose == Transpose::kConjugate && planes.size() > 1) planes[1] *= -1;
  return planes;
}

/// Adds `term` times `factor` times i to the `power`.
void add_scaled(Planes& sum, const Eigen::MatrixXd& term, Number factor, std::size_t power) {
  for (; power > 0; --power) factor = {-factor.imag(), factor.real()};
  if (factor.real() != 0) sum[0] += factor.real() * term;
  if (factor.imag() != 0) sum[1] += factor.imag() * term;
}

Operand member_of_batch(const char* name, Operand batch, Index member, bool is_listed) {
  if (!is_listed) {
    batch.start += member * batch.stride * size_of(batch.type);
    return batch;
  }
  const Operand entry{batch.start + member * sizeof(Address), Type::kF64, 1};
  std::memcpy(&batch.start, read_packed(name, entry, 1, 1).data(), sizeof(Address));
  return batch;
}

/// An operand whose factor is zero is not read, so it may hold anything.
void multiply(const Product& product, Index member, Number alpha, Number beta) {
  const auto operand = [&](const char* list, const Operand& batch) {
    return member_of_batch(list, batch, member, product.is_listed);
  };
  const Operand c = operand("the array of pointers to C", product.c);
  Planes sum(parts_of(c.type), Eigen::MatrixXd::Zero(product.m, product.n));
  if (alpha != Number() && product.k > 0) {
    const Planes a =
        load("A", operand("the array of pointers to A", product.a), product.m, product.k);
    const Planes b =
        load("B", operand("the array of pointers to B", product.b), product.k, product.n);
    for (std::size_t left = 0; left < a.size(); ++left) {
      for (std::size_t right = 0; right < b.size(); ++right)
        add_scaled(sum, a[left] * b[right], alpha, left + right);
    }
  }
  if (beta != Number()) {
    const Planes old = load("C", c, product.m, product.n);
    for (std::size_t part = 0; part < old.size(); ++part) add_scaled(sum, old[part], beta, part);
  }
  const std::string bytes = encode(sum, c.type);
  for_each_run("C", c, product.m, product.n, [&](Address address, Word offset, Word size) {
    write_outputs(address, {bytes.data() + offset, size});
  });
}

}  // namespace

Word size_of(Type type) {
  return parts_of(type) * with_part_of(type, [](auto part) { return sizeof part; });
}

std::function<void()> prepare(const Product& product, Type factors, bool factors_on_device) {
  const auto factor = [=](const char* name, Address address) -> std::function<Number()> {
    if (factors_on_device)
      return
          [=] { return number_at(read_packed(name, {address, factors, 1}, 1, 1).data(), factors); };
    return [value = number_at(std::bit_cast<const char*>(address), factors)] { return value; };
  };
  return [product, alpha = factor("alpha", product.alpha), beta = factor("beta", product.beta),
          site = call_site()] {
    try {
      for (Index member = 0; member < product.batches; ++member)
        multiply(product, member, alpha(), beta());
    } catch (const OutsideMemory& fault) {
      report({.kind = pose::Entry::Kind::kFinding,
              .message = fmt::format("in {}, {}", site.action, fault.what()),
              .verdict = Verdict::kOutOfBounds,
              .sites = {site.resolved()}});
      set_sticky_error(Error::kIllegalAddress);
    }
  };
}

}  // namespace ptxgate::runtime::blas
