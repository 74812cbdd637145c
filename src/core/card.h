// A backend together with its memory policy and its statistics.
#pragma once

#include <memory>
#include <string>

#include "backend/backend.h"
#include "backend/registry.h"

namespace fusemat {

enum class Collection { minor, full };

// What the core needs from the program around it.
struct Hooks {
  void (*collect)(Collection) = [](Collection) {};
  KernelFolders (*kernel_folders)() = [] { return KernelFolders{}; };
  // Throws if the user has asked to stop. Long iterations call it between steps.
  void (*check_interrupt)() = [] {};
  bool (*may_emulate)() = [] { return true; };
};
Hooks& hooks();

struct Statistics {
  std::size_t bytes_to_r = 0;
  std::size_t bytes_from_r = 0;
  std::size_t memory_used = 0;
  std::size_t memory_peak = 0;
  Index collections = 0;
  double collection_seconds = 0;
};

// How a product was computed: from that many int8 products, or natively if there were none.
struct ProductPath {
  int int8_products = 0;
  const char* reason = "there has been no product";
};

// There is one per device. It is opened at first use and never closed, so no CUDA call is made
// while the process ends.
class Card final : public Allocator {
 public:
  static Card& open(int id);
  static void shut_down_all() noexcept;

  int id() const { return id_; }
  std::string name() const;
  const Properties& properties() const { return backend_->properties(); }
  Backend& backend() const {
    backend_->require_usable();
    return *backend_;
  }

  void* allocate(std::size_t bytes) override;
  void release(void* data, std::size_t bytes) noexcept override;
  void collect(Collection level);
  bool is_crowded_by(std::size_t bytes) const {
    return statistics_.memory_used + bytes > limit_ / 8 * 7;
  }
  std::size_t limit() const { return limit_; }
  void set_limit(std::size_t bytes);
  void reset_peak() { statistics_.memory_peak = statistics_.memory_used; }

  // The counted crossings between R and the card.
  void upload(const void* from, DType from_type, const View& to);
  void download(const View& from, void* to, DType to_type);
  std::function<void()> upload_ahead(const View& from, const View& to);
  double read_mailbox();
  void synchronize();

  // The data warnings that downloads and waits, on any card, have found since the last call.
  static Flags take_warnings();

  const Statistics& statistics() const { return statistics_; }

  ProductPath last_product;

 private:
  // Time for collections that are not forced. It accrues as a share of wall time.
  class Allowance {
   public:
    bool available();
    void spend(double seconds) { seconds_ -= seconds; }

   private:
    double updated_ = 0;
    double seconds_ = 0;
  };

  explicit Card(int id);
  void* try_allocate(std::size_t bytes);
  void collect_if_due(std::size_t bytes);
  void collect_while_busy();
  void wait();

  int id_;
  std::unique_ptr<Backend> backend_;
  Statistics statistics_;
  std::size_t limit_;
  std::size_t last_large_request_ = 0;
  // The least memory in use since the last collection, and since the last full one.
  std::size_t low_water_ = 0;
  std::size_t full_low_water_ = 0;
  Allowance minor_allowance_, full_allowance_;
};

}  // namespace fusemat
