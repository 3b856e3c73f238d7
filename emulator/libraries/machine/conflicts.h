#pragma once

#include "emulator/libraries/machine/memory.h"

namespace kw::libraries {

/// Work that is being done, and what it is ordered after.
struct Turn {
  Moment moment;
  const Clock& clock;
  /// The launch before it in its lane, which an overlapped one may not count on. Or none.
  Moment last_launch = {};
  /// Whether the program has other streams, whose work a GPU might do at the same time.
  bool may_overlap = false;
};

/// Finds races between streams, and with the host, to the byte. Each page keeps the marks of the
/// work that the host has not waited for. A lane's mark replaces that lane's earlier ones for the
/// same bytes: what is unordered with the earlier is unordered with the later too.
class Conflicts {
 public:
  Conflicts(Journal& journal, Memory& memory, Timeline& timeline)
      : journal_(journal), memory_(memory), timeline_(timeline) {}

  /// Judges the use against those of other work, and keeps it.
  void add(Allocation& allocation, std::uint64_t page, Mark mark, const Turn& turn);
  /// A stream frees it.
  void add_free(Allocation& allocation, const Turn& turn);
  /// The host's own code uses bytes of one page. Returns whether that was a race.
  bool add_host_access(Allocation& allocation, std::uint64_t page, const ByteSet& bytes,
                       bool writes);
  void forget_what_is_over(Allocation& allocation) const;

 private:
  void report(const Allocation& allocation, std::uint64_t offset, const Mark& earlier,
              std::string_view verb, const Origin& later, std::string_view why);

  Journal& journal_;
  Memory& memory_;
  Timeline& timeline_;
  /// A pair is reported once for each piece of work, not for each page.
  std::set<std::pair<const Origin*, const Origin*>> reported_;
  Moment reported_for_;
};

}  // namespace kw::libraries
