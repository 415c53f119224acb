// Usage: crashes CASE
#include <unistd.h>

#include <cassert>
#include <stdexcept>
#include <string>

int read_price(int* prices) { return prices[1]; }

int main(int argc, char** argv) {
  std::string which = argv[1];
  if (which == "throw") throw std::out_of_range("no shelf " + std::to_string(getpid()));
  assert(which != "assert");
  if (which == "overflow") return 2147483647 + argc;
  int* prices = new int[4];
  delete[] prices;
  return read_price(prices);
}
