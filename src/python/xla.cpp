// It uses only the oldest parts of the FFI's C interface, so one build serves many releases of JAX.
#include "python/xla.hpp"

#include <nanobind/stl/string.h>
#include <xla/ffi/api/c_api.h>

#include <algorithm>
#include <cfenv>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/execute.hpp"
#include "python/variant.hpp"

namespace shoal::python {
namespace {

using namespace detail;

/// The variants that programs have been compiled for, by the key that their calls carry.
class Registry {
 public:
  void add(std::string const& key, Variant const& variant) {
    std::scoped_lock const lock(mutex_);
    variants_.try_emplace(key, variant);
  }

  Variant find(std::string_view key) {
    std::scoped_lock const lock(mutex_);
    auto const found = variants_.find(key);
    if (found == variants_.end()) {
      throw std::invalid_argument(text("shoal: ", key, " was not traced in this process"));
    }
    return found->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Variant, std::less<>> variants_;
};

Registry& registry() {
  static auto& only = *new Registry;  // XLA's threads may outlive exit
  return only;
}

/// In the order of `DType`.
constexpr std::array<XLA_FFI_DataType, dtype_facts.size()> xla_types{
    XLA_FFI_DataType_PRED, XLA_FFI_DataType_S8,  XLA_FFI_DataType_S16, XLA_FFI_DataType_S32,
    XLA_FFI_DataType_S64,  XLA_FFI_DataType_U8,  XLA_FFI_DataType_U16, XLA_FFI_DataType_U32,
    XLA_FFI_DataType_U64,  XLA_FFI_DataType_F32, XLA_FFI_DataType_F64, XLA_FFI_DataType_C64,
    XLA_FFI_DataType_C128, XLA_FFI_DataType_F16, XLA_FFI_DataType_BF16};

std::vector<Array> as_arrays(void* const* buffers, std::size_t count) {
  std::vector<Array> arrays(count);
  for (std::size_t i = 0; i < count; ++i) {
    auto const& buffer = *static_cast<XLA_FFI_Buffer const*>(buffers[i]);
    Array& array = arrays[i];
    array.data = static_cast<char*>(buffer.data);
    array.dtype =
        static_cast<DType>(std::ranges::find(xla_types, buffer.dtype) - xla_types.begin());
    for (Offset const extent : std::span(buffer.dims, buffer.rank)) array.shape.push_back(extent);
    array.strides = dense_strides(array.shape, size_of(array.dtype));
  }
  return arrays;
}

/// XLA's threads flush subnormal numbers to zero. The kernels do not expect that, and any thread
/// that they start would go on doing it for other callers.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&before_); }
  DefaultArithmetic(DefaultArithmetic const&) = delete;
  DefaultArithmetic& operator=(DefaultArithmetic const&) = delete;

 private:
  std::fenv_t before_{};
};

/// Its one attribute is the variant's key. `stream` is nothing on the CPU.
void run(XLA_FFI_CallFrame const& frame, std::optional<cuda::Stream> stream) {
  auto const& key = *static_cast<XLA_FFI_ByteSpan const*>(frame.attrs.attrs[0]);
  Variant const variant = registry().find({key.ptr, key.len});
  std::vector<Array> const inputs = as_arrays(frame.args.args, frame.args.size);
  std::vector<Array> const outputs = as_arrays(frame.rets.rets, frame.rets.size);
  auto const filled = std::ranges::find_if(
      outputs, [](Array const& output) { return element_count(output.shape) > 0; });
  if (filled == outputs.end()) return;

  Call call = make_call(variant, inputs);
  for (int i = 0; i < std::ssize(outputs); ++i) call.set_output(i, outputs[i]);
  if (!stream) {
    DefaultArithmetic const arithmetic;
    return execute(call, {}, /*raising=*/0);
  }

  cuda::api();  // `home_of` never starts CUDA
  std::optional<cuda::Home> const home = cuda::home_of(filled->data, /*pinned_counts=*/true);
  if (!home) throw std::invalid_argument(call.message("CUDA does not know XLA's memory"));
  cuda::ContextScope const scope(*home);
  execute(call, {&scope, *stream}, /*raising=*/0);
}

/// XLA refuses a handler that is newer than itself, or much older.
void report_version(XLA_FFI_Api const& api, XLA_FFI_Metadata& metadata) {
  metadata.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
                          std::min(XLA_FFI_API_MINOR, api.api_version.minor_version)};
  metadata.traits = 0;
}

template <bool OnGpu>
XLA_FFI_Error* handle(XLA_FFI_CallFrame* frame) noexcept {
  XLA_FFI_Api const& api = *frame->api;
  if (auto* const extension = frame->extension_start;
      extension != nullptr && extension->type == XLA_FFI_Extension_Metadata) {
    report_version(api, *reinterpret_cast<XLA_FFI_Metadata_Extension*>(extension)->metadata);
    return nullptr;
  }

  std::optional<cuda::Stream> stream;
  if (OnGpu) {
    XLA_FFI_Stream_Get_Args query{XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame->ctx,
                                  nullptr};
    if (XLA_FFI_Error* const error = api.XLA_FFI_Stream_Get(&query)) return error;
    stream = static_cast<cuda::Stream>(query.stream);
  }
  try {
    run(*frame, stream);
    return nullptr;
  } catch (std::exception const& error) {
    XLA_FFI_Error_Create_Args report{XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, error.what(),
                                     XLA_FFI_Error_Code_UNKNOWN};
    return api.XLA_FFI_Error_Create(&report);
  }
}

}  // namespace

void bind_xla(nanobind::module_& module) {
  module.def("xla_handler", [](bool on_gpu) {
    return nanobind::capsule(reinterpret_cast<void*>(on_gpu ? handle<true> : handle<false>));
  });
  module.def("xla_register",
             [](std::string const& key, Variant const& variant) { registry().add(key, variant); });
}

}  // namespace shoal::python
