#include "kernwright/bench.h"

int main(int argc, char** argv) { return kw::run_benchmarks(argc, argv); }
