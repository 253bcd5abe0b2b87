#include "usher/cli/run.hpp"

int main(int argc, char** argv) {
  return usher::cli::run({argv + 1, argv + argc});
}
