#include "core/card.h"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <map>
#include <utility>

#include "common/error.h"
#include "common/faults.h"

namespace fusemat {
namespace {

constexpr std::size_t megabyte = 1 << 20;

// R's collector cannot see card memory, so the card asks for collections. A minor one takes a
// millisecond or two, which is about what it costs to take this much fresh memory from the system.
constexpr std::size_t least_garbage = 256 * megabyte;
constexpr double collection_share = 0.02;
constexpr double most_saved_seconds = 0.004;

Flags warnings = 0;

std::map<int, Card*>& open_cards() {
  static auto* cards = new std::map<int, Card*>;
  return *cards;
}

// The header keeps times as seconds: nearly every source includes it, and <chrono> is slow to read.
double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string in_units(std::size_t bytes) {
  const double megabytes = static_cast<double>(bytes) / megabyte;
  return megabytes < 1024 ? text(std::fixed, std::setprecision(1), megabytes, " MB")
                          : text(std::fixed, std::setprecision(1), megabytes / 1024, " GB");
}

}  // namespace

Hooks& hooks() {
  static Hooks installed;
  return installed;
}

Card& Card::open(int id) {
  auto found = open_cards().find(id);
  if (found == open_cards().end()) found = open_cards().emplace(id, new Card(id)).first;
  return *found->second;
}

void Card::shut_down_all() noexcept {
  for (const auto& entry : open_cards()) entry.second->backend_->shut_down();
}

Card::Card(int id)
    : id_(id),
      backend_(open_backend(id, *this, hooks().kernel_folders())),
      limit_(backend_->properties().memory) {}

std::string Card::name() const { return id_ == host_id ? "the host" : text("GPU ", id_); }

void Card::set_limit(std::size_t bytes) { limit_ = std::min(bytes, properties().memory); }

void* Card::allocate(std::size_t bytes) {
  void* data = nullptr;
  if (bytes <= limit_ && !allocation_must_fail()) {
    collect_if_due(bytes);
    if (bytes >= megabyte) last_large_request_ = bytes;
    data = try_allocate(bytes);
    for (int attempt = 0; attempt < 3 && data == nullptr; ++attempt) {
      if (attempt == 0) collect(Collection::minor);
      if (attempt == 1) collect(Collection::full);
      if (attempt == 2) backend().trim();
      data = try_allocate(bytes);
    }
  }
  if (data == nullptr) {
    fail(Error::memory, "cannot allocate ", in_units(bytes), " of memory on ", name(), ": ",
         in_units(statistics_.memory_used), " of its ", in_units(limit_), " are in use");
  }
  statistics_.memory_used += bytes;
  statistics_.memory_peak = std::max(statistics_.memory_peak, statistics_.memory_used);
  return data;
}

void* Card::try_allocate(std::size_t bytes) {
  return statistics_.memory_used + bytes <= limit_ ? backend().allocate(bytes) : nullptr;
}

void Card::release(void* data, std::size_t bytes) noexcept {
  backend_->release(data, bytes);
  statistics_.memory_used -= bytes;
  low_water_ = std::min(low_water_, statistics_.memory_used);
  full_low_water_ = std::min(full_low_water_, statistics_.memory_used);
}

void Card::collect_if_due(std::size_t bytes) {
  const std::size_t growth = statistics_.memory_used - low_water_;
  if (growth < std::min(least_garbage, limit_ / 4)) return;
  // The host's memory is R's too, so garbage there may not outgrow live data.
  const bool host = properties().is_host();
  const bool forced =
      (host && growth >= low_water_) || (is_crowded_by(bytes) && growth >= limit_ / 4);
  if (!forced && !(minor_allowance_.available() && backend().cached_bytes() < bytes)) return;
  collect(Collection::minor);

  // Handles that outlived one collection may need a full one, which takes 50 times as long.
  const std::size_t slack = host ? 4 * least_garbage : limit_ / 2;
  const bool aged = statistics_.memory_used > 2 * full_low_water_ + slack;
  if ((is_crowded_by(bytes) || aged) && full_allowance_.available()) collect(Collection::full);
}

// A collection that the next allocation would ask for costs less now, while the GPU works.
void Card::collect_while_busy() {
  if (!properties().is_host()) collect_if_due(last_large_request_);
}

void Card::collect(Collection level) {
  const double start = seconds_now();
  hooks().collect(level);
  const double seconds = seconds_now() - start;
  (level == Collection::full ? full_allowance_ : minor_allowance_).spend(seconds);
  ++statistics_.collections;
  statistics_.collection_seconds += seconds;
  low_water_ = statistics_.memory_used;
  if (level == Collection::full) full_low_water_ = low_water_;
}

bool Card::Allowance::available() {
  const double now = seconds_now();
  seconds_ = std::min(seconds_ + collection_share * (now - updated_), most_saved_seconds);
  updated_ = now;
  return seconds_ > 0;
}

void Card::upload(const void* from, DType from_type, const View& to) {
  if (to.size() > 0) backend().upload(from, from_type, to);
  statistics_.bytes_from_r += bytes_of(from_type, to.size());
}

std::function<void()> Card::upload_ahead(const View& from, const View& to) {
  statistics_.bytes_from_r += bytes_of(from.type, to.size());
  if (to.size() == 0) return [] {};
  return backend().upload_ahead(from, to);
}

void Card::download(const View& from, void* to, DType to_type) {
  collect_while_busy();
  if (from.size() > 0) backend().download(from, to, to_type);
  statistics_.bytes_to_r += bytes_of(to_type, from.size());
  warnings |= backend_->take_flags();
}

// No collection may come first: a finalizer could run another reduction.
double Card::read_mailbox() {
  wait();
  statistics_.bytes_to_r += sizeof(double);
  return *backend_->mailbox();
}

void Card::synchronize() {
  collect_while_busy();
  wait();
}

void Card::wait() {
  backend().synchronize();
  warnings |= backend_->take_flags();
}

Flags Card::take_warnings() { return std::exchange(warnings, 0); }

}  // namespace fusemat
