// The `main` of a program of checks.
#pragma once

#include "checks.cuh"

static struct {
  const char* name;
  void (*run)();
} checks[200];
static int check_count;
static char** arguments;

bool add_check(const char* name, void (*run)()) {
  checks[check_count++] = {name, run};
  return true;
}

bool argument_is(int index, const char* text) {
  return arguments[index] != nullptr && std::strcmp(arguments[index], text) == 0;
}

int main(int count, char** words) {
  arguments = words + 2;
  for (int index = 0; count > 1 && index < check_count; ++index) {
    if (std::strcmp(checks[index].name, words[1]) != 0) continue;
    checks[index].run();
    return 0;
  }
  std::puts("no such check");
  return 64;
}
