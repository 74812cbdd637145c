// The program fusemat-opencl, which answers the requests of protocol.h. It is the only code that
// calls OpenCL, whose loader it opens at run time.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <limits>
#include <map>
#include <memory>

#include "backend/host/opencl/protocol.h"
#include "common/error.h"

namespace {

using namespace fusemat;
using namespace fusemat::host::opencl;
using Kind = KernelArgument::Kind;

constexpr const char* install_advice =
    "; install your GPU's OpenCL driver, or PoCL for the CPU (on Debian, pocl-opencl-icd)";

template <class Function>
Function* look_up(const char* name) {
  static void* const library = dlopen("libOpenCL.so.1", RTLD_NOW);
  void* address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address == nullptr) {
    fail(Error::device, "there is no OpenCL runtime, as libOpenCL.so.1 was not found",
         install_advice);
  }
  return reinterpret_cast<Function*>(address);
}

#define OPENCL(name) look_up<decltype(name)>(#name)

void check(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  if (status == CL_INVALID_KERNEL_NAME)
    fail(compile_error,
         "the runtime cannot find it; if a built-in function has its name, rename it");
  const bool exhausted = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                         status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
  fail(Error::device, "OpenCL could not ", action, " (error ", status, ")",
       exhausted ? ": the device has too little memory"
       : status == CL_OUT_OF_RESOURCES
           ? ": the kernel faulted or needs too much; check its indices, or use smaller groups"
           : "",
       ". No object has changed");
}

// Calls one of the functions that report their status in their last argument.
template <class Create, class... Arguments>
auto create(const char* action, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto made = function(arguments..., &status);
  check(status, action);
  return made;
}

template <class Query, class... Subject>
std::string text_property(Query query, Subject... subject) {
  std::size_t size = 0;
  check(query(subject..., 0, nullptr, &size), "read a property");
  std::vector<char> value(size + 1);
  check(query(subject..., size, value.data(), nullptr), "read a property");
  return value.data();
}

template <class T, class Query, class... Subject>
Index number_property(Query query, Subject... subject) {
  T value = 0;
  check(query(subject..., sizeof value, &value, nullptr), "read a property");
  return static_cast<Index>(value);
}

struct Device {
  cl_platform_id platform;
  cl_device_id id;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  std::map<std::string, cl_program> programs = {};

  template <class T>
  Index number(cl_device_info property) const {
    return number_property<T>(OPENCL(clGetDeviceInfo), id, property);
  }
};

std::vector<Device> find_devices() {
  constexpr cl_uint most = 64;
  cl_platform_id platforms[most];
  cl_uint platform_count = 0;
  if (OPENCL(clGetPlatformIDs)(most, platforms, &platform_count) != CL_SUCCESS) platform_count = 0;
  std::vector<Device> found;
  for (cl_uint p = 0; p < std::min(platform_count, most); ++p) {
    cl_device_id ids[most];
    cl_uint count = 0;
    if (OPENCL(clGetDeviceIDs)(platforms[p], CL_DEVICE_TYPE_ALL, most, ids, &count) != CL_SUCCESS)
      continue;
    for (cl_uint d = 0; d < std::min(count, most); ++d) found.push_back({platforms[p], ids[d]});
  }
  if (found.empty())
    fail(Error::device, "there is no OpenCL runtime with a device", install_advice);
  return found;
}

std::vector<Device>& devices() {
  static std::vector<Device> found = find_devices();
  return found;
}

OpenClDevice describe(const Device& device) {
  const auto of_platform = [&](cl_platform_info property) {
    return text_property(OPENCL(clGetPlatformInfo), device.platform, property);
  };
  const auto of_device = [&](cl_device_info property) {
    return text_property(OPENCL(clGetDeviceInfo), device.id, property);
  };
  const Index type = device.number<cl_device_type>(CL_DEVICE_TYPE);
  const std::string extensions = of_device(CL_DEVICE_EXTENSIONS);
  return {of_platform(CL_PLATFORM_NAME),
          of_platform(CL_PLATFORM_VERSION),
          of_device(CL_DEVICE_NAME),
          of_device(CL_DEVICE_VENDOR),
          (type & CL_DEVICE_TYPE_GPU) != 0   ? "gpu"
          : (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu"
                                             : "accelerator",
          of_device(CL_DEVICE_VERSION),
          extensions,
          device.number<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS),
          device.number<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY),
          device.number<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
          device.number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          device.number<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE),
          device.number<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
          extensions.find("cl_khr_fp64") != std::string::npos};
}

cl_program program_for(Device& device, const std::string& source) {
  if (device.queue == nullptr) {
    const cl_context_properties platform[] = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
    device.context = create("open the device", OPENCL(clCreateContext), platform, 1, &device.id,
                            nullptr, nullptr);
    device.queue =
        create("open the device", OPENCL(clCreateCommandQueue), device.context, device.id, 0);
  }
  if (const auto found = device.programs.find(source); found != device.programs.end())
    return found->second;
  const char* characters = source.c_str();
  cl_program program = create("read the source", OPENCL(clCreateProgramWithSource), device.context,
                              1, &characters, nullptr);
  if (OPENCL(clBuildProgram)(program, 1, &device.id, "", nullptr, nullptr) != CL_SUCCESS) {
    const std::string log =
        text_property(OPENCL(clGetProgramBuildInfo), program, device.id, CL_PROGRAM_BUILD_LOG);
    OPENCL(clReleaseProgram)(program);
    fail(compile_error, log);
  }
  return device.programs[source] = program;
}

struct Kernel {
  const Device* device;
  cl_kernel handle;
};
std::vector<Kernel> kernels;

LaunchLimits limits_of(const Kernel& kernel) {
  const Device& device = *kernel.device;
  std::vector<std::size_t> sizes(device.number<cl_uint>(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check(OPENCL(clGetDeviceInfo)(device.id, CL_DEVICE_MAX_WORK_ITEM_SIZES,
                                sizes.size() * sizeof sizes[0], sizes.data(), nullptr),
        "read a property");
  const auto query = OPENCL(clGetKernelWorkGroupInfo);
  constexpr Index most_groups = std::numeric_limits<cl_uint>::max();
  return {number_property<std::size_t>(query, kernel.handle, device.id, CL_KERNEL_WORK_GROUP_SIZE),
          {Index(sizes.at(0)), Index(sizes.at(1)), Index(sizes.at(2))},
          {most_groups, most_groups, most_groups},
          device.number<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) -
              number_property<cl_ulong>(query, kernel.handle, device.id, CL_KERNEL_LOCAL_MEM_SIZE)};
}

void build(Message& request, Message& reply) {
  KernelSource source;
  request.take(source.device, source.text, source.entry);
  Device& device = devices().at(source.device);
  kernels.push_back({&device, create("find the kernel", OPENCL(clCreateKernel),
                                     program_for(device, source.text), source.entry.c_str())});
  reply.put(kernels.size() - 1, limits_of(kernels.back()));
}

void enqueue(const Kernel& kernel, const Geometry& geometry) {
  std::size_t global[3];
  std::size_t local[3];
  bool divides = true;
  for (int axis = 0; axis < 3; ++axis) {
    global[axis] = geometry.global[axis];
    local[axis] = geometry.local[axis];
    divides &= global[axis] % local[axis] == 0;
  }
  check(OPENCL(clEnqueueNDRangeKernel)(kernel.device->queue, kernel.handle, geometry.dimensions,
                                       nullptr, global, divides ? local : nullptr, 0, nullptr,
                                       nullptr),
        "launch the kernel");
}

// A CPU works in the shared area itself. Mapping a buffer brings another device's results there.
void read_back(cl_command_queue queue, cl_mem buffer, std::size_t bytes) {
  void* mapped = create("run the kernel", OPENCL(clEnqueueMapBuffer), queue, buffer, CL_TRUE,
                        CL_MAP_READ, 0, bytes, 0, nullptr, nullptr);
  check(OPENCL(clEnqueueUnmapMemObject)(queue, buffer, mapped, 0, nullptr, nullptr),
        "run the kernel");
}

// After a failure R ends this process, which releases the buffers.
void run(Message& request) {
  static Area area;
  std::size_t number = 0, count = 0, area_bytes = 0;
  Geometry geometry;
  request.take(number, geometry, count);
  std::vector<KernelArgument> arguments(count);
  for (KernelArgument& argument : arguments) request.take(argument);
  request.take(area_bytes);
  area.map(area_descriptor, area_bytes);

  const Kernel& kernel = kernels.at(number);
  std::map<Word, cl_mem> buffers;
  for (cl_uint i = 0; i < count; ++i) {
    const KernelArgument& argument = arguments[i];
    const auto pass = [&](std::size_t bytes, const void* value) {
      check(OPENCL(clSetKernelArg)(kernel.handle, i, bytes, value), "pass an argument");
    };
    if (argument.kind == Kind::scalar || argument.kind == Kind::local) {
      pass(argument.bytes, argument.kind == Kind::scalar ? &argument.value : nullptr);
      continue;
    }
    cl_mem& buffer = buffers[argument.value];
    if (buffer == nullptr) {
      const cl_mem_flags access =
          argument.kind == Kind::read ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
      buffer = create("make a buffer", OPENCL(clCreateBuffer), kernel.device->context,
                      access | CL_MEM_USE_HOST_PTR, std::max<std::size_t>(argument.bytes, 1),
                      area.data() + argument.value);
    }
    pass(sizeof(cl_mem), static_cast<const void*>(&buffer));
  }
  enqueue(kernel, geometry);
  for (const KernelArgument& argument : arguments) {
    if (argument.kind == Kind::written && argument.bytes > 0)
      read_back(kernel.device->queue, buffers[argument.value], argument.bytes);
  }
  check(OPENCL(clFinish)(kernel.device->queue), "run the kernel");
  for (const auto& entry : buffers) OPENCL(clReleaseMemObject)(entry.second);
}

Message answer(Message& request) try {
  Request kind{};
  request.take(kind);
  Message reply;
  reply.put(Status::done);
  if (kind == Request::build) {
    build(request, reply);
  } else if (kind == Request::run) {
    run(request);
  } else {
    reply.put(devices().size());
    for (const Device& device : devices()) {
      const OpenClDevice described = describe(device);
      with_fields(described, [&](const auto&... fields) { reply.put(fields...); });
    }
  }
  return reply;
} catch (const Error& error) {
  const bool compiling = std::strcmp(error.kind(), compile_error) == 0;
  return Message().put(compiling ? Status::not_compiled : Status::failed,
                       std::string(error.what()));
} catch (const std::exception& error) {
  return Message().put(Status::failed, text("the OpenCL worker failed: ", error.what()));
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): R reports the death of this process.
  // Ends with R even inside an endless kernel, and leaves the terminal's interrupts to R.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setsid();
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  // Holding R's pipes open would keep their readers waiting.
  for (int descriptor = area_descriptor + 1; descriptor < FD_SETSIZE; ++descriptor)
    close(descriptor);

  for (Message request; request.receive(socket_descriptor);)
    answer(request).send(socket_descriptor);
  _exit(0);  // Runtimes' threads are still running, so static objects must stay.
}
