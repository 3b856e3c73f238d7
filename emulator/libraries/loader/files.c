// A system call does not fault on a page that the Guard has closed: it fails. So the C library's
// calls that read and write files first show the Guard their buffers. A program finds these before
// the C library's, since it links the vendor's library first.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

struct Piece {
  void* start;
  size_t bytes;
};

void kw_host_uses(const void* start, size_t bytes, int writes);

static void show_pieces(const struct Piece* pieces, long count, int writes) {
  for (int index = 0; pieces != NULL && index < (int)count; ++index)
    kw_host_uses(pieces[index].start, pieces[index].bytes, writes);
}

// None takes more than five arguments, and each of those fits a register.
#define FORWARD(name, show)                                   \
  long name(void* a, void* b, size_t c, size_t d, void* e) {  \
    static long (*next)(void*, void*, size_t, size_t, void*); \
    if (next == NULL) next = dlsym(RTLD_NEXT, #name);         \
    show;                                                     \
    return next(a, b, c, d, e);                               \
  }

FORWARD(read, kw_host_uses(b, c, 1))
FORWARD(__read_chk, kw_host_uses(b, c, 1))
FORWARD(pread, kw_host_uses(b, c, 1))
FORWARD(pread64, kw_host_uses(b, c, 1))
FORWARD(recv, kw_host_uses(b, c, 1))
FORWARD(readv, show_pieces(b, c, 1))
FORWARD(fread, kw_host_uses(a, (size_t)b* c, 1))
FORWARD(__fread_chk, kw_host_uses(a, c* d, 1))
FORWARD(write, kw_host_uses(b, c, 0))
FORWARD(pwrite, kw_host_uses(b, c, 0))
FORWARD(pwrite64, kw_host_uses(b, c, 0))
FORWARD(send, kw_host_uses(b, c, 0))
FORWARD(writev, show_pieces(b, c, 0))
FORWARD(fwrite, kw_host_uses(a, (size_t)b* c, 0))
