#include "kernels/kernel.h"

#include <cmath>
#include <map>
#include <tuple>

#include "common/error.h"
#include "core/update.h"
#include "kernels/opencl_source.h"
#include "kernels/preprocess.h"

namespace fusemat::kernels {
namespace {

using Kind = KernelArgument::Kind;
using Number = NumberType::Kind;

struct Prepared {
  Signature signature;
  KernelSource source;
};

// The macros with which a compiler describes itself, and on which a signature may depend.
std::string predefined(Language language, int capability, bool has_double) {
  if (language == Language::cuda) {
    return text("#define __CUDACC__ 1\n#define __CUDACC_RTC__ 1\n#define __cplusplus 201703\n",
                "#define __CUDA_ARCH__ ", 10 * capability, "\n");
  }
  return text("#define __OPENCL_VERSION__ 120\n#define CL_VERSION_1_2 120\n",
              has_double ? "#define cl_khr_fp64 1\n" : "");
}

// A capability of 0 stands for the host.
Prepared prepare(const std::string& source, const std::string& name, Language language,
                 int capability, bool has_double = true) {
  const std::string whole = predefined(language, capability, has_double) + source;
  std::deque<std::string> storage;
  const Tokens program = preprocess(whole, storage);
  const Signature signature = read_signature(program, language, name);
  if (language == Language::cuda) return {signature, {source, signature.name}};
  if (capability == 0) return {signature, {opencl_as_standard(source), signature.name}};
  return {signature, opencl_as_cuda(source, program, signature)};
}

Prepared prepare_for_host(const std::string& source, const std::string& name, Language language,
                          int device) {
  if (language == Language::cuda) {
    fail(Error::card, "CUDA C++ needs an NVIDIA GPU and cannot run on the host card; ",
         "OpenCL C runs on both");
  }
  const std::vector<OpenClDevice> devices = survey_opencl(hooks().kernel_folders());
  if (device < 0) {
    const auto gpu =
        std::ranges::find_if(devices, [](const OpenClDevice& each) { return each.type == "gpu"; });
    device = gpu == devices.end() ? 0 : static_cast<int>(gpu - devices.begin());
  } else if (static_cast<std::size_t>(device) >= devices.size()) {
    fail(Error::card, "there is no OpenCL device ", device, ": the last is ", devices.size() - 1);
  }
  Prepared prepared = prepare(source, name, language, 0, devices[device].has_double);
  prepared.source.device = device;
  return prepared;
}

Word scalar_bits(const Parameter& parameter, double number) {
  const NumberType& type = parameter.type;
  if (type.kind == Number::real)
    return type.bytes == 4 ? to_word(convert<float>(number)) : to_word(number);
  const bool is_signed = type.kind == Number::signed_integer;
  const double end = type.kind == Number::boolean ? 2 : std::ldexp(1, 8 * type.bytes - is_signed);
  if (!(number >= (is_signed ? -end : 0) && number < end && number == std::floor(number))) {
    fail(Error::argument, "`", parameter.name, "` must be a whole number that fits the type ",
         type.name());
  }
  return is_signed ? static_cast<Word>(static_cast<Index>(number)) : static_cast<Word>(number);
}

KernelArgument memory_argument(const Parameter& parameter, const View& view) {
  return {parameter.kind, reinterpret_cast<Word>(view.data), bytes_of(view.type, view.size()),
          parameter.name.c_str()};
}

}  // namespace

Kernel& Kernel::find(const std::string& source, const std::string& name, Card& card, int device) {
  static std::map<std::tuple<int, int, std::string, std::string>, Kernel> made;
  return made.try_emplace({card.id(), device, name, source}, source, name, card, device)
      .first->second;
}

Kernel::Kernel(const std::string& source, const std::string& name, Card& card, int device)
    : card_(card), language_(language_of(tokenize(source))) {
  Prepared prepared = card.properties().is_host()
                          ? prepare_for_host(source, name, language_, device)
                          : prepare(source, name, language_, card.properties().capability);
  signature_ = std::move(prepared.signature);
  compiled_ = card.backend().load(prepared.source);
}

void Kernel::check_array(const Parameter& parameter, const Array& x) const {
  if (&x.card() != &card_) {
    fail(Error::card, "`", parameter.name, "` is on ", x.card().name(), ", but the kernel is on ",
         card_.name());
  }
  // A kernel that wrote logicals could leave other values than 0, 1 and NA.
  const DType type =
      x.type() == DType::logical && parameter.kind == Kind::read ? DType::int32 : x.type();
  if (type != parameter.type.stored_as()) {
    fail(Error::type, "`", parameter.name, "` has type ", name_of(x.type()),
         ", but the kernel takes a pointer to ", parameter.type.name());
  }
}

// Returns the bytes that they need. On a GPU they are parts of one block, and go as offsets.
Index Kernel::place_local_arrays(const std::vector<Argument>& arguments,
                                 KernelLaunch& launch) const {
  constexpr Index alignment = 16;
  Index end = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = signature_.parameters[i];
    if (parameter.kind != Kind::local) continue;
    const double count = arguments[i].number;
    if (!(count >= 1 && count <= max_int && count == std::floor(count))) {
      fail(Error::argument, "`", parameter.name,
           "` is local memory, and takes its number of elements");
    }
    const Index bytes = static_cast<Index>(count) * parameter.type.bytes * parameter.type.width;
    launch.arguments[i] = card_.properties().is_host()
                              ? KernelArgument{Kind::local, 0, std::size_t(bytes), ""}
                              : KernelArgument{Kind::scalar, Word(end), sizeof(unsigned), ""};
    end += divide_up(bytes, alignment) * alignment;
  }
  return end;
}

void Kernel::launch(const std::vector<Argument>& arguments, const LaunchRequest& request) {
  const std::vector<Parameter>& parameters = signature_.parameters;
  KernelLaunch launch{
      {}, std::vector<KernelArgument>(arguments.size()), 0, hooks().check_interrupt};
  Sizes cover;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = parameters[i];
    if (parameter.kind == Kind::scalar) {
      launch.arguments[i] = {Kind::scalar, scalar_bits(parameter, arguments[i].number),
                             std::size_t(parameter.type.bytes), ""};
    } else if (parameter.kind == Kind::read) {
      check_array(parameter, arguments[i].value);
    } else if (parameter.kind == Kind::written) {
      check_array(parameter, *arguments[i].target);
      if (cover.count > 0) continue;
      cover = arguments[i].extents;
      cover.extents[0] /= parameter.type.width;
    }
  }
  const LaunchLimits& limits = compiled_->limits();
  launch.geometry = choose_geometry(request, cover, language_, signature_, limits);
  if (language_ == Language::opencl && request.shared_bytes > 0)
    fail(Error::argument, "`.shared` is for CUDA C++; in OpenCL C use a `__local` pointer");
  launch.shared_bytes = request.shared_bytes + place_local_arrays(arguments, launch);
  if (launch.shared_bytes > limits.shared_bytes) {
    fail(Error::argument, "the launch asks for ", launch.shared_bytes,
         " bytes of local memory, and the most is ", limits.shared_bytes);
  }
  const Extents& global = launch.geometry.global;
  if (std::ranges::count(global, 0) > 0) return;

  // Pending inputs go first, as once computed they no longer share the targets.
  for (const Kind kind : {Kind::read, Kind::written}) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (parameters[i].kind != kind) continue;
      launch.arguments[i] =
          memory_argument(parameters[i], kind == Kind::read ? arguments[i].value.view()
                                                            : own_memory(*arguments[i].target));
    }
  }
  if (language_ == Language::opencl && !card_.properties().is_host()) {
    for (const Index number : {global[0], global[1], global[2], Index(launch.geometry.dimensions)})
      launch.arguments.push_back({Kind::scalar, Word(number), sizeof(Word), ""});
  }
  ++card_.backend().counters.kernels;
  compiled_->launch(launch);
}

Signature parse_for_gpu(const std::string& source, const std::string& name, int capability) {
  return prepare(source, name, language_of(tokenize(source)), capability).signature;
}

Signature compile_without_gpu(const std::string& source, const std::string& name, int capability) {
  const Prepared prepared = prepare(source, name, language_of(tokenize(source)), capability);
  compile_for_gpu(prepared.source, capability, hooks().kernel_folders());
  return prepared.signature;
}

}  // namespace fusemat::kernels
