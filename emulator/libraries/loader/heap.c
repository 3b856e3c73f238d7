// Shows the heap's blocks to machine/host_heap.h. A program finds these before its allocator's, as
// it does those of files.c. Each block gets a byte more, so that its end is no other block's start.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

void kw_mark_block_end(const void* end);
const void* kw_unmark_block_end(const void* start, size_t usable_bytes);
size_t malloc_usable_size(void* block);

#define NEXT(name)               \
  static __typeof__(name)* next; \
  if (next == NULL) next = dlsym(RTLD_NEXT, #name)

static size_t with_spare_byte(size_t bytes) { return bytes == SIZE_MAX ? bytes : bytes + 1; }

static void* marked(void* block, size_t bytes) {
  if (block != NULL) kw_mark_block_end((char*)block + bytes);
  return block;
}

static const void* unmark(void* block) {
  return block == NULL ? NULL : kw_unmark_block_end(block, malloc_usable_size(block));
}

void* malloc(size_t bytes) {
  NEXT(malloc);
  return marked(next(with_spare_byte(bytes)), bytes);
}

void* calloc(size_t count, size_t size) {
  // Before glibc 2.34, dlsym asks for memory here, and can do without.
  static __typeof__(calloc)* next;
  static int is_looking;
  if (next == NULL) {
    if (is_looking++ != 0) return NULL;
    next = dlsym(RTLD_NEXT, "calloc");
  }
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
  return marked(next(with_spare_byte(bytes), 1), bytes);
}

void* aligned_alloc(size_t alignment, size_t bytes) {
  NEXT(aligned_alloc);
  return marked(next(alignment, with_spare_byte(bytes)), bytes);
}

void* memalign(size_t alignment, size_t bytes) {
  NEXT(memalign);
  return marked(next(alignment, with_spare_byte(bytes)), bytes);
}

int posix_memalign(void** block, size_t alignment, size_t bytes) {
  NEXT(posix_memalign);
  const int error = next(block, alignment, with_spare_byte(bytes));
  if (error == 0) marked(*block, bytes);
  return error;
}

void* realloc(void* block, size_t bytes) {
  NEXT(realloc);
  const void* end = unmark(block);
  if (block != NULL && bytes == 0) return next(block, 0);
  void* moved = marked(next(block, with_spare_byte(bytes)), bytes);
  if (moved == NULL && end != NULL) kw_mark_block_end(end);
  return moved;
}

void free(void* block) {
  NEXT(free);
  unmark(block);
  next(block);
}
