// The methods are spread over distance_tiles.cpp and neighbours.cpp.
#pragma once

#include "backend/backend.h"
#include "backend/distances.h"

namespace fusemat::host {

class HostDistances final : public Distances {
 public:
  explicit HostDistances(Backend& backend) : backend_(backend) {}

  void measure(const Pairs& pairs, const Products& products, const Table& table) override;
  void mark(const Pairs& pairs, const Ranking& ranking, const Marks& marks) override;
  bool can_screen() override { return true; }
  void screen(const Pairs& pairs, const void* centre, const Ranking& ranking,
              const Marks& marks) override;
  void refine(const Pairs& pairs, const Candidates& candidates, const Ranking& ranking,
              int* counts) override;
  void closest(const Pairs& pairs, const Marks& marks, const Ranking& found) override;

 private:
  Backend& backend_;
};

}  // namespace fusemat::host
