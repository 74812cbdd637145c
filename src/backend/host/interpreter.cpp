#include "backend/host/interpreter.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "backend/host/lanes.h"
#include "backend/host/tile.h"
#include "common/operations.h"
#include "common/team.h"

namespace fusemat::host {
namespace {

// A task is large enough to hide the cost of handing it to a thread.
constexpr Index task_cells = 1 << 14;
// Long reductions are cut into no more than this many tasks, which bounds their partial results.
constexpr Index most_parts = 64;
// Fewer steps than this take about 0.2 ms on one thread, and a team can wait many times as long for
// a core on a busy machine.
constexpr Index least_steps_for_threads = 1 << 19;

// Shorter columns are reduced side by side, and longer ones are each dealt to several lanes.
constexpr Index least_run = 64;

// The work for one cell, in additions.
Index steps_of(const Program& program) {
  Index steps = 0;
  for (int i = 0; i < program.length; ++i) {
    const Instruction& step = program.code[i];
    const int reading = step.opcode == op_gather ? 4 : 1;
    steps += step.opcode >= first_operation ? info(op_of(step)).cost : reading;
  }
  return steps;
}

// The domain is a grid of tasks, and each task a grid of tiles.
struct Plan {
  Index tile_height, tile_width;
  Index task_height, task_width;
  Index tasks_down, tasks_across;

  explicit Plan(const Program& program) {
    const Index rows = program.rows;
    const Index cols = program.cols;
    // Squarish tiles use whole cache lines in both directions.
    const bool squarish = cols > 1 && has_transposed_operand(program);
    tile_height =
        std::min<Index>(rows, squarish ? std::max<Index>(32, tile_cells / cols) : tile_cells);
    tile_width = std::min(cols, tile_cells / tile_height);
    task_height = std::min(rows, squarish ? 4 * tile_height : task_cells);
    if (program.sink == Sink::each_row) task_height = tile_height;
    task_width = tile_width * divide_up(task_cells, task_height * tile_width);
    if (program.sink == Sink::each_column || program.sink == Sink::whole) {
      const Index parts = divide_up(most_parts, divide_up(cols, task_width));
      task_height = std::max(task_height, divide_up(rows, parts));
    }
    tasks_down = divide_up(rows, task_height);
    if (program.sink == Sink::each_row || program.sink == Sink::whole) {
      task_width = std::max(task_width, divide_up(cols, divide_up(most_parts, tasks_down)));
    }
    tasks_across = divide_up(cols, task_width);
  }
};

class Run {
 public:
  explicit Run(const Program& program) : program_(program), plan_(program) {
    const Index tasks = plan_.tasks_down * plan_.tasks_across;
    parts_ = program.sink == Sink::each_row      ? plan_.tasks_across
             : program.sink == Sink::each_column ? plan_.tasks_down
             : program.sink == Sink::whole       ? tasks
                                                 : 1;
    if (parts_ > 1) partials_.resize(parts_ * program.output_count());
    const bool small = program.rows * program.cols < least_steps_for_threads / steps_of(program);
    const int threads = static_cast<int>(std::min<Index>(tasks, small ? 1 : thread_limit()));
    const Index workspace = TileEvaluator::workspace_size(program);
    workspace_.reset(new double[workspace * threads]);
    evaluators_.reserve(threads);
    for (int i = 0; i < threads; ++i) evaluators_.emplace_back(program, &workspace_[i * workspace]);
  }

  Flags execute() {
    share_tasks(plan_.tasks_down * plan_.tasks_across, static_cast<int>(evaluators_.size()),
                [this](Index task, int thread) { run_task(task, evaluators_[thread]); });
    for (Index output = 0; parts_ > 1 && output < program_.output_count(); ++output) {
      Accumulator total = program_.reduction.start();
      for (Index part = 0; part < parts_; ++part) {
        program_.reduction.merge(total, partials_[output * parts_ + part]);
      }
      finish(output, total);
    }
    Flags flags = 0;
    for (const TileEvaluator& evaluator : evaluators_) flags |= evaluator.flags();
    return flags;
  }

 private:
  // The cells [top, bottom) x [left, right).
  struct Region {
    Index top, bottom, left, right;
  };

  void run_task(Index task, TileEvaluator& evaluator) {
    const Index down = task % plan_.tasks_down;
    const Index across = task / plan_.tasks_down;
    const Index top = down * plan_.task_height;
    const Index left = across * plan_.task_width;
    const Region region{top, std::min(program_.rows, top + plan_.task_height), left,
                        std::min(program_.cols, left + plan_.task_width)};
    switch (program_.sink) {
      case Sink::store: return each_tile(region, [&](const Tile& tile) { evaluator.store(tile); });
      case Sink::each_row: return reduce_rows(region, across, evaluator);
      case Sink::each_column: return reduce_columns(region, down, evaluator);
      case Sink::whole: return deliver(0, task, reduce_whole(region, evaluator));
    }
  }

  template <class Visit>
  void each_tile(const Region& region, const Visit& visit) const {
    for (Index col = region.left; col < region.right; col += plan_.tile_width) {
      const auto width = static_cast<int>(std::min(plan_.tile_width, region.right - col));
      for (Index row = region.top; row < region.bottom; row += plan_.tile_height) {
        visit(Tile{row, col, static_cast<int>(std::min(plan_.tile_height, region.bottom - row)),
                   width});
      }
    }
  }

  void reduce_rows(const Region& region, Index part, TileEvaluator& evaluator) {
    Lanes lanes(program_.reduction, program_.value_type());
    lanes.start(static_cast<int>(region.bottom - region.top));
    each_tile(region, [&](const Tile& tile) {
      lanes.add(
          {evaluator.evaluate(tile), tile.height, 1, tile.width, tile.height, tile.col, false});
    });
    deliver(region.top, part, lanes);
  }

  void reduce_columns(const Region& region, Index part, TileEvaluator& evaluator) {
    Lanes lanes(program_.reduction, program_.value_type());
    for (Index col = region.left; col < region.right; col += plan_.tile_width) {
      const Region band{region.top, region.bottom, col,
                        std::min(region.right, col + plan_.tile_width)};
      if (plan_.tile_width == 1) {
        deliver(col, part, reduce_whole(band, evaluator));
      } else if (plan_.tile_height >= least_run && plan_.tile_height == program_.rows) {
        each_tile(band, [&](const Tile& tile) { reduce_runs(tile, evaluator.evaluate(tile)); });
      } else {
        lanes.start(static_cast<int>(band.right - col));
        each_tile(band, [&](const Tile& tile) {
          lanes.add(
              {evaluator.evaluate(tile), tile.width, tile.height, tile.height, 1, tile.row, false});
        });
        deliver(col, part, lanes);
      }
    }
  }

  // The tile holds whole columns.
  void reduce_runs(const Tile& tile, const void* values) {
    const DType type = program_.value_type();
    Lanes lanes(program_.reduction, type);
    for (int i = 0; i < tile.width; ++i) {
      lanes.start(Lanes::for_runs);
      lanes.add_run(element(values, type, Index(i) * tile.height), tile.height, 0);
      deliver(tile.col + i, 0, lanes.merged());
    }
  }

  Accumulator reduce_whole(const Region& region, TileEvaluator& evaluator) const {
    const DType type = program_.value_type();
    const Index col_step = program_.sink == Sink::whole ? program_.rows : 0;
    Lanes lanes(program_.reduction, type);
    Accumulator total = program_.reduction.start();
    lanes.start(Lanes::for_runs);
    each_tile(region, [&](const Tile& tile) {
      const void* values = evaluator.evaluate(tile);
      const Index position = tile.row + tile.col * col_step;
      if (!program_.reduction.locates() || tile.width == 1 || tile.height == program_.rows) {
        return lanes.add_run(values, tile.cells(), position);
      }
      // Ties go to the lowest position, which a lane knows only if positions rise.
      for (int i = 0; i < tile.width; ++i) {
        lanes.add_run(element(values, type, Index(i) * tile.height), tile.height,
                      position + i * col_step);
      }
      program_.reduction.merge(total, lanes.merged());
      lanes.start(Lanes::for_runs);
    });
    program_.reduction.merge(total, lanes.merged());
    return total;
  }

  void deliver(Index first, Index part, const Lanes& lanes) {
    if (parts_ > 1) return lanes.totals(&partials_[first * parts_ + part], parts_);
    const DType type = program_.output_type;
    lanes.finish(program_.reduced_count(), element(program_.output, type, first), type);
  }

  void deliver(Index output, Index part, const Accumulator& total) {
    if (parts_ == 1) return finish(output, total);
    partials_[output * parts_ + part] = total;
  }

  void finish(Index output, const Accumulator& total) const {
    write_number(program_.output, program_.output_type, output,
                 program_.reduction.finish(total, program_.reduced_count()));
  }

  const Program& program_;
  Plan plan_;
  Index parts_;
  std::vector<Accumulator> partials_;
  std::unique_ptr<double[]> workspace_;
  std::vector<TileEvaluator> evaluators_;
};

}  // namespace

Flags interpret(const Program& program) { return Run(program).execute(); }

}  // namespace fusemat::host
