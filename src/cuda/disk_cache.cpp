// An entry is one file: a line with a checksum and the key's length, then the key, then the value.
// The file's name is only a hash, so the whole key is compared. Writers rename a finished file into
// place, so there are no locks and a reader sees all of an entry or none.
#include "cuda/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

#include "batch/text.hpp"

namespace shoal::cuda {
namespace {

namespace fs = std::filesystem;
using detail::text;

constexpr std::string_view prefix = "shoal-";
constexpr std::string_view extension = ".kernel";

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  File(File const&) = delete;
  File& operator=(File const&) = delete;

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

std::string encode(std::string_view key, std::string_view value) {
  return text(std::hash<std::string_view>{}(value), " ", key.size(), "\n", key, value);
}

/// An entry is code that will run, so it must be a plain file that only this user could have
/// written.
bool is_trustworthy(struct stat const& status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void create_private_directories(fs::path const& directory) {
  fs::path so_far;
  for (fs::path const& part : directory) mkdir((so_far /= part).c_str(), S_IRWXU);
}

fs::path from_environment(char const* name) {
  char const* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

DiskCache::DiskCache(fs::path directory, std::uintmax_t limit)
    : directory_(std::move(directory)), limit_(limit) {}

DiskCache DiskCache::of_user() {
  if (fs::path const own = from_environment("SHOAL_CACHE_DIR"); !own.empty()) return DiskCache(own);
  if (fs::path const base = from_environment("XDG_CACHE_HOME"); base.is_absolute()) {
    return DiskCache(base / "shoal");
  }
  if (fs::path const home = from_environment("HOME"); home.is_absolute()) {
    return DiskCache(home / ".cache/shoal");
  }
  return DiskCache("");
}

fs::path DiskCache::path_for(std::string_view key) const {
  return directory_ / text(prefix, std::hex, std::hash<std::string_view>{}(key), extension);
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (directory_.empty()) return std::nullopt;
  File const file(open(path_for(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0 || !is_trustworthy(status) ||
      std::cmp_greater(status.st_size, limit_)) {
    return std::nullopt;
  }
  std::string contents(status.st_size, '\0');
  if (read(file.descriptor(), contents.data(), contents.size()) != status.st_size) {
    return std::nullopt;
  }

  std::size_t const start = contents.find('\n') + 1 + key.size();
  if (start > contents.size()) return std::nullopt;
  std::string value = contents.substr(start);
  if (encode(key, value) != contents) return std::nullopt;
  futimens(file.descriptor(), nullptr);  // marks it as used
  return value;
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  std::string const contents = encode(key, value);
  if (directory_.empty() || contents.size() > limit_) return;
  create_private_directories(directory_);
  make_room(contents.size());

  std::string temporary = (directory_ / text(prefix, "new-XXXXXX", extension)).string();
  File const file(mkostemps(temporary.data(), extension.size(), O_CLOEXEC));
  if (file.descriptor() < 0) return;
  if (write(file.descriptor(), contents.data(), contents.size()) != std::ssize(contents) ||
      rename(temporary.c_str(), path_for(key).c_str()) != 0) {
    unlink(temporary.c_str());
  }
}

std::vector<DiskCache::Entry> DiskCache::entries() const {
  std::vector<Entry> found;
  std::error_code error;
  for (fs::directory_iterator at(directory_, error), end; !error && at != end;
       at.increment(error)) {
    std::string const name = at->path().filename().string();
    if (!name.starts_with(prefix) || !name.ends_with(extension)) continue;
    std::error_code vanished;
    Entry entry{at->path(), 0, at->last_write_time(vanished)};
    if (!vanished) entry.bytes = at->file_size(vanished);
    if (!vanished) found.push_back(std::move(entry));
  }
  return found;
}

void DiskCache::make_room(std::uintmax_t bytes) const {
  std::vector<Entry> newest_first = entries();
  std::ranges::sort(newest_first, std::greater{}, &Entry::used);
  for (Entry const& entry : newest_first) {
    bytes += entry.bytes;
    if (bytes > limit_) unlink(entry.path.c_str());
  }
}

void DiskCache::clear() const {
  for (Entry const& entry : entries()) unlink(entry.path.c_str());
}

}  // namespace shoal::cuda
