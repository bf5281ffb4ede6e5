// Temporary directories, environment variables and child processes.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace shoal::test {

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(TemporaryDirectory const&) = delete;
  TemporaryDirectory& operator=(TemporaryDirectory const&) = delete;

  std::filesystem::path const& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Sets an environment variable while it lives, or unsets it if `value` is null.
class ScopedVariable {
 public:
  ScopedVariable(char const* name, char const* value);
  ~ScopedVariable();
  ScopedVariable(ScopedVariable const&) = delete;
  ScopedVariable& operator=(ScopedVariable const&) = delete;

 private:
  char const* name_;
  std::optional<std::string> before_;
};

/// Runs `body`, which may use EXPECT and ASSERT, in a forked child. A child that hangs is ended.
pid_t start_child(std::function<void()> const& body);

/// Waits for the child, and says whether its expectations held.
bool child_passed(pid_t child);

}  // namespace shoal::test
