// A shared library that is loaded at run time, so that shoal builds and runs without CUDA.
#pragma once

#include <dlfcn.h>

#include <shoal/error.hpp>

#include "batch/text.hpp"

namespace shoal::cuda {

/// It is never unloaded.
class Library {
 public:
  /// `advice` says what to do about a library that lacks a function.
  Library(void* handle, char const* advice) : handle_(handle), advice_(advice) {}

 protected:
  template <class Function>
  Function* find(char const* name) const {
    void* const address = dlsym(handle_, name);
    if (address == nullptr) {
      throw CudaError(detail::text("shoal: ", name, " is missing. ", advice_));
    }
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
  char const* advice_;
};

}  // namespace shoal::cuda

/// Declares a member that points to the library's function of the same name.
#define SHOAL_IMPORT(name, ...) int (*name)(__VA_ARGS__) = find<int(__VA_ARGS__)>(#name)
