#include "backend/host/opencl/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "common/error.h"
#include "common/threads.h"

namespace fusemat::host::opencl {
namespace {

constexpr int interrupt_period_ms = 100;

std::unique_ptr<Process> current;
int generations = 0;

int checked(int result) {
  if (result < 0) fail(opencl_error, "cannot start the OpenCL worker: ", std::strerror(errno));
  return result;
}

// Moves a descriptor clear of the numbers that the worker's will have.
int raised(int descriptor) {
  const int moved = fcntl(checked(descriptor), F_DUPFD_CLOEXEC, area_descriptor + 1);
  close(descriptor);
  return checked(moved);
}

}  // namespace

Process::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

Process& Process::running(const std::string& program) {
  if (program.empty()) {
    fail(opencl_error,
         "fusemat was built without OpenCL, which the host card needs to run kernels; install "
         "OpenCL's headers and a runtime (on Debian, ocl-icd-opencl-dev and pocl-opencl-icd), and "
         "then fusemat again");
  }
  if (current && (current->fork_depth_ != fork_depth() || current->has_ended())) stop();
  if (!current) current.reset(new Process(program));
  return *current;
}

void Process::stop() { current.reset(); }

Process::Process(const std::string& program)
    : fork_depth_(fork_depth()), generation_(++generations) {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  socket_.number = ends[0];
  const Descriptor theirs{raised(ends[1])};
  memory_.number = raised(memfd_create("fusemat-opencl", MFD_CLOEXEC));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.number, socket_descriptor);
  posix_spawn_file_actions_adddup2(&actions, memory_.number, area_descriptor);
  // Runtimes print their compile errors there, as well as logging them.
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  char* const arguments[] = {const_cast<char*>(program.c_str()), nullptr};
  errno = posix_spawn(&id_, program.c_str(), &actions, nullptr, arguments, environ);
  checked(errno == 0 ? posix_spawn_file_actions_destroy(&actions) : -1);
}

// A forked child leaves its parent's worker alone.
Process::~Process() {
  if (id_ == 0 || fork_depth_ != fork_depth() || waitpid(id_, nullptr, WNOHANG) != 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

// An idle worker says nothing, so its socket is readable only once it has closed.
bool Process::has_ended() const {
  pollfd watched{socket_.number, POLLIN, 0};
  return poll(&watched, 1, 0) > 0;
}

void Process::fail_after_death() {
  int status = 0;
  const bool signalled = waitpid(id_, &status, 0) == id_ && WIFSIGNALED(status);
  id_ = 0;
  stop();
  fail(Error::device, "the process that runs OpenCL kernels has faulted",
       signalled ? text(" (", strsignal(WTERMSIG(status)), ")") : "",
       "; check the kernel's indices against the lengths of its arguments and the launch's size. "
       "No object has changed, and the next launch starts a new process");
}

Message Process::ask(Message request, void (*check_interrupt)()) {
  if (!request.send(socket_.number)) fail_after_death();
  pollfd watched{socket_.number, POLLIN, 0};
  try {
    while (check_interrupt != nullptr && poll(&watched, 1, interrupt_period_ms) <= 0)
      check_interrupt();
  } catch (...) {
    stop();
    throw;
  }
  Message reply;
  if (!reply.receive(socket_.number)) fail_after_death();
  Status status = Status::failed;
  reply.take(status);
  if (status == Status::done) return reply;
  std::string problem;
  reply.take(problem);
  if (status == Status::not_compiled) fail(compile_error, "the kernel did not compile:\n", problem);
  stop();
  fail(opencl_error, problem);
}

void Process::resize_area(std::size_t bytes) {
  if (ftruncate(memory_.number, static_cast<off_t>(bytes)) != 0) throw std::bad_alloc();
  area_.map(memory_.number, bytes);
}

}  // namespace fusemat::host::opencl
