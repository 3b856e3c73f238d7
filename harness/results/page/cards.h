#pragma once

#include <set>

#include "harness/results/page/entries.h"
#include "harness/results/page/markup.h"

namespace kw::page {

/// The top of the page: a card for each result that did not pass or has a warning, the gravest
/// first. Goldens with one change share a card, and so do skips with one reason.
class Cards {
 public:
  explicit Cards(const Entries& entries);

  const Markup& sections() const { return sections_; }

  /// `text` as a link to the result's card, if it has one.
  Markup link(const Entry& entry, const Markup& text) const;

 private:
  void add_section(std::string_view title, const Entries& entries, std::size_t open_cards);

  Markup sections_;
  /// The indices of the results that are on a card.
  std::set<std::size_t> shown_;
};

/// The first finding or warning, on one line.
Markup reason_line(const Entry& entry);

}  // namespace kw::page
