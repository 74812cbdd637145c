// What passes between R's process and the OpenCL worker: messages on a socket, and the kernels'
// data in an area of memory that both map.
#pragma once

#include <sys/mman.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <new>
#include <string>
#include <type_traits>

#include "backend/user_kernel.h"

namespace fusemat::host::opencl {

// The worker's descriptors.
constexpr int socket_descriptor = 3;
constexpr int area_descriptor = 4;

// devices: -> a count, and that many devices
// build:   device, text, entry -> the kernel's number, its limits
// run:     the kernel's number, a geometry, a count, that many arguments (whose addresses are
//          offsets into the area), and the area's size
enum class Request { devices, build, run };

// A reply starts with one of these. After a failure a text follows.
enum class Status { done, not_compiled, failed };

class Message {
 public:
  template <class... Values>
  Message& put(const Values&... values) {
    (append(values), ...);
    return *this;
  }

  template <class... Values>
  void take(Values&... values) {
    (extract(values), ...);
  }

  // Both are false if the other process has gone.
  bool send(int socket) {
    const std::size_t size = bytes_.size();
    std::memcpy(bytes_.data(), &size, header);
    return move_all(bytes_.data(), size, [&](char* at, std::size_t count) {
      return ::send(socket, at, count, MSG_NOSIGNAL);
    });
  }
  bool receive(int socket) {
    const auto read = [&](char* at, std::size_t count) { return recv(socket, at, count, 0); };
    std::size_t size = 0;
    if (!move_all(reinterpret_cast<char*>(&size), header, read)) return false;
    bytes_.resize(size);
    position_ = header;
    return move_all(bytes_.data() + header, size - header, read);
  }

 private:
  static constexpr std::size_t header = sizeof(std::size_t);

  template <class Move>
  static bool move_all(char* at, std::size_t count, const Move& move) {
    while (count > 0) {
      const ssize_t moved = move(at, count);
      if (moved < 0 && errno == EINTR) continue;
      if (moved <= 0) return false;
      at += moved;
      count -= moved;
    }
    return true;
  }

  template <class T>
  void append(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void append(const std::string& value) {
    append(value.size());
    bytes_ += value;
  }

  template <class T>
  void extract(T& value) {
    position_ += bytes_.copy(reinterpret_cast<char*>(&value), sizeof value, position_);
  }
  void extract(std::string& value) {
    std::size_t size = 0;
    extract(size);
    value = bytes_.substr(position_, size);
    position_ += size;
  }

  std::string bytes_ = std::string(header, '\0');
  std::size_t position_ = header;
};

// Calls visit() with all of a device's fields, in the order in which they travel.
template <class Device, class Visit>
void with_fields(Device& d, const Visit& visit) {
  visit(d.platform, d.platform_version, d.name, d.vendor, d.type, d.version, d.extensions,
        d.processors, d.clock, d.memory, d.largest_buffer, d.local_memory, d.group_size,
        d.has_double);
}

// One process's view of the shared area.
class Area {
 public:
  Area() = default;
  Area(const Area&) = delete;
  Area& operator=(const Area&) = delete;
  ~Area() { unmap(); }

  void map(int descriptor, std::size_t bytes) {
    if (bytes == bytes_) return;
    unmap();
    if (bytes == 0) return;
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED) throw std::bad_alloc();
    data_ = static_cast<char*>(data);
    bytes_ = bytes;
  }
  char* data() const { return data_; }
  std::size_t bytes() const { return bytes_; }

 private:
  void unmap() {
    if (bytes_ > 0) munmap(data_, bytes_);
    bytes_ = 0;
  }

  char* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace fusemat::host::opencl
