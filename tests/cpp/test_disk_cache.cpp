// The cache of compiled kernels on disk: it gives back what was stored, or nothing.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <sstream>

#include "cuda/kernel_cache.hpp"
#include "support/process.hpp"

namespace shoal::test {
namespace {

namespace fs = std::filesystem;
using cuda::DiskCache;
using namespace std::string_literals;

constexpr uid_t nobody = 65534;

std::string read_file(fs::path const& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

void write_file(fs::path const& path, std::string const& contents) {
  std::ofstream(path, std::ios::binary) << contents;
}

class Cache : public testing::Test {
 protected:
  /// The file that an empty cache makes for an entry.
  fs::path store_first(char const* key = "key") const {
    cache.store(key, "value");
    return cache.entries().at(0).path;
  }

  void expect_a_miss_that_storing_mends() const {
    EXPECT_EQ(cache.find("key"), std::nullopt);
    cache.store("key", "value");
    EXPECT_EQ(cache.find("key"), "value");
  }

  TemporaryDirectory const root;
  fs::path const directory = root.path() / "a path/with spaces";
  DiskCache const cache{directory};
};

TEST_F(Cache, KeepsAnyBytesUnderEachKey) {
  std::vector const keys{
      "key"s, "kez"s, "key\n"s, "key\0"s, ""s, "../key"s, std::string(100000, 'k')};
  for (std::string const& key : keys) {
    EXPECT_EQ(cache.find(key), std::nullopt);
    cache.store(key, key + "\0\n\xff"s);
  }
  for (std::string const& key : keys) EXPECT_EQ(DiskCache(directory).find(key), key + "\0\n\xff"s);
  cache.store("key", "");
  EXPECT_EQ(cache.find("key"), "");
  EXPECT_EQ(cache.entries().size(), keys.size());
}

TEST_F(Cache, IgnoresTheEntryOfAnotherKeyWithTheSameHash) {
  std::string const other = read_file(store_first("kez"));
  cache.clear();
  write_file(store_first(), other);
  expect_a_miss_that_storing_mends();
}

TEST_F(Cache, IgnoresDamagedFiles) {
  fs::path const file = store_first();
  std::string const good = read_file(file);
  std::vector damaged{good + "x", "garbage"s, "1 99999999999999999999\nkey"s,
                      std::string(good.size(), '\0')};
  for (std::size_t i = 0; i < good.size(); ++i) {
    damaged.push_back(good.substr(0, i));
    for (unsigned bit = 1; bit < 256; bit *= 2) {
      damaged.emplace_back(good)[i] = static_cast<unsigned char>(good[i]) ^ bit;
    }
  }
  for (std::string const& contents : damaged) {
    SCOPED_TRACE(testing::PrintToString(contents));
    write_file(file, contents);
    expect_a_miss_that_storing_mends();
  }
}

TEST_F(Cache, IsPrivateWhateverTheUmask) {
  mode_t const before = umask(0);
  fs::path const file = store_first();
  umask(before);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms{0600});
  EXPECT_EQ(fs::status(directory).permissions(), fs::perms{0700});
  EXPECT_EQ(fs::status(directory.parent_path()).permissions(), fs::perms{0700});
}

TEST_F(Cache, IgnoresAnEntryThatOthersCouldWrite) {
  for (fs::perms const others : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(store_first(), others, fs::perm_options::add);
    expect_a_miss_that_storing_mends();
  }
}

TEST_F(Cache, IgnoresAnEntryOfAnotherUser) {
  if (geteuid() != 0 || chown(store_first().c_str(), nobody, nobody) != 0) {
    GTEST_SKIP() << "only root can give a file away";
  }
  expect_a_miss_that_storing_mends();
}

TEST_F(Cache, NeitherReadsNorWritesThroughASymbolicLink) {
  fs::path const file = store_first();
  fs::path const target = root.path() / "target";
  fs::rename(file, target);
  fs::create_symlink(target, file);
  std::string const before = read_file(target);
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("key", "other");
  EXPECT_EQ(cache.find("key"), "other");
  EXPECT_EQ(read_file(target), before);
}

TEST_F(Cache, DoesNotWaitOnAFifo) {
  fs::path const file = store_first();
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_TRUE(child_passed(start_child([&] { expect_a_miss_that_storing_mends(); })));
}

TEST_F(Cache, EvictsTheLeastRecentlyUsedToStayWithinItsLimit) {
  DiskCache const small(directory, 3500);
  std::string const value(1000, 'v');
  for (char const* const key : {"a", "b", "c"}) {
    small.store(key, value);
    // An hour passes: a file system's clock can be coarse.
    for (auto const& entry : small.entries()) {
      fs::last_write_time(entry.path, entry.used - std::chrono::hours(1));
    }
  }
  EXPECT_EQ(small.find("a"), value);
  small.store("d", value);
  small.store("too large", std::string(small.limit(), 'v'));

  for (char const* const key : {"a", "c", "d"}) EXPECT_EQ(small.find(key), value) << key;
  EXPECT_EQ(small.entries().size(), 3U);
}

TEST_F(Cache, EvictsAndClearsOnlyItsOwnFiles) {
  std::array const foreign{"notes.txt", "shoal-notes.txt", "other.kernel", "shoal-folder.kernel/x"};
  for (char const* const name : foreign) {
    fs::create_directories((directory / name).parent_path());
    write_file(directory / name, std::string(200, 'f'));
  }
  DiskCache const small(directory, 100);
  small.store("key", "value");
  write_file(directory / "shoal-new-abcdef.kernel", "what a killed writer left");
  EXPECT_EQ(small.entries().size(), 2U);
  small.clear();
  EXPECT_EQ(small.find("key"), std::nullopt);
  EXPECT_TRUE(small.entries().empty());
  for (char const* const name : foreign) {
    EXPECT_EQ(read_file(directory / name), std::string(200, 'f'));
  }
}

TEST_F(Cache, IsHarmlessWithoutAUsableDirectory) {
  fs::path const file = root.path() / "file";
  write_file(file, "mine");
  for (fs::path const& path :
       {fs::path(), file, file / "below", root.path() / std::string(5000, 'x')}) {
    DiskCache const unusable(path);
    unusable.store("key", "value");
    EXPECT_EQ(unusable.find("key"), std::nullopt);
    EXPECT_TRUE(unusable.entries().empty());
    unusable.clear();
  }
  EXPECT_EQ(read_file(file), "mine");
}

TEST_F(Cache, StillServesWhenReadOnly) {
  bool const is_root = geteuid() == 0;  // which may write anywhere
  if (is_root && chown(root.path().c_str(), nobody, nobody) != 0) {
    GTEST_SKIP() << "root is the only user";
  }
  EXPECT_TRUE(child_passed(start_child([&] {
    fs::current_path(root.path());
    if (is_root) {
      ASSERT_EQ(setuid(nobody), 0);
    }
    DiskCache const here(".");
    here.store("old", "value");
    fs::permissions(".", fs::perms{0500});
    here.store("new", "value");
    here.clear();
    EXPECT_EQ(here.find("old"), "value");
    EXPECT_EQ(here.find("new"), std::nullopt);
  })));
  fs::permissions(root.path(), fs::perms::owner_all);
}

TEST_F(Cache, LeavesNothingHalfWrittenWhenTheDiskIsFull) {
  cache.store("key", "value");
  EXPECT_TRUE(child_passed(start_child([&] {
    rlimit const limit{100, 100};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
    cache.store("key", std::string(1000, 'v'));
    cache.store("new", std::string(1000, 'v'));
  })));
  EXPECT_EQ(cache.find("key"), "value");
  EXPECT_EQ(std::distance(fs::directory_iterator(directory), {}), 1);
}

TEST_F(Cache, ServesSeveralProcessesThatEvictEachOthersEntries) {
  DiskCache const small(directory, 100000);
  auto const value_of = [](int key) { return std::string(20000, static_cast<char>('a' + key)); };
  std::array<pid_t, 4> children{};
  for (int child = 0; child < std::ssize(children); ++child) {
    children.at(child) = start_child([&] {
      int hits = 0;
      for (int round = 0; round < 200; ++round) {
        int const key = (round + child) % 7;
        small.store(std::to_string(key), value_of(key));
        for (int other = 0; other < 7; ++other) {
          std::optional<std::string> const found = small.find(std::to_string(other));
          ASSERT_TRUE(!found || found == value_of(other));
          hits += found ? 1 : 0;
        }
      }
      EXPECT_GT(hits, 0);
    });
  }
  for (pid_t const child : children) EXPECT_TRUE(child_passed(child));
  small.store("last", value_of(0));
  EXPECT_LE(small.entries().size(), small.limit() / value_of(0).size());
}

TEST_F(Cache, ServesAnImageOnlyForTheSameSourceAndArchitecture) {
  std::string const source = "__global__ void set(int* x) { *x = 1; }";
  std::string const image = cuda::find_image(source, 90, cache);
  fs::path const file = cache.entries().at(0).path;
  fs::create_hard_link(file, root.path() / "link");
  EXPECT_EQ(cuda::find_image(source, 90, cache), image);
  EXPECT_TRUE(fs::equivalent(file, root.path() / "link")) << "it was compiled and stored again";

  EXPECT_NE(cuda::find_image(source, 75, cache), image);
  EXPECT_NE(cuda::find_image("__global__ void set(int* x) { *x = 2; }", 90, cache), image);
  EXPECT_EQ(cache.entries().size(), 3U);

  write_file(file, "garbage");
  EXPECT_EQ(cuda::find_image(source, 90, cache), image);
  EXPECT_EQ(cuda::find_image(source, 90, DiskCache("")), image);
}

TEST(CacheDirectory, FollowsTheEnvironment) {
  auto const directory_given = [](char const* own, char const* xdg, char const* home) {
    std::array const variables{ScopedVariable("SHOAL_CACHE_DIR", own),
                               ScopedVariable("XDG_CACHE_HOME", xdg), ScopedVariable("HOME", home)};
    return DiskCache::of_user().directory().string();
  };
  EXPECT_EQ(directory_given("/own", "/xdg", "/home"), "/own");
  EXPECT_EQ(directory_given("", "/xdg", "/home"), "/xdg/shoal");
  EXPECT_EQ(directory_given(nullptr, "relative", "/home"), "/home/.cache/shoal");
  EXPECT_EQ(directory_given(nullptr, nullptr, nullptr), "");
}

}  // namespace
}  // namespace shoal::test
