// Compiled kernels on disk, shared by a user's processes. Trouble with the disk is never an error:
// at worst a kernel is compiled again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::cuda {

class DiskCache {
 public:
  static constexpr std::uintmax_t default_limit = std::uintmax_t{256} << 20U;

  /// An empty `directory` stores nothing.
  explicit DiskCache(std::filesystem::path directory, std::uintmax_t limit = default_limit);

  /// In `SHOAL_CACHE_DIR`, or else where the XDG base directory specification says.
  static DiskCache of_user();

  std::filesystem::path const& directory() const { return directory_; }
  std::uintmax_t limit() const { return limit_; }

  std::optional<std::string> find(std::string_view key) const;

  /// Evicts the least recently used entries, if need be, to stay within the limit.
  void store(std::string_view key, std::string_view value) const;

  struct Entry {
    std::filesystem::path path;
    std::uintmax_t bytes;
    std::filesystem::file_time_type used;
  };

  /// The cache's own files, those that a killed writer left too. It never touches any other.
  std::vector<Entry> entries() const;

  void clear() const;

 private:
  std::filesystem::path path_for(std::string_view key) const;
  void make_room(std::uintmax_t bytes) const;

  std::filesystem::path directory_;
  std::uintmax_t limit_;
};

}  // namespace shoal::cuda
