// A vector with its capacity inside it, so that describing a call allocates nothing.
#pragma once

#include <algorithm>
#include <cassert>
#include <initializer_list>
#include <utility>

namespace shoal::detail {

/// Only the elements in use are ever initialised or copied.
template <class T, int Capacity>
class SmallVector {
 public:
  SmallVector() {}  // NOLINT(*-use-equals-default): that would let `{}` zero the whole capacity
  SmallVector(std::initializer_list<T> items) { assign(items); }
  SmallVector(int count, T const& value) : size_(count) { std::fill_n(items_, count, value); }
  SmallVector(SmallVector const& other) { assign(other); }
  ~SmallVector() = default;

  SmallVector& operator=(SmallVector const& other) {
    if (this != &other) assign(other);
    return *this;
  }

  /// A new last element, for the caller to fill.
  T& grow() {
    assert(size_ < Capacity);
    return items_[size_++];
  }

  void push_back(T const& item) { grow() = item; }
  void pop_back() { --size_; }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }

  T& operator[](int i) { return items_[i]; }
  T const& operator[](int i) const { return items_[i]; }
  T& back() { return items_[size_ - 1]; }
  T const& back() const { return items_[size_ - 1]; }

  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  T const* begin() const { return items_; }
  T const* end() const { return items_ + size_; }

  bool operator==(SmallVector const& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  template <class Range>
  void assign(Range const& items) {
    size_ = 0;
    for (T const& item : items) push_back(item);
  }

  int size_ = 0;
  T items_[Capacity];
};

}  // namespace shoal::detail
