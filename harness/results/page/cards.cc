#include "harness/results/page/cards.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/results/excerpts.h"
#include "harness/results/page/listing.h"
#include "harness/results/page/tally.h"
#include "harness/results/page/widgets.h"
#include "support/text.h"

namespace kw::page {
namespace {

/// One bug can fail thousands of a fuzzer's cases, which must not bury the only one of its kind.
constexpr std::size_t kCardsOfOneKind = 40;
constexpr std::size_t kNamesOnCard = 50;
constexpr std::size_t kFindingsOnCard = 30;

std::string kind_of(const Entry& entry) {
  return entry.findings.empty() ? "" : entry.findings[0].kind;
}

std::string card_key(const Entry& entry) {
  const bool is_golden = entry.stage == "golden";
  if (!is_golden && entry.status != Status::skipped) return std::to_string(entry.index);
  std::string key = fmt::format("{} {}\n", entry.stage, to_string(entry.ran_on));
  if (is_golden && !entry.text("group").empty()) return key + entry.text("group");
  for (const Finding& finding : findings_and_warnings(entry)) {
    key += fmt::format("{}: {}\n", finding.kind, finding.message);
  }
  return key;
}

Markup finding_list(std::span<const Finding> findings, bool has_source, bool has_diff) {
  Markup items;
  for (std::size_t i = 0; i < std::min(findings.size(), kFindingsOnCard); ++i) {
    const auto& [kind, message] = findings[i];
    // The lesser changes mostly repeat the diff.
    if (has_diff && i > 0 && kind != "barriers") {
      items += folded(markup("also {}", kind), markup("<pre>{}</pre>", message));
      continue;
    }
    items += markup(R"(<div class="finding{}"><h4>{}{}</h4><pre>{}</pre></div>)",
                    kind == "warning" ? " warning" : "",
                    has_source ? finding_mark(findings, i) : Markup(), kind, message);
  }
  return items += left_out(findings.size(), kFindingsOnCard, "findings");
}

Markup member_list(const Entries& members) {
  Markup items;
  for (const Entry* member : std::span(members).first(std::min(members.size(), kNamesOnCard))) {
    items +=
        markup(R"(<li id="r{}">{}{}</li>)", member->index, name_of(*member), note_list(*member));
  }
  return markup(R"(<ul class="members">{}</ul>{})", items,
                left_out(members.size(), kNamesOnCard, "results"));
}

/// Each text of several lines, such as a kernel's, also one level down.
Markup long_texts(const Json& keys, const std::string& owner) {
  Markup listings;
  for (const auto& [key, value] : keys.items()) {
    const std::string text = plain_text(value);
    // A fuzzer's findings are about the case that it has shrunk.
    if (key == "diff" || (key == "drawn" && keys.contains("shrunk"))) continue;
    if (text.find('\n') != text.npos) listings += text_listing(owner.empty() ? key : owner, text);
    if (value.is_object() && owner.empty() && !key.empty()) listings += long_texts(value, key);
  }
  return listings;
}

Markup other_keys(const Entry& entry) {
  Json keys = entry.keys;
  for (const char* key : {"excerpts", "repeat", "device", "diff", "specification"}) keys.erase(key);
  keys.update({{"device", entry.device}, {"results", entry.path}});
  return key_tree(keys);
}

/// The findings on the left. On the right, the best evidence that there is: source or a diff, the
/// kernel's text, or else the result's figures.
Markup card_body(const Entries& members) {
  const Entry& entry = *members[0];
  const std::vector<Finding> findings = findings_and_warnings(entry);
  Markup evidence = source_listing(list_or_empty(entry.keys, "excerpts"), findings);
  const std::string diff = entry.text("diff");
  Markup words = finding_list(findings, !evidence.empty(), !diff.empty());
  if (!diff.empty()) evidence += diff_listing(diff);
  words += members.size() > 1 ? member_list(members) : note_list(entry);
  (evidence.empty() ? evidence : words) += long_texts(entry.keys, "");
  if (!entry.text("repeat").empty()) {
    words += markup(R"(<pre class="command">{}</pre>)", entry.text("repeat"));
  }
  const bool has_figures = entry.number("change") || entry.number("gb_per_s");
  if (has_figures && members.size() == 1 && evidence.empty()) {
    evidence = other_keys(entry);
  } else {
    words += folded("details", other_keys(entry));
  }
  return markup(R"(<div class="body"{}><div>{}</div>{}</div>)",
                members.size() > 1 ? Markup() : markup(R"( id="r{}")", entry.index), words,
                evidence.empty() ? evidence : markup(R"(<div class="code">{}</div>)", evidence));
}

Markup card(const Entries& members, bool is_open) {
  const Entry& entry = *members[0];
  const std::string_view style = entry.passed() ? "warning" : outcome_of(entry).label;
  Markup name = name_of(entry);
  if (members.size() > 1) name += markup(R"( <b class="more">and {} more</b>)", members.size() - 1);
  return markup(R"(<details class="card {}"{}><summary>{}<span class="title">{}</span>{})"
                R"(<span class="stage">{}</span>{}</summary>{}</details>)"
                "\n",
                style, is_open ? " open" : "", verdict_badge(entry), name, reason_line(entry),
                entry.stage, place_badge(entry.ran_on), card_body(members));
}

/// Such as "12 mismatch · 3 race".
Markup kind_tally(const Entries& entries) {
  Markup tally;
  for (const Entries& alike : grouped(entries, kind_of)) {
    if (kind_of(*alike[0]).empty()) continue;
    tally += markup(R"(<span class="chip">{} <b>{}</b></span>)", kind_of(*alike[0]), alike.size());
  }
  return tally;
}

}  // namespace

Cards::Cards(const Entries& entries) {
  const auto with = [&](Status status) {
    return only(entries, [&](const Entry& entry) {
      return entry.status == status && (!entry.passed() || !findings_and_warnings(entry).empty());
    });
  };
  add_section("Failed", with(Status::fail), 6);
  add_section("Inconclusive", with(Status::inconclusive), 2);
  add_section("Skipped", with(Status::skipped), 0);
  add_section("With a warning", with(Status::pass), 0);
}

void Cards::add_section(std::string_view title, const Entries& entries, std::size_t open_cards) {
  if (entries.empty()) return;
  // The first of each kind, then the second of each, and so on.
  std::map<std::string, std::size_t> seen;
  std::multimap<std::size_t, Entries> order;
  std::size_t shown = 0;
  for (Entries& members : grouped(entries, card_key)) {
    const std::size_t turn = seen[members[0]->stage + '\n' + kind_of(*members[0])]++;
    if (turn >= kCardsOfOneKind) continue;
    shown += members.size();
    for (std::size_t i = 0; i < std::min(members.size(), kNamesOnCard); ++i) {
      shown_.insert(members[i]->index);
    }
    order.emplace(turn, std::move(members));
  }
  Markup cards;
  std::size_t position = 0;
  for (const auto& [turn, members] : order) cards += card(members, position++ < open_cards);
  if (shown < entries.size()) {
    cards += markup(R"(<p class="aside">And {} more of these kinds, in the tables below.</p>)",
                    entries.size() - shown);
  }
  sections_ += markup(R"(<section class="cards"><h2>{} {}</h2>{}</section>)", title,
                      kind_tally(entries), cards);
}

Markup Cards::link(const Entry& entry, const Markup& text) const {
  if (!shown_.contains(entry.index)) return text;
  return markup(R"(<a href="#r{}">{}</a>)", entry.index, text);
}

Markup reason_line(const Entry& entry) {
  constexpr std::size_t kLongest = 200;
  const std::vector<Finding> findings = findings_and_warnings(entry);
  if (findings.empty()) return {};
  std::string message = findings[0].message;
  std::ranges::replace(message, '\n', ' ');
  if (std::size_t end = kLongest; message.size() > end) {
    while (end > 0 && !starts_code_point(message[end])) --end;
    message.replace(end, message.npos, "…");
  }
  return markup(R"(<span class="reason"><b>{}</b> {}</span>)", findings[0].kind, message);
}

}  // namespace kw::page
