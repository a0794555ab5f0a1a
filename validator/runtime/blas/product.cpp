// Matrix products. Every type is widened to double, and a result is rounded once.

#include "runtime/blas/product.hpp"

#include <fmt/format.h>

// With fixed cache sizes, sums are made in the same order on every host.
#define EIGEN_NO_CPUID
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>
#include <complex>
#include <cstring>
#include <utility>

#include "runtime/core/blocks.hpp"
#include "runtime/core/findings.hpp"
#include "runtime/core/job.hpp"
#include "runtime/core/transfers.hpp"

namespace ptxgate::runtime::blas {
namespace {

using Number = std::complex<double>;
using Index = std::int64_t;

/// Calls `action` with a value of the type of one part of an element.
template <class Action>
auto with_part_of(Type type, Action action) {
  if (type == Type::kF16) return action(Eigen::half());
  if (type == Type::kBf16) return action(Eigen::bfloat16());
  if (type == Type::kI8 || type == Type::kComplexI8) return action(std::int8_t());
  if (type == Type::kI32) return action(std::int32_t());
  if (type == Type::kF64 || type == Type::kComplexF64) return action(double());
  return action(float());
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

/// From a matrix's first byte to its last.
Extent reach_of(const Operand& matrix, Index rows, Index columns) {
  return {matrix.start, ((columns - 1) * matrix.leading + rows) * size_of(matrix.type)};
}

/// The bytes of a matrix, without the gaps between its columns.
std::vector<Extent> runs_of(const Operand& matrix, Index rows, Index columns) {
  if (matrix.leading == rows) return {reach_of(matrix, rows, columns)};
  const Word size = size_of(matrix.type);
  std::vector<Extent> runs(columns);
  for (Index column = 0; column < columns; ++column)
    runs[column] = {matrix.start + column * matrix.leading * size, rows * size};
  return runs;
}

std::vector<Extent> checked_runs_of(const char* name, const Operand& matrix, Index rows,
                                    Index columns) {
  const Extent reach = reach_of(matrix, rows, columns);
  if (is_in_blocks(reach)) return runs_of(matrix, rows, columns);
  const Block* block = block_at(matrix.start);
  throw sim::Finding(
      Verdict::kOutOfBounds,
      block == nullptr
          ? fmt::format("in {}, {} is not in the GPU's memory", running_site().action, name)
          : fmt::format("in {}, {} spans {} bytes, and goes past the end of '{}'",
                        running_site().action, name, reach.size, block->name));
}

std::string read_packed(const char* name, const Operand& matrix, Index rows, Index columns) {
  std::string bytes;
  for (const Extent run : checked_runs_of(name, matrix, rows, columns)) {
    bytes.resize(bytes.size() + run.size);
    note_use(run, false);
    read_inputs(run.offset, std::span(bytes).last(run.size));
  }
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
  const std::vector<Extent> output = checked_runs_of("C", c, product.m, product.n);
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
  for (Word done = 0; const Extent run : output) {
    note_use(run, true);
    write_outputs(run.offset, std::span(bytes).subspan(done, run.size));
    done += run.size;
  }
}

/// Adds the bytes that the host must leave alone meanwhile. Of a listed batch, only the list is
/// known.
void plan(std::vector<Extent>& bytes, const Product& product, const Operand& batch, Index rows,
          Index columns) {
  if (product.is_listed) return bytes.push_back({batch.start, product.batches * sizeof(Address)});
  if (batch.transpose != Transpose::kNo) std::swap(rows, columns);
  for (Index member = 0; member < (batch.stride == 0 ? 1 : product.batches); ++member) {
    const Operand matrix = member_of_batch("", batch, member, false);
    // That is a finding of its own. But a graph's allocation is no block until the graph runs.
    if (block_at(batch.start) != nullptr && !is_in_blocks(reach_of(matrix, rows, columns))) return;
    std::ranges::copy(runs_of(matrix, rows, columns), std::back_inserter(bytes));
  }
}

}  // namespace

Word size_of(Type type) {
  return parts_of(type) * with_part_of(type, [](auto part) { return sizeof part; });
}

Task task_for(const Product& product, Type factors, bool factors_on_device) {
  Task task;
  const auto factor = [&](const char* name, Address address) -> std::function<Number()> {
    if (!factors_on_device)
      return [value = number_at(std::bit_cast<const char*>(address), factors)] { return value; };
    task.reads.push_back({address, size_of(factors)});
    return
        [=] { return number_at(read_packed(name, {address, factors, 1}, 1, 1).data(), factors); };
  };
  const auto alpha = factor("alpha", product.alpha);
  const auto beta = factor("beta", product.beta);
  if (product.k > 0 && (factors_on_device || alpha() != Number())) {
    plan(task.reads, product, product.a, product.m, product.k);
    plan(task.reads, product, product.b, product.k, product.n);
  }
  plan(product.is_listed ? task.reads : task.writes, product, product.c, product.m, product.n);
  task.run = [=] {
    if (sticky_error() != Error::kSuccess) return;
    for (Index member = 0; member < product.batches; ++member)
      multiply(product, member, alpha(), beta());
  };
  return task;
}

}  // namespace ptxgate::runtime::blas
