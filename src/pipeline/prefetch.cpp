#include "pipeline/prefetch.hpp"

#include "compile/requirements.hpp"

namespace wheelsmith::pipeline {

std::jthread prefetch(std::vector<const recipe::Cell*> cells, std::vector<Strings> requirements,
                      Shared& shared) {
  return std::jthread(
      [cells = std::move(cells), steps = std::move(requirements), &shared](const std::stop_token& stop) {
        for (const recipe::Cell* cell : cells) {
          if (stop.stop_requested()) return;
          try {
            const CellSetup setup = CellSetup::of(*cell, shared);
            compile::Requirements needed(setup.cell, setup.tools.python, shared.provisioner);
            for (const Strings& step : steps) needed.add(step);
          } catch (...) {
            return;
          }
        }
      });
}

}  // namespace wheelsmith::pipeline
