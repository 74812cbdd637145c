#include "kernels/geometry.h"

#include "common/dtype.h"
#include "common/error.h"

namespace fusemat::kernels {
namespace {

constexpr Index usual_group = 256;
constexpr Index warp = 32;

std::string text_of(const Extents& extents, int count) {
  std::string result = text(extents[0]);
  for (int axis = 1; axis < count; ++axis) result += text(" x ", extents[axis]);
  return result;
}

Sizes default_global(const Sizes& cover, const Usage& usage) {
  if (cover.count == 0) fail(Error::argument, "`.global` is needed, as the kernel writes nothing");
  if (usage.dimensions > cover.count) {
    fail(Error::argument, "`.global` is needed, as the kernel uses ", usage.dimensions,
         " dimensions and its first written argument has ", cover.count);
  }
  return usage.dimensions == 2 ? cover : Sizes{1, {cover.extents[0] * cover.extents[1], 1, 1}};
}

// Powers of two: up to a warp down the columns, then across, then down again.
Extents usual_local(const Extents& global, const LaunchLimits& limits) {
  Extents local{1, 1, 1};
  Index room = std::min(usual_group, limits.group_size);
  const auto grow = [&](int axis, Index most) {
    for (; room >= 2 && local[axis] < most && 2 * local[axis] <= limits.local[axis]; room /= 2)
      local[axis] *= 2;
  };
  grow(0, std::min(warp, global[0]));
  grow(1, global[1]);
  grow(2, global[2]);
  grow(0, usual_group);
  return local;
}

// A CUDA kernel can only test its bounds if it is told them.
bool may_run_beyond(Language language, const Signature& signature) {
  if (language == Language::opencl) return !signature.usage.groups;
  return std::ranges::any_of(signature.parameters, [](const Parameter& p) {
    return p.kind == KernelArgument::Kind::scalar && p.type.kind != NumberType::Kind::real;
  });
}

Extents chosen_local(const Extents& global, Language language, const Signature& signature,
                     const LaunchLimits& limits) {
  Extents local = usual_local(global, limits);
  if (may_run_beyond(language, signature)) return local;
  for (int axis = 0; axis < 3; ++axis) {
    // Kernels that work in groups often assume a power of two.
    Index& size = local[axis];
    while (global[axis] % size != 0) size = signature.usage.groups ? size / 2 : size - 1;
  }
  return local;
}

void check_local(const Sizes& local, const Signature& signature, const LaunchLimits& limits) {
  const Extents& sizes = local.extents;
  if (signature.required_local && sizes != *signature.required_local) {
    fail(Error::argument, "`.local` must be ", text_of(*signature.required_local, 3),
         ", which the kernel requires");
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (sizes[axis] >= 1 && sizes[axis] <= limits.local[axis]) continue;
    fail(Error::argument, "`.local` must be from 1 to ", text_of(limits.local, local.count));
  }
  if (sizes[0] * sizes[1] * sizes[2] > limits.group_size) {
    fail(Error::argument, "`.local` is ", text_of(sizes, local.count),
         ", but a group of this kernel can have at most ", limits.group_size, " work items");
  }
}

}  // namespace

Geometry choose_geometry(const LaunchRequest& request, const Sizes& cover, Language language,
                         const Signature& signature, const LaunchLimits& limits) {
  const bool by_groups = request.groups.count > 0;
  const bool given = request.global.count > 0;
  const Sizes local = request.local.count == 0 && signature.required_local
                          ? Sizes{3, *signature.required_local}
                          : request.local;
  if (by_groups && (given || local.count == 0))
    fail(Error::argument, "`.groups` goes with `.local`, and instead of `.global`");
  const Sizes global = by_groups ? request.groups
                       : given   ? request.global
                                 : default_global(cover, signature.usage);
  if (!by_groups && request.local.count > global.count) {
    fail(Error::argument, "`.local` has ", local.count, " dimensions, but the launch has ",
         global.count);
  }
  if (local.count > 0) check_local(local, signature, limits);

  Geometry geometry{
      std::max(global.count, request.local.count), global.extents,
      local.count > 0 ? local.extents : chosen_local(global.extents, language, signature, limits)};
  const bool whole_groups = language == Language::opencl && signature.usage.groups;
  for (int axis = 0; axis < 3; ++axis) {
    Index& items = geometry.global[axis];
    const Index size = geometry.local[axis];
    const Index groups = by_groups ? items : divide_up(items, size);
    if (groups > limits.groups[axis]) {
      fail(Error::argument, "the launch has ", groups, " groups in dimension ", axis + 1,
           ", and the most is ", limits.groups[axis], "; give a larger `.local`");
    }
    if (whole_groups && given && items % size != 0) {
      fail(Error::argument, "`.global` (", text_of(global.extents, global.count),
           ") must be a multiple of `.local` (", text_of(geometry.local, global.count), ")");
    }
    if (by_groups || whole_groups) items = groups * size;
  }
  return geometry;
}

}  // namespace fusemat::kernels
