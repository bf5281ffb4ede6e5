// What is known about each type of array: its protocol, and its library's hooks from
// shoal/_libraries.py, which documents them.
#pragma once

#include <dlpack/dlpack.h>
#include <nanobind/nanobind.h>

#include <cstdint>

namespace shoal::python {

namespace nb = nanobind;

enum class Protocol : std::uint8_t {
  numpy,
  attributes,
  exchange_api,
  dlpack,
  cuda_array_interface
};

struct Library {
  Protocol protocol = Protocol::numpy;
  DLPackExchangeAPI const* exchange_api = nullptr;

  // A hook that the library lacks is a null handle.
  nb::handle attributes, readable, writable, written, current_stream, empty, empty_like, address,
      finish, memory;
  bool has_framework = false;
  bool keeps_layout = true;
  bool frees_in_stream_order = false;
};

Library const& library_of(nb::handle array);

/// The library of `shoal.DeviceArray`, whose arrays hold the results for other GPU producers.
Library const& own_library();

}  // namespace shoal::python
