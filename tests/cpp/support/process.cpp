// Temporary directories, environment variables and child processes, on POSIX.
#include "support/process.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace shoal::test {
namespace {

void assign(char const* name, char const* value) {
  if (value == nullptr) {
    unsetenv(name);
  } else {
    setenv(name, value, 1);
  }
}

}  // namespace

TemporaryDirectory::TemporaryDirectory() {
  std::string name = (std::filesystem::temp_directory_path() / "shoal-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ScopedVariable::ScopedVariable(char const* name, char const* value) : name_(name) {
  if (char const* const before = std::getenv(name)) before_ = before;
  assign(name, value);
}

ScopedVariable::~ScopedVariable() { assign(name_, before_ ? before_->c_str() : nullptr); }

pid_t start_child(std::function<void()> const& body) {
  std::fflush(nullptr);
  pid_t const child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category());
  if (child > 0) return child;
  alarm(60);
  EXPECT_NO_THROW(body());
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

bool child_passed(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace shoal::test
