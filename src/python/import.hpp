// The one importer: describes anyone's array, without copying it.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "batch/array.hpp"
#include "cuda/device.hpp"
#include "python/library.hpp"

namespace shoal::python {

struct Imported {
  detail::Array array;
  Library const* library = nullptr;
  nb::object owner;      ///< keeps the memory valid
  bool is_copy = false;  ///< and so would miss later changes to the array
  nb::object record;  ///< the NumPy type of elements that have no `DType`, whose bytes are an axis

  std::optional<cuda::Home> home;  ///< nothing for host memory
  cuda::Stream stream = nullptr;  ///< on which the array is ready, and its library will use it next
  std::span<cuda::Stream const> more_streams;  ///< a list's entries may each have their own
};

/// Names an argument in error messages. Without a `function` they give only the reason.
struct Argument {
  std::string_view function;
  std::string_view name;
  bool written = false;

  /// The stream that the caller asked for. A producer that hides its own is asked to order this
  /// one.
  cuda::Stream stream = nullptr;

  /// Whether a GPU array may have any NumPy type, a structured one for instance.
  bool takes_records = false;
};

void import_array(nb::handle object, Argument const& argument, Imported& imported);

/// As `import_array`, but returns false for an array whose framework must see the call: one that is
/// traced, needs a gradient or is lazy.
bool try_import_array(nb::handle object, Argument const& argument, Imported& imported);

/// The address of the first element of an array that `library` has just allocated on `stream`.
char* address_of(nb::handle object, Library const& library, Argument const& argument);

/// `stream=`: an integer handle, or a stream object from any of the libraries.
cuda::Stream import_stream(nb::handle object, std::string_view function);

}  // namespace shoal::python
