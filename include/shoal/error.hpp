// The exceptions that batched calls throw, besides `std::invalid_argument` for misuse.
#pragma once

#include <cstdint>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace shoal {

/// Some matrices failed. Their results are NaN, and all other results are complete.
class LinAlgError : public std::runtime_error {
 public:
  LinAlgError(std::string const& message, std::vector<std::int64_t> indices)
      : std::runtime_error(message),
        indices_(std::make_shared<std::vector<std::int64_t>>(std::move(indices))) {}

  /// The numbers of the matrices that failed, in ascending order.
  std::vector<std::int64_t> const& indices() const { return *indices_; }

 private:
  std::shared_ptr<std::vector<std::int64_t> const> indices_;  // so that copying cannot throw
};

/// An argument has the wrong element type.
class TypeError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// The CUDA driver or NVRTC is missing, or reported an error.
class CudaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The host or the GPU has too little free memory.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(std::string message)
      : message_(std::make_shared<std::string>(std::move(message))) {}

  char const* what() const noexcept override { return message_->c_str(); }

 private:
  std::shared_ptr<std::string const> message_;
};

}  // namespace shoal
