// Compiles CUDA C++ at run time. It needs NVRTC, but neither a GPU nor a driver.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace shoal::cuda {

struct NvrtcVersion {
  int major;
  int minor;
  std::string path;
  std::string
      build;  ///< tells apart files whose versions differ only in their unreported third part
};

/// Has `function` called, once, if NVRTC is needed and the process has not loaded it. This lets
/// Python look in its packages before the system's loader is asked.
void set_nvrtc_loader(std::function<void()> function);

NvrtcVersion const& nvrtc_version();

/// The options for a GPU of `architecture` (90 for sm_90).
std::vector<std::string> compile_options(int architecture);

struct Compiled {
  std::string image;  ///< a cubin, or PTX if the GPU is newer than NVRTC
  std::string log;
};

Compiled compile(std::string const& source, std::vector<std::string> const& options);

}  // namespace shoal::cuda
