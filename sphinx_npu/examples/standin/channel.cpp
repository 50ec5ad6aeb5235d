// The example's end of the socket to channel.py, and the limits that the example runs under.
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "call.h"

extern "C" void* __asan_region_is_poisoned(void* start, size_t size);
extern "C" void __sanitizer_symbolize_pc(void* pc, const char* format, char* text, size_t size);

namespace {

FILE *requests, *replies;
char output[BUFSIZ];

struct Command {
  // M to measure, R to read, W to write, and X to return `address` as the call's result.
  uint64_t kind, address, size;
};

__attribute__((constructor(101))) void start() {
  requests = fdopen(dup(0), "w");
  replies = fdopen(dup(0), "r");
  dup2(open("/dev/null", O_RDONLY), 0);
  setvbuf(stdout, output, _IOFBF, sizeof output);
  const rlimit no_core = {0, 0}, file_size = {MAX_FILE_SIZE, MAX_FILE_SIZE};
  setrlimit(RLIMIT_CORE, &no_core);
  setrlimit(RLIMIT_FSIZE, &file_size);
  signal(SIGXFSZ, SIG_IGN);  // One that prints too much is still checked to its end.
}

// Writes the lines of the example through which the call came, innermost first.
void write_lines() {
  void* frames[32];
  Dl_info own, other;
  dladdr((void*)write_lines, &own);
  const char* separator = "";
  for (int i = 0, count = backtrace(frames, 32); i < count; i++) {
    char place[512] = "";
    if (dladdr(frames[i], &other) && other.dli_fbase == own.dli_fbase)
      __sanitizer_symbolize_pc(frames[i], "%s:%l", place, sizeof place);
    if (const char* found = strstr(place, SOURCE_NAME ":")) {
      fprintf(requests, "%s%d", separator, atoi(found + sizeof SOURCE_NAME));
      separator = ",";
    }
  }
}

}  // namespace

long long npu_standin::send(const char* function, const Argument* arguments, int count) {
  flockfile(requests);
  fprintf(requests, "[\"%s\",[", function);
  write_lines();
  fputs("],[", requests);
  for (const Argument* each = arguments; each < arguments + count; each++)
    fprintf(requests, "%s[\"%c\",%lld,\"%a\",\"%c\",%u,%d]", each == arguments ? "" : ",",
            each->kind, each->integer, each->real, each->element, each->size, each->is_writable);
  fputs("]]\n", requests);
  Command command;
  do {
    if (fflush(requests) || fread(&command, sizeof command, 1, replies) != 1) _exit(1);
    char* address = (char*)command.address;
    if (command.kind == 'M') {
      const char* end = (char*)__asan_region_is_poisoned(address, command.size);
      const uint64_t held = end ? end - address : command.size;
      fwrite(&held, sizeof held, 1, requests);
    } else if (command.kind == 'R') {
      fwrite(address, 1, command.size, requests);
    } else if (command.kind == 'W' && fread(address, 1, command.size, replies) != command.size) {
      _exit(1);
    }
  } while (command.kind != 'X');
  funlockfile(requests);
  return command.address;
}
