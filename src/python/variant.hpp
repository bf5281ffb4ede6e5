// `_core.Variant`: an operation with its options. Python can run one, or ask what it would do.
#pragma once

#include <nanobind/nanobind.h>

#include <span>

#include "batch/variant.hpp"

namespace shoal::python {

/// The call refers to `inputs`, which must outlive it.
detail::Call make_call(detail::Variant variant, std::span<detail::Array const> inputs,
                       detail::Axes axes = {}, bool vector = false);

void bind_variants(nanobind::module_& module);

}  // namespace shoal::python
