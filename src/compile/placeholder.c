// What a shard writes in place of an object, a library or a program that it leaves to other shards. The zeros
// are replaced by the id under which the shard keeps the command that makes the real file.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((used)) static const char mark[] = "wheelsmith-placeholder:0000000000000000";

#ifdef LIBRARY
__attribute__((constructor)) static void refuse_to_load(void) {
  fputs("the build loads a library that this shard has not compiled in full\n", stderr);
  _exit(1);
}
#endif

#ifdef PROGRAM
// The build runs this program, so the recorder must make it after all, and then runs it.
int main(int count, char** arguments) {
  static char self[PATH_MAX];
  char** command = calloc((size_t)count + 5, sizeof(char*));
  if (!command || readlink("/proc/self/exe", self, sizeof self - 1) < 0) return 1;
  char* is_replaced = strstr(self, " (deleted)");
  if (is_replaced) *is_replaced = '\0';
  command[0] = getenv("WHEELSMITH_RECORDER");
  command[1] = RECORDER_OPTION;
  command[2] = MAKE_AND_RUN;
  command[3] = self;
  memcpy(command + 4, arguments, (size_t)count * sizeof(char*));
  if (command[0]) execv(command[0], command);
  fputs("the build runs a program that this shard has not compiled in full\n", stderr);
  return 1;
}
#endif
