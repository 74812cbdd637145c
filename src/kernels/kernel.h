// A user's kernel, compiled for a card.
#pragma once

#include "core/array.h"
#include "kernels/geometry.h"

namespace fusemat::kernels {

// What a launch is given for one parameter.
struct Argument {
  double number = 0;        // For a scalar, or the length of a local array.
  Array value;              // For a const pointer.
  Array* target = nullptr;  // For any other pointer. It is changed in place.
  Sizes extents;            // The target's.
};

class Kernel {
 public:
  // Compiles at first use; the result lasts as long as the process. `device` is a position in
  // survey_opencl(), or negative for its first GPU or else its first device.
  static Kernel& find(const std::string& source, const std::string& name, Card& card, int device);

  Kernel(const std::string& source, const std::string& name, Card& card, int device);

  Card& card() const { return card_; }
  Language language() const { return language_; }
  const Signature& signature() const { return signature_; }

  // Nothing changes if an argument is wrong. A const pointer sees its value from before the launch,
  // even if the same object is written.
  void launch(const std::vector<Argument>& arguments, const LaunchRequest& request);

 private:
  void check_array(const Parameter& parameter, const Array& x) const;
  Index place_local_arrays(const std::vector<Argument>& arguments, KernelLaunch& launch) const;

  Card& card_;
  Language language_;
  Signature signature_;
  std::unique_ptr<UserKernel> compiled_;
};

// Reads and translates a source as for a GPU of that compute capability, and compiles nothing.
Signature parse_for_gpu(const std::string& source, const std::string& name, int capability);

// Compiles as for a GPU of that compute capability, without one.
Signature compile_without_gpu(const std::string& source, const std::string& name, int capability);

}  // namespace fusemat::kernels
