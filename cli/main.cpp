#include "usher/cli/commands.hpp"

int main(int argc, char** argv) {
  return usher::cli::run({argv + 1, argv + argc});
}
