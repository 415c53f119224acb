#include <fstream>
#include <gtest/gtest.h>

static void Step(const std::string& name) {
  std::ofstream(getenv("RAN"), std::ios::app) << name << "\n";
  std::string mode = getenv("FAILING") ? getenv("FAILING") : "";
  if (mode == "all" || (name.rfind("ok", 0) != 0 && mode == "some")) FAIL() << "the lease of " << name << " was lost";
}

TEST(Ring, Wraps) { Step("ring-wraps"); }
TEST(Ring, WrapsTwice) { Step("ok-ring-twice"); }

class Sized : public testing::TestWithParam<int> {};
TEST_P(Sized, Fills) { Step(GetParam() ? "ring-large" : "ok-ring-small"); }
INSTANTIATE_TEST_SUITE_P(Rings, Sized, testing::Values(0, 1));
