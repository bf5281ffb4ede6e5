#include "python/library.hpp"

#include <map>

#include "python/numpy.hpp"

namespace shoal::python {
namespace {

DLPackExchangeAPI const* find_exchange_api(nb::handle type) {
  constexpr char const* name = "dlpack_exchange_api";
  nb::object const capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  auto const* header =
      static_cast<DLPackExchangeAPIHeader const*>(PyCapsule_GetPointer(capsule.ptr(), name));
  while (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION) {
    header = header->prev_api;
  }
  return reinterpret_cast<DLPackExchangeAPI const*>(header);
}

Library from_hooks(nb::handle hooks) {
  auto const hook = [&](char const* name) {
    nb::object function = hooks.attr(name);
    return function.is_none() ? nb::handle() : function.release();
  };
  return {.attributes = hook("attributes"),
          .readable = hook("readable"),
          .writable = hook("writable"),
          .written = hook("written"),
          .current_stream = hook("current_stream"),
          .empty = hook("empty"),
          .empty_like = hook("empty_like"),
          .address = hook("address"),
          .finish = hook("finish"),
          .memory = hook("memory"),
          .has_framework = !hooks.attr("framework").is_none(),
          .keeps_layout = nb::cast<bool>(hooks.attr("keeps_layout")),
          .frees_in_stream_order = nb::cast<bool>(hooks.attr("frees_in_stream_order"))};
}

Library examine(nb::handle array) {
  nb::object const hooks = nb::module_::import_("shoal._libraries").attr("library_of")(array);
  Library library = from_hooks(hooks);
  library.exchange_api = find_exchange_api(array.type());
  bool const has_dlpack = !is_numpy_array(array) && nb::hasattr(array, "__dlpack__");
  if (library.attributes) {
    library.protocol = Protocol::attributes;
  } else if (library.exchange_api != nullptr) {
    library.protocol = Protocol::exchange_api;
  } else if (has_dlpack && !nb::cast<bool>(hooks.attr("names_its_stream"))) {
    library.protocol = Protocol::dlpack;
  } else if (nb::hasattr(array, "__cuda_array_interface__")) {
    library.protocol = Protocol::cuda_array_interface;
  }
  return library;
}

}  // namespace

Library const& library_of(nb::handle array) {
  // A type that has no library is examined each time: its protocols may vary from one object to the
  // next. Known types and their hooks are kept for good. The GIL guards all this.
  static std::map<PyTypeObject*, Library> known;
  static std::map<std::pair<Protocol, DLPackExchangeAPI const*>, Library> generic;
  PyTypeObject* const type = Py_TYPE(array.ptr());
  if (auto const found = known.find(type); found != known.end()) return found->second;

  Library const library = examine(array);
  bool const may_vary = (type->tp_flags & Py_TPFLAGS_HEAPTYPE) != 0 || type->tp_dictoffset != 0;
  if (!library.empty && !library.has_framework && may_vary) {
    return generic.try_emplace({library.protocol, library.exchange_api}, library).first->second;
  }
  Py_INCREF(type);
  return known.try_emplace(type, library).first->second;
}

Library const& own_library() {
  static Library library;
  if (!library.empty) {
    library = from_hooks(nb::module_::import_("shoal._libraries").attr("SHOAL"));
    library.protocol = Protocol::attributes;
  }
  return library;
}

}  // namespace shoal::python
