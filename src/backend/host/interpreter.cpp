#include "backend/host/interpreter.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "backend/host/accumulate.h"
#include "backend/host/tile.h"
#include "common/operations.h"
#include "common/threads.h"

namespace fusemat::host {
namespace {

// A task is large enough to hide the cost of handing it to a thread.
constexpr Index task_cells = 1 << 14;
// Long reductions are cut into no more than this many tasks, which bounds their partial results.
constexpr Index most_parts = 64;
// Fewer steps than this take about 0.2 ms on one thread, and a team can wait many times as long for
// a core on a busy machine.
constexpr Index least_steps_for_threads = 1 << 19;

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
    const bool small = program.rows * program.cols < least_steps_for_threads / program.length;
    const int threads = static_cast<int>(std::min<Index>(tasks, small ? 1 : thread_limit()));
    const Index workspace = TileEvaluator::workspace_size(program);
    workspace_.reset(new double[workspace * threads]);
    evaluators_.reserve(threads);
    for (int i = 0; i < threads; ++i) evaluators_.emplace_back(program, &workspace_[i * workspace]);
  }

  Flags execute() {
    parallel_for(plan_.tasks_down * plan_.tasks_across, static_cast<int>(evaluators_.size()),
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
  void run_task(Index task, TileEvaluator& evaluator) {
    const Index down = task % plan_.tasks_down;
    const Index across = task / plan_.tasks_down;
    const Index top = down * plan_.task_height;
    const Index left = across * plan_.task_width;
    const Index bottom = std::min(program_.rows, top + plan_.task_height);
    const Index right = std::min(program_.cols, left + plan_.task_width);
    const Sink sink = program_.sink;
    const Accumulator start = program_.reduction.start();
    Accumulator totals[tile_cells];
    if (sink != Sink::store) std::fill_n(totals, sink == Sink::each_row ? bottom - top : 1, start);

    for (Index col = left; col < right; col += plan_.tile_width) {
      const auto width = static_cast<int>(std::min(plan_.tile_width, right - col));
      if (sink == Sink::each_column) std::fill_n(totals, width, start);
      for (Index row = top; row < bottom; row += plan_.tile_height) {
        const Tile tile{row, col, static_cast<int>(std::min(plan_.tile_height, bottom - row)),
                        width};
        if (sink == Sink::store) {
          evaluator.store(tile);
        } else {
          accumulate(tile, evaluator.evaluate(tile), totals);
        }
      }
      for (int i = 0; sink == Sink::each_column && i < width; ++i)
        deliver(col + i, down, totals[i]);
    }
    for (Index i = 0; sink == Sink::each_row && top + i < bottom; ++i)
      deliver(top + i, across, totals[i]);
    if (sink == Sink::whole) deliver(0, task, totals[0]);
  }

  void accumulate(const Tile& tile, const void* values, Accumulator* totals) const {
    const DType type = program_.value_type();
    if (program_.sink == Sink::each_row) {
      const View block{const_cast<void*>(values), type, tile.height, tile.width, tile.height};
      return accumulate_rows(program_.reduction, totals, block, tile.col);
    }
    const bool whole = program_.sink == Sink::whole;
    for (int i = 0; i < tile.width; ++i) {
      accumulate_run(program_.reduction, totals[whole ? 0 : i],
                     element(values, type, Index(i) * tile.height), type, tile.height,
                     tile.row + (whole ? (tile.col + i) * program_.rows : 0));
    }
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
