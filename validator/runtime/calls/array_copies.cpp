#include "runtime/calls/arrays.hpp"
#include "runtime/calls/copy_parameters.hpp"
#include "runtime/core/transfers.hpp"

// The copies that name an array among their arguments.
namespace ptxgate::runtime {
namespace {

using abi::CopyKind;

/// A place in an array or, if `is_array` is false, in plain memory.
struct ArrayCopyEnd {
  bool is_array;
  Word start;  ///< A handle or an address.
  Word x = 0;  ///< In bytes.
  Word y = 0;
  Word pitch = 0;
};

/// For a call that is not one of the Async ones, no stream.
using ArrayCopyStream = std::optional<Handle>;

void check_array_direction(const ArrayCopyEnd& to, const ArrayCopyEnd& from, CopyKind kind) {
  require(kind == CopyKind::kDefault || kind == CopyKind::kDeviceToDevice ||
              (kind == CopyKind::kHostToDevice && !from.is_array) ||
              (kind == CopyKind::kDeviceToHost && !to.is_array),
          Error::kInvalidCopyDirection);
}

Copy array_rectangle(const ArrayCopyEnd& to, const ArrayCopyEnd& from, Word width, Word rows,
                     CopyKind kind) {
  const auto place = [&](const ArrayCopyEnd& end) -> Pitched {
    if (current_call().api == Api::kDriver) require(end.start != 0);
    if (end.is_array) return place_in(*find_array(end.start), {end.x, end.y}, {width, rows, 1});
    if (rows > 1) require(width <= end.pitch, Error::kInvalidPitch);
    require(end.pitch == 0 || width <= end.pitch);
    return {end.start, end.pitch, end.pitch * rows};
  };
  Copy copy{place(to), place(from), width, rows};
  check_direction(kind, copy.to.start, copy.from.start);
  return copy;
}

void copy_array_rectangle(const ArrayCopyEnd& to, const ArrayCopyEnd& from, Word width, Word rows,
                          CopyKind kind, ArrayCopyStream stream) {
  if (width == 0 || rows == 0) return;
  check_array_direction(to, from, kind);
  submit_copy(stream.value_or(0), array_rectangle(to, from, width, rows, kind), stream.has_value());
}

/// A run goes on from the end of one row into the next.
void copy_array_run(const ArrayCopyEnd& to, const ArrayCopyEnd& from, Word bytes, CopyKind kind,
                    ArrayCopyStream stream) {
  if (bytes == 0) return;
  check_array_direction(to, from, kind);
  const auto address = [&](const ArrayCopyEnd& end) {
    if (!end.is_array) return end.start;
    const auto array = find_array(end.start);
    const Pitched place = place_in(*array, {end.x, end.y}, {1, 1, 1});
    require(Extent{array->texels, place.layer_pitch}.holds(place.start, bytes));
    return place.start;
  };
  submit_copy(stream.value_or(0), linear_copy(address(to), address(from), bytes, kind),
              stream.has_value());
}

// With a `Stream`, each of these is the Async form.

template <class... Stream>
void rectangle_to_array(Handle to, Word x, Word y, Address from, Word pitch, Word width, Word rows,
                        CopyKind kind, Stream... stream) {
  copy_array_rectangle({true, to, x, y}, {false, from, 0, 0, pitch}, width, rows, kind,
                       {stream...});
}

template <class... Stream>
void rectangle_from_array(Address to, Word pitch, Handle from, Word x, Word y, Word width,
                          Word rows, CopyKind kind, Stream... stream) {
  copy_array_rectangle({false, to, 0, 0, pitch}, {true, from, x, y}, width, rows, kind,
                       {stream...});
}

void rectangle_between_arrays(Handle to, Word to_x, Word to_y, Handle from, Word x, Word y,
                              Word width, Word rows, CopyKind kind) {
  copy_array_rectangle({true, to, to_x, to_y}, {true, from, x, y}, width, rows, kind, {});
}

template <class... Stream>
void run_to_array(Handle to, Word x, Word y, Address from, Word bytes, CopyKind kind,
                  Stream... stream) {
  copy_array_run({true, to, x, y}, {false, from}, bytes, kind, {stream...});
}

template <class... Stream>
void run_from_array(Address to, Handle from, Word x, Word y, Word bytes, CopyKind kind,
                    Stream... stream) {
  copy_array_run({false, to}, {true, from, x, y}, bytes, kind, {stream...});
}

void run_between_arrays(Handle to, Word to_x, Word to_y, Handle from, Word x, Word y, Word bytes,
                        CopyKind kind) {
  copy_array_run({true, to, to_x, to_y}, {true, from, x, y}, bytes, kind, {});
}

template <CopyKind kKind, class... Stream>
void row_to_array(Handle to, Word x, Address from, Word bytes, Stream... stream) {
  rectangle_to_array(to, x, 0, from, bytes, bytes, 1, kKind, stream...);
}

template <CopyKind kKind, class... Stream>
void row_from_array(Address to, Handle from, Word x, Word bytes, Stream... stream) {
  rectangle_from_array(to, bytes, from, x, 0, bytes, 1, kKind, stream...);
}

void row_between_arrays(Handle to, Word to_x, Handle from, Word x, Word bytes) {
  rectangle_between_arrays(to, to_x, 0, from, x, 0, bytes, 1, CopyKind::kDeviceToDevice);
}

}  // namespace

PTXGATE_CALLS(array_copies){
    call<"cudaMemcpy2DToArray", &rectangle_to_array<>>(),
    call<"cudaMemcpy2DToArrayAsync", &rectangle_to_array<Handle>>(),
    call<"cudaMemcpy2DFromArray", &rectangle_from_array<>>(),
    call<"cudaMemcpy2DFromArrayAsync", &rectangle_from_array<Handle>>(),
    call<"cudaMemcpy2DArrayToArray", rectangle_between_arrays>(),
    call<"cudaMemcpyToArray", &run_to_array<>>(),
    call<"cudaMemcpyToArrayAsync", &run_to_array<Handle>>(),
    call<"cudaMemcpyFromArray", &run_from_array<>>(),
    call<"cudaMemcpyFromArrayAsync", &run_from_array<Handle>>(),
    call<"cudaMemcpyArrayToArray", run_between_arrays>(),
    call<"cuMemcpyHtoA_v2", &row_to_array<CopyKind::kHostToDevice>>(),
    call<"cuMemcpyHtoAAsync_v2", &row_to_array<CopyKind::kHostToDevice, Handle>>(),
    call<"cuMemcpyDtoA_v2", &row_to_array<CopyKind::kDeviceToDevice>>(),
    call<"cuMemcpyAtoH_v2", &row_from_array<CopyKind::kDeviceToHost>>(),
    call<"cuMemcpyAtoHAsync_v2", &row_from_array<CopyKind::kDeviceToHost, Handle>>(),
    call<"cuMemcpyAtoD_v2", &row_from_array<CopyKind::kDeviceToDevice>>(),
    call<"cuMemcpyAtoA_v2", row_between_arrays>(),
};

}  // namespace ptxgate::runtime
