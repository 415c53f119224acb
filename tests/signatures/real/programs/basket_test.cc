#include <gtest/gtest.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

TEST(Basket, Adds) {}
TEST(Basket, Empties) { EXPECT_EQ(getpid(), 0); }
TEST(Basket, Totals) { throw std::runtime_error("no price for item " + std::to_string(getpid())); }
